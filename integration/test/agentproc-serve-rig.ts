import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { workspace } from "@drover/testing";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { root } from "../support/checkout.ts";

const entry = pathToFileURL(join(root, "packages/agentproc/dist/serve.js"));

/** A workspace with `NAME.mjs` for each handler's source, and any other files. */
export async function agentFolder(handlers, files = {}) {
  const programs = Object.entries<string>(handlers).map(([name, handler]) => [
    `${name}.mjs`,
    `import { appendHistory, loadHistory, ProtocolError, serve } from "${entry.href}";\nserve(${handler});\n`,
  ]);
  const space = await workspace({ files: { ...Object.fromEntries(programs), ...files } });
  onTestFinished(space.close);
  return space;
}

const moduleOf = (source) => `data:text/javascript,${encodeURIComponent(source)}`;

/** The address of every module that Node imports or requires when it runs with these arguments. */
export async function modulesLoadedBy(args, { outside }) {
  const log = join(outside, "loaded");
  const hook = moduleOf(`import { appendFileSync } from "node:fs";
    export const load = (url, context, next) => (appendFileSync(${JSON.stringify(log)}, url + "\\n"), next(url, context));`);
  const register = moduleOf(`import { appendFileSync } from "node:fs";
    import { createRequire, register } from "node:module";
    register(${JSON.stringify(hook)});
    process.on("exit", () => appendFileSync(${JSON.stringify(log)}, Object.keys(createRequire("/").cache).join("\\n")));`);
  await execa(process.execPath, ["--import", register, ...args], {
    input: "",
    extendEnv: false,
    env: { HOME: outside },
  });
  return (await readFile(log, "utf8")).trimEnd().split("\n");
}
