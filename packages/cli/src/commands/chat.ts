import { assertAgent } from "../agents.ts";
import type { OpenFlags } from "../flags.ts";
import { converse } from "../foreground/converse.ts";
import { inForeground } from "../foreground/foreground.ts";
import { runTurns } from "../foreground/run-turns.ts";
import { readPrompts } from "../read-prompt.ts";

/** `drover chat AGENT` */
export async function chatCommand(agent: string, flags: OpenFlags): Promise<number> {
  await assertAgent(agent);
  const interactive = !flags.json && [process.stdin, process.stdout, process.stderr].every(({ isTTY }) => isTTY);
  return inForeground(agent, flags, (foreground) =>
    interactive ? converse(foreground) : runTurns(foreground, readPrompts(foreground.stopped), flags),
  );
}
