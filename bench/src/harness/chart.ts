/** One measure in the chart: each contender's name, and its figure as a multiple of the floor's. */
export interface Panel {
  readonly title: string;
  readonly bars: readonly (readonly [string, number])[];
}

const [width, rowHeight, barsAt, longestBar] = [720, 18, 240, 420];

/** An SVG bar chart. Each panel has its own scale, which starts at zero. */
export function chart(panels: readonly Panel[]): string {
  const shapes = [text(12, 1, "Times the floor. Shorter is better.")];
  let row = 1;
  for (const { title, bars } of panels) {
    shapes.push(text(12, (row += 1.5), title, ' font-weight="bold"'));
    const most = Math.max(...bars.map(([, times]) => times));
    for (const [name, times] of bars) {
      const length = Math.ceil((times / most) * longestBar);
      const fill = name.startsWith("Drover") ? "#0969da" : name === "floor" ? "#57606a" : "#afb8c1";
      shapes.push(
        text(barsAt - 8, ++row, name, ' text-anchor="end"'),
        `<rect x="${barsAt}" y="${row * rowHeight - 11}" width="${length}" height="13" fill="${fill}"/>`,
        text(barsAt + length + 6, row, times.toFixed(2)),
      );
    }
  }
  const size = `width="${width}" height="${(row + 1) * rowHeight}"`;
  const start = `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="12">`;
  return [start, `<rect ${size} fill="#fff"/>`, ...shapes, "</svg>", ""].join("\n");
}

function text(x: number, row: number, words: string, attributes = ""): string {
  const plain = words.replaceAll("`", "").replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return `<text x="${x}" y="${row * rowHeight}"${attributes}>${plain}</text>`;
}
