import type { Measure } from "./measure.ts";
import type { Samples } from "./race.ts";

/** A measure's table and the verdict on each target. `met` is false if any was missed. */
export function report(measure: Measure, samples: Samples): { markdown: string; met: boolean } {
  const names = [...samples.keys()];
  const base = names[0]!;
  const columns = Object.keys(samples.get(base)![0]!);

  function quantile(name: string, column: string, share: number): number {
    const values = samples.get(name)?.flatMap((figures) => figures[column] ?? []) ?? [];
    if (values.length === 0) throw new Error(`There is no figure "${column}" for "${name}".`);
    values.sort((a, b) => a - b);
    const place = share * (values.length - 1);
    const [below, above] = [values[Math.floor(place)]!, values[Math.ceil(place)]!];
    return below + (above - below) * (place % 1);
  }
  const ratio = (name: string, of: string, column: string): number =>
    quantile(name, column, 0.5) / quantile(of, column, 0.5);

  function cells(name: string, column: string): string[] {
    const [low, median, high] = [0.25, 0.5, 0.75].map((share) => figure(quantile(name, column, share)));
    return [`${median} (${low}–${high})`, ratio(name, base, column).toFixed(2)];
  }
  const table = [
    ["", ...columns.flatMap((column) => [column, `× ${base}`])],
    ["---", ...columns.flatMap(() => ["--:", "--:"])],
    ...names.map((name) => [name, ...columns.flatMap((column) => cells(name, column))]),
  ];

  const verdicts = (measure.targets ?? []).map(({ column, contender, atMost, of }) => {
    const actual = ratio(contender, of, column);
    const met = actual <= atMost;
    const verdict = `${met ? "met" : "MISSED"}, at ${actual.toFixed(2)}`;
    return { met, line: `Target for "${column}": ${contender} at most ${atMost} × ${of}. **${verdict}**.` };
  });

  const paragraphs = [
    `### ${measure.title}`,
    `\`${measure.name}\`, ${measure.rounds} rounds: median (quartiles).`,
    table.map((row) => `| ${row.join(" | ")} |`).join("\n"),
    ...verdicts.map(({ line }) => line),
  ];
  return { markdown: paragraphs.join("\n\n"), met: verdicts.every(({ met }) => met) };
}

function figure(value: number): string {
  return value >= 100 ? value.toFixed(0) : value.toPrecision(3);
}
