import { run } from "@drover/backend";
import type { Driver } from "@drover/core";
import { acp } from "@drover/driver-acp";
import { agentproc } from "@drover/driver-agentproc";
import { claude } from "@drover/driver-claude";
import { codex } from "@drover/driver-codex";
import { type Contender, prompt } from "./contender.ts";
import type { Wire } from "./script.ts";

/** Drover on each of its wires. It opens a program that it knows nothing about only with full access. */
export const drover = {
  claude: on("claude", "Claude Code", (executable) => claude({ executable })),
  codex: on("codex", "Codex", (executable) => codex({ executable })),
  acp: on("acp", "ACP", (command) => acp({ command }), "full"),
  agentproc: on("agentproc", "AgentProc", (command) => agentproc({ command }), "full"),
};

function on(wire: Wire, title: string, driver: (executable: string) => Driver, access?: "full"): Contender {
  return {
    name: `Drover, ${title}`,
    wire,
    async *turn(executable, cwd) {
      const { status, text, error } = await run(driver(executable), prompt, { cwd, access });
      if (status !== "completed") throw new Error(`${error?.code}: ${error?.message}`);
      yield text;
    },
  };
}
