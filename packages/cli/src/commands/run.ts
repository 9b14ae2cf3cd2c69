import { createHost, memoryStore } from "@drover/backend";
import { type Access, DroverError, startTimer, toParts } from "@drover/core";
import { loadDriver } from "../agents.ts";
import { exitCodeOfResult } from "../exit-codes.ts";
import { readPrompt } from "../read-prompt.ts";
import { untilSignal } from "../signals.ts";
import { terminalApprover } from "../terminal/approver.ts";
import { createView } from "../terminal/view.ts";

/** The flags of `drover run`. */
export interface RunFlags {
  readonly cwd?: string;
  readonly access?: Access;
  readonly model?: string;
  readonly timeout?: number;
  readonly env?: Record<string, string>;
  readonly json?: boolean;
}

/** `drover run AGENT [PROMPT]` */
export async function runCommand(agent: string, prompt: string | undefined, flags: RunFlags): Promise<number> {
  const { cwd, access, model, timeout, env, json } = flags;
  const driver = await loadDriver(agent, { env });
  const input = toParts(prompt ?? (await readPrompt()));
  const view = createView({ json });
  const host = await createHost({
    drivers: { [agent]: driver },
    store: memoryStore(),
    approve: terminalApprover(view),
  });

  return untilSignal(host, async () => {
    const deadline = timeout === undefined ? undefined : new Date(Date.now() + timeout);
    const starting = new AbortController();
    const late = new DroverError("timeout", "The agent was not ready within the time given to --timeout.");
    const cancel = timeout === undefined ? undefined : startTimer(timeout, () => starting.abort(late));
    const session = await host.open({ cwd, access, model, signal: starting.signal }).finally(cancel);
    const turn = await session.send(input, { limits: { deadline } });
    void turn.result.then(() => host.close());
    for await (const event of session.events({ follow: true })) await view.show(event);
    return exitCodeOfResult(await turn.result);
  });
}
