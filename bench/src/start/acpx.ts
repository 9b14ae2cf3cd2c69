import { dirname, delimiter } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import type { AgentName } from "../stage/binaries.ts";
import type { Site } from "../stage/stage.ts";
import type { Program } from "./program.ts";

/** The adapter that acpx names for each agent, and the variable that points it at the agent's executable. */
const adapters = {
  claude: { command: "claude-agent-acp", variable: "CLAUDE_CODE_EXECUTABLE" },
  codex: { command: "codex-acp", variable: "CODEX_PATH" },
};

/** `acpx exec` in its best mode: the adapter is installed already, where by default npx would look it up. */
export function acpxExec(agent: AgentName, site: Site, node: string): Program {
  const { command, variable } = adapters[agent];
  const env = { ...site.env, [variable]: site.executable, PATH: [dirname(node), site.env.PATH].join(delimiter) };
  const args = [
    peerBin("acpx"),
    "--agent",
    JSON.stringify(peerBin(command)),
    "--format",
    "quiet",
    "exec",
    "--file",
    "-",
  ];
  return { site: { ...site, env }, args, node };
}

/** A Node that acpx runs on: the one that `DROVER_BENCH_NODE` names, or else this one. */
export async function nodeForAcpx(): Promise<string> {
  const named = process.env.DROVER_BENCH_NODE || process.execPath;
  const { stdout } = await execa(named, ["--print", "process.versions.node + ' ' + process.execPath"], {
    reject: false,
  });
  const [, major, minor, path] = /^(\d+)\.(\d+)\S* (.+)$/.exec(stdout) ?? [];
  if (path && (Number(major) > 22 || (Number(major) === 22 && Number(minor) >= 13))) return path;
  throw new Error(`acpx needs Node 22.13 or later, which ${named} is not. Set DROVER_BENCH_NODE to the path of one.`);
}

function peerBin(name: string): string {
  return fileURLToPath(new URL(`../../peers/node_modules/.bin/${name}`, import.meta.url));
}
