import { join } from "node:path";
import { closest, distance } from "fastest-levenshtein";
import { note } from "../output.ts";
import { cached, type Files } from "./cache.ts";
import { fetchNames } from "./listing.ts";
import { download, isProfileName, type Source } from "./source.ts";

const optionalFiles = ["bridge.py", "bridge.js", "bridge.sh", "README.md"];
const sharedFiles = ["stream_utils.py", "stream_utils.js", "README.md"];

/** Gives the folder of a profile in the cache. The `_shared` that its bridges import is beside it, and as old as it. */
export async function cachedProfile(source: Source, name: string, refresh?: boolean): Promise<string> {
  if (!isProfileName(name)) {
    throw new Error(`${JSON.stringify(name)} is not a profile name: use letters, digits, '.', '_' and '-'`);
  }
  const main = `${name}/profile.yaml`;
  const fetch = async (): Promise<Files> => {
    note(`fetching profile '${name}' from ${new URL(source.files).host}...`);
    const profile = await download(`${source.files}/${main}`);
    if (!profile) throw new Error(notFound(name, await fetchNames(source).catch(() => [])));
    // A proxy's login page comes with the status 200 too, and must not replace a good entry.
    if (/^\s*</.test(new TextDecoder().decode(profile))) throw new Error(`what the hub sent as ${main} is no profile`);
    const paths = [...optionalFiles.map((file) => `${name}/${file}`), ...sharedFiles.map((file) => `_shared/${file}`)];
    const rest = paths.map(async (path): Promise<Files> => {
      const content = await download(`${source.files}/${path}`);
      return content ? [[path, content]] : [];
    });
    return [[main, profile], ...(await Promise.all(rest)).flat()];
  };
  return join(await cached(source, { name, main, fetch }, refresh), name);
}

function notFound(name: string, known: string[]): string {
  const heading = `profile '${name}' not found in hub`;
  if (known.length === 0) return heading;
  const suggestion = suggest(name.toLowerCase(), known);
  const available = ["Available profiles:", ...known.map((each) => `  - ${each}`)].join("\n");
  return [heading, ...(suggestion ? [`Did you mean \`${suggestion}\`?`] : []), available].join("\n\n");
}

function suggest(name: string, known: string[]): string | undefined {
  const longer = known.filter((each) => each.startsWith(name));
  if (longer.length === 1) return longer[0];
  const nearest = closest(name, known);
  return distance(name, nearest) <= Math.min(Math.ceil(name.length / 6), 3) ? nearest : undefined;
}
