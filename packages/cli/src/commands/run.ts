import { toParts } from "@drover/core";
import { assertAgent } from "../agents.ts";
import type { OpenFlags } from "../flags.ts";
import { inForeground } from "../foreground/foreground.ts";
import { runTurns } from "../foreground/run-turns.ts";
import { readPrompt } from "../read-prompt.ts";
import { report } from "../terminal/report.ts";

/** `drover run AGENT [PROMPT]` */
export async function runCommand(
  agent: string,
  given: string | undefined,
  flags: OpenFlags & { detach?: boolean },
): Promise<number> {
  await assertAgent(agent);
  const prompt = given ?? (await readPrompt());
  const input = toParts(prompt);
  if (!flags.detach) return inForeground(agent, flags, (foreground) => runTurns(foreground, [input], flags));

  const { detach } = await import("../detached/detach.ts");
  const receipt = await detach({ type: "run", agent, prompt, flags });
  return report(flags, receipt, receipt.sessionId);
}
