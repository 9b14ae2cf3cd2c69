import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import { cached, type Files } from "./cache.ts";
import { download, isProfileName, type Source } from "./source.ts";

const maxProfiles = 500;
const downloadsAtOnce = 8;

const nodeSchema = z.object({ type: z.string(), name: z.string() });
const treeSchema = z.object({ files: z.array(nodeSchema.extend({ files: z.array(nodeSchema).default([]) })) });
const aboutSchema = z.object({ description: z.string().catch(""), tested: z.string().catch("unverified") });
const summariesSchema = z.array(aboutSchema.extend({ name: z.string() }));

/** What `hub list` says of a profile. */
export type Summary = z.output<typeof summariesSchema>[number];

/** The hub's profiles, in order of name. */
export async function listProfiles(source: Source, refresh?: boolean): Promise<Summary[]> {
  const main = "profiles.json";
  const fetch = async (): Promise<Files> => [[main, JSON.stringify(await fetchSummaries(source))]];
  const folder = await cached(source, { name: "_list", main, fetch }, refresh);
  return summariesSchema.parse(JSON.parse(await readFile(join(folder, main), "utf8")));
}

/** The names of the hub's profiles, from one request. Whatever could not be a name is left out. */
export async function fetchNames({ listing, ref }: Source): Promise<string[]> {
  const body = await download(listing);
  if (!body) throw new Error(`the hub has no ref '${ref}' at ${listing}`);
  const tree = attempt(() => treeSchema.parse(JSON.parse(body.toString())));
  if (!tree) throw new Error(`${listing} is not a listing of the hub`);
  const entries = tree.files.find(({ name }) => name === "hub")?.files ?? [];
  const names = entries.filter(({ type, name }) => type === "directory" && isProfileName(name)).map(({ name }) => name);
  if (names.length > maxProfiles) throw new Error(`${listing} lists more than ${maxProfiles} profiles`);
  return names.toSorted();
}

async function fetchSummaries(source: Source): Promise<Summary[]> {
  const names = await fetchNames(source);
  const summaries: Summary[] = [];
  for (let start = 0; start < names.length; start += downloadsAtOnce) {
    const batch = names.slice(start, start + downloadsAtOnce).map((name) => fetchSummary(source, name));
    summaries.push(...(await Promise.all(batch)).filter((summary) => summary !== undefined));
  }
  return summaries;
}

async function fetchSummary(source: Source, name: string): Promise<Summary | undefined> {
  const profile = await download(`${source.files}/${name}/profile.yaml`);
  if (!profile) return undefined;
  const about = attempt(() => aboutSchema.parse(parse(profile.toString(), { logLevel: "error" })));
  const { description, tested } = about ?? { description: "(failed to read metadata)", tested: "unverified" };
  return { name, tested: oneLine(tested), description: oneLine(description) };
}

function oneLine(text: string): string {
  return text.slice(0, 60).replace(/\s/g, " ").toWellFormed();
}

function attempt<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
