import { readFile, writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { z } from "zod";
import { chart } from "./chart.ts";

const root = new URL("../../../", import.meta.url);
const page = new URL("docs/performance.md", root);
const image = "images/performance.svg";
const [start, end] = ["<!-- figures: written by `npm run bench -- --write` -->", "<!-- end of figures -->"];

// Each table is preceded by a comment with these facts, so that one measure can be rewritten without the others.
const factsSchema = z.object({
  name: z.string(),
  conditions: z.string(),
  load: z.string(),
  panel: z
    .object({ title: z.string(), bars: z.array(z.tuple([z.string(), z.number()]).readonly()).readonly() })
    .optional(),
});

/** One measure's part of the page. */
export type Section = z.output<typeof factsSchema> & { readonly markdown: string };

/** Puts a section into docs/performance.md and redraws the chart. Sections that `order` does not name are dropped. */
export async function publish(section: Section, order: readonly string[]): Promise<void> {
  const text = await readFile(page, "utf8");
  const [from, to] = [text.indexOf(start), text.indexOf(end)];
  if (from < 0 || to < from) throw new Error(`docs/performance.md needs the comments ${start} and ${end}.`);
  const known = [section, ...parseSections(text.slice(from, to))];
  const sections = order.flatMap((name) => known.find((each) => each.name === name) ?? []);

  const paragraphs = [
    start,
    `![Drover and the other libraries, as multiples of the floor](${image})`,
    ...describe(sections),
    ...sections.flatMap(({ markdown, ...facts }) => [`<!-- measure ${JSON.stringify(facts)} -->`, markdown]),
  ];
  await writeFile(new URL(image, page), chart(sections.flatMap(({ panel }) => panel ?? [])));
  await writeFile(page, `${text.slice(0, from)}${paragraphs.join("\n\n")}\n\n${text.slice(to)}`);
  await execa("oxfmt", [fileURLToPath(page)], { cwd: root, preferLocal: true, localDir: root });
}

function parseSections(figures: string): Section[] {
  const [, ...parts] = figures.split("<!-- measure ");
  return parts.map((part) => {
    const [facts, ...rest] = part.split(" -->");
    return { ...factsSchema.parse(JSON.parse(facts!)), markdown: rest.join(" -->").trim() };
  });
}

function describe(sections: readonly Section[]): string[] {
  return [...new Set(sections.map(({ conditions }) => conditions))].map((conditions) => {
    const taken = sections.filter((section) => section.conditions === conditions);
    const subject = taken.length === sections.length ? "All" : taken.map(({ name }) => `\`${name}\``).join(", ");
    const load = Math.max(...taken.map((section) => Number(section.load)));
    return `${subject} ran on ${conditions} The load average at the start of a measure was at most ${load}.`;
  });
}
