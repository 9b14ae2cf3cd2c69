import { readFile } from "node:fs/promises";
import { availableParallelism, cpus, totalmem } from "node:os";
import { z } from "zod";

const bench = new URL("../../", import.meta.url);
const manifest = z.object({
  version: z.string().optional(),
  dependencies: z.record(z.string(), z.string()).default({}),
});

/** The hardware, and the versions of Node, the agents and the peers. */
export async function describeConditions(): Promise<string> {
  const agents = ["@anthropic-ai/claude-code", "@openai/codex"].map(async (name) => [
    name,
    (await read(`node_modules/${name}`)).version,
  ]);
  const packages = [...(await Promise.all(agents)), ...Object.entries((await read("peers")).dependencies)];
  const versions = packages.map(([name, version]) => `\`${name}\` ${version}`).join(", ");
  const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model} and ${(totalmem() / 2 ** 30).toFixed(0)} GB`;
  return `${process.platform} ${process.arch} with ${hardware}; Node ${process.versions.node}, ${versions}.`;
}

async function read(folder: string): Promise<z.output<typeof manifest>> {
  return manifest.parse(JSON.parse(await readFile(new URL(`${folder}/package.json`, bench), "utf8")));
}
