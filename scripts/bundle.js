// Node spends more time finding and linking modules than running them, so the packages that a short-lived program
// loads are joined into a few files, beside what tsc wrote. `node bundle.js NAME` does that for one package.
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { build } from "rolldown";
import { root } from "./pnpm.js";

/** @typedef {(name: string) => string} FolderOf Gives the folder of a package's compiled code. */

const unbundled = /^\.\.\/(commands\/(serve|acp)|agentproc\/(run|hub\/commands))\.js$/;
const licenses = "third-party-licenses.txt";

if (process.argv[1] === import.meta.filename) {
  await bundle(process.argv[2], (name) => join(root, "packages", name, "dist"));
}

/**
 * Bundles one compiled package, and writes out the licences of the libraries that it takes in.
 *
 * @param {string} name
 * @param {FolderOf} folderOf
 */
export async function bundle(name, folderOf) {
  const dir = folderOf(name);
  if (name === "process") {
    // Built alone, so that it shares no chunk with code that imports a package.
    await build({ input: join(dir, "tree/watchdog-main.js"), platform: "node", output: { dir } });
  }
  const { output } = await build({ ...(name === "cli" ? command(dir) : library(dir)), platform: "node" });
  const files = output.flatMap((chunk) => (chunk.type === "chunk" ? chunk.moduleIds : []));
  const libraries = new Set(files.flatMap((file) => /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const texts = [...libraries].toSorted().map(licenseOf);
  if (name === "cli") {
    // Every chunk lies in the top folder, so a script that is found through `import.meta.url` must lie there too.
    cpSync(join(folderOf("process"), "watchdog-main.js"), join(dir, "watchdog-main.js"));
    writeFileSync(join(dir, "index.js"), 'export { main } from "./index.cjs";\n');
    texts.push(readFileSync(join(folderOf("process"), licenses), "utf8"));
  }
  if (texts.length > 0) writeFileSync(join(dir, licenses), texts.join("\n"));
}

/**
 * A library holds only its own code, so that a program has one copy of core and of zod. The exception is execa, whose
 * hundred modules would all load before the first agent starts.
 *
 * @param {string} dir
 * @returns {import("rolldown").BuildOptions}
 */
function library(dir) {
  return {
    input: join(dir, "index.js"),
    output: { dir, chunkFileNames: "[name].chunk.js" },
    external: (id, importer = "") =>
      importer.startsWith(dir) && !(id.startsWith(".") || isAbsolute(id) || id === "execa"),
  };
}

/**
 * The command holds its own copy of everything but the database drivers. The commands that serve or speak AgentProc
 * run wholly outside that copy: they read other packages' files, or share objects with the user's configuration.
 * It is CommonJS, which Node loads faster.
 *
 * @param {string} dir
 * @returns {import("rolldown").BuildOptions}
 */
function command(dir) {
  return {
    input: { index: join(dir, "index.js"), "worker-main": join(dir, "detached/worker-main.js") },
    output: { dir, format: "cjs", strict: true, entryFileNames: "[name].cjs", chunkFileNames: "[name].chunk.cjs" },
    external: ["libsql", "pg"],
    makeAbsoluteExternalsRelative: false,
    // `declare/` imports them from one folder below the chunks.
    plugins: [
      { name: "unbundled", resolveId: (id) => (unbundled.test(id) ? { id: id.slice(1), external: true } : null) },
    ],
  };
}

/** @param {string} folder */
function licenseOf(folder) {
  /** @type {{ name: string, version: string }} */
  const { name, version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  if (files.length === 0) throw new Error(`${name} has no licence file, so it cannot be bundled.`);
  return `--- ${name} ${version} ---\n\n${files.map((file) => readFileSync(join(folder, file), "utf8")).join("\n")}`;
}
