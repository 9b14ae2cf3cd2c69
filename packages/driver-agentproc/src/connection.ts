import {
  type AgentEvent,
  type Connection,
  deferred,
  DroverError,
  type Failure,
  onAbort,
  type Opening,
  type Outcome,
  prepareTurn,
  toFailure,
  type TurnContext,
} from "@drover/core";
import { type Prompt, toPrompt } from "./input.ts";

/** Checks a prompt, and throws if it cannot be sent. What it gives runs the turn. */
export type PlanTurn = (prompt: Prompt, sessionId: string | undefined) => (turn: TurnContext) => Promise<Outcome>;

/** A conversation with a program that starts anew for each turn. Between turns there is only the session id. */
export function connect(name: string, opening: Opening, plan: PlanTurn): Connection {
  refuseSettings(name, opening);
  const closed = deferred<Failure | undefined>();
  const closing = new AbortController();
  const gone: Outcome = { status: "failed", error: { code: "agent_exited", message: `${name} was closed.` } };
  let sessionId = opening.resume;
  let running: Promise<unknown> | undefined;

  async function take(run: ReturnType<PlanTurn>, turn: TurnContext): Promise<Outcome> {
    const stop = new AbortController();
    const listeners = [turn.signal, closing.signal].map((signal) => onAbort(signal, () => stop.abort()));
    function emit(event: AgentEvent): void {
      if (event.type === "session.bound") sessionId = event.agentSessionId;
      turn.emit(event);
    }
    const outcome = await run({ ...turn, emit, signal: stop.signal }).catch((error: unknown): Outcome => ({
      status: "failed",
      error: toFailure(error, "agent_exited"),
    }));
    for (const stopListening of listeners) stopListening();
    if (turn.signal.aborted) return { status: "interrupted" };
    return closing.signal.aborted ? gone : outcome;
  }

  if (sessionId !== undefined) {
    opening.listener.emit({ type: "session.bound", agentSessionId: sessionId, resumable: true });
  }
  return {
    closed: closed.promise,
    async prompt(input, turn) {
      const outcome = take(plan(toPrompt(input), sessionId), prepareTurn(opening.listener, turn));
      running = outcome;
      return outcome;
    },
    async close() {
      closing.abort();
      await running;
      closed.resolve(undefined);
    },
  };
}

function refuseSettings(name: string, { effort, instructions, mcpServers, tools }: Opening): void {
  const given = { effort, instructions, mcpServers: Object.keys(mcpServers).length > 0, tools };
  const refused = Object.entries(given).flatMap(([setting, value]) => (value ? [setting] : []));
  if (refused.length === 0) return;
  throw new DroverError("unsupported", `${name} has no way to take ${refused.join(" or ")}. Leave that out.`);
}
