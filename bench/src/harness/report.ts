import type { Panel } from "./chart.ts";
import type { Measure } from "./measure.ts";
import type { Samples } from "./race.ts";

/** What came of a measure. */
export interface Report {
  readonly markdown: string;
  /** False if the measure failed, or missed a target. */
  readonly met: boolean;
  readonly panel?: Panel;
}

/** A measure's table and the verdict on each target. */
export function report(measure: Measure, samples: Samples): Report {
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

  function cell(name: string, column: string): string {
    const [low, median, high] = [0.25, 0.5, 0.75].map((share) => figure(quantile(name, column, share)));
    return measure.rounds === 1 ? median! : `${median} (${low}–${high})`;
  }
  const times = (name: string, column: string): string =>
    quantile(base, column, 0.5) === 0 ? "" : ratio(name, base, column).toFixed(2);

  const targets = (measure.targets ?? []).map(({ column, contender, atMost, of }) => {
    const actual = ratio(contender, of, column);
    return judge(column, `${contender} at most ${Number(atMost.toFixed(3))} × ${of}`, actual <= atMost, actual);
  });
  const limits = (measure.limits ?? []).flatMap(({ contender, under }) =>
    columns.map((column) => {
      const actual = quantile(contender, column, 1);
      return judge(column, `${contender} under ${under}`, actual < under, actual);
    }),
  );
  const verdicts = [...targets, ...limits];

  const upright = (): string[] => [
    table(
      ["", ...columns.flatMap((column) => [column, `× ${base}`])],
      names.map((name) => [name, ...columns.flatMap((column) => [cell(name, column), times(name, column)])]),
    ),
    ...verdicts.map(({ column, claim, verdict }) => `Target for "${column}": ${claim}. ${verdict}.`),
  ];
  const sideways = (): string[] => [
    table(
      ["", ...names, `Target: ${[...new Set(verdicts.map(({ claim }) => claim))].join("; ")}`],
      columns.map((column) => [
        column,
        ...names.map((name) => cell(name, column)),
        verdicts.flatMap((each) => (each.column === column ? each.verdict : [])).join("; "),
      ]),
    ),
  ];

  const { name, title, rounds, charted } = measure;
  const method = `\`${name}\`, ${rounds === 1 ? "one sample" : `${rounds} rounds: median (quartiles)`}.`;
  return {
    markdown: [`### ${title}`, method, ...(measure.sideways ? sideways() : upright())].join("\n\n"),
    met: verdicts.every(({ met }) => met),
    panel:
      charted === undefined ? undefined : { title, bars: names.map((each) => [each, Number(times(each, charted))]) },
  };
}

/** Stands in place of the table of a measure that gave none. */
export function reportFailure({ name, title }: Measure, cause: string): Report {
  const summary = cause.split("\n")[0]!.slice(0, 200).replaceAll("`", "'");
  return { markdown: `### ${title}\n\n\`${name}\` **FAILED**: \`${summary}\``, met: false };
}

function judge(column: string, claim: string, met: boolean, actual: number) {
  return { column, claim, met, verdict: `**${met ? "met" : "MISSED"}, at ${figure(actual)}**` };
}

function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  const rule = head.map((_, index) => (index === 0 ? "---" : "--:"));
  return [head, rule, ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n");
}

function figure(value: number): string {
  return value >= 100 ? value.toFixed(0) : value.toPrecision(3);
}
