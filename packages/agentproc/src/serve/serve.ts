import { inspect } from "node:util";
import { type AgentContext, readContext } from "./context.ts";
import { ProtocolError } from "./protocol-error.ts";
import { send } from "./stdio.ts";
import { replySchema } from "./wire.ts";

/** A reply, and the id with which the host can continue the conversation. */
export interface AgentResult {
  readonly response?: string;
  readonly sessionId?: string;
}

type Reply = AgentResult | string | null | void;

/** Answers one turn. It returns nothing if its partials have said it all. */
export type Handler = (context: AgentContext) => Reply | Promise<Reply>;

/**
 * Makes this process an AgentProc agent: reads the turn from stdin, runs `handler`, writes its reply to stdout, and
 * exits, whatever timers or sockets are still open. The exit code is 1 if the handler throws, and 0 otherwise.
 */
export function serve(handler: Handler): void {
  process.once("beforeExit", () => void exit(1, "serve(): the handler never finished.\n"));
  // The handler runs after the rest of the caller's module, so it can use what is declared below this call.
  void Promise.resolve(handler)
    .then(answer)
    .then(
      () => exit(0),
      (error: unknown) => exit(1, `${inspect(error)}\n`),
    );
}

async function answer(handler: Handler): Promise<void> {
  try {
    const reply = replySchema.safeParse(await handler(readContext()));
    if (!reply.success) throw new TypeError("serve(): return a string, { response, sessionId } or nothing.");
    const { response, sessionId } = reply.data;
    if (response || sessionId) send({ type: "result", text: response ?? "", session_id: sessionId || undefined });
  } catch (error) {
    if (!(error instanceof ProtocolError)) throw error;
    send({ type: "error", message: error.message });
    await exit(1);
  }
}

/** Waits for stderr first: `process.exit` drops what a pipe has not yet taken. */
function exit(code: number, lastWords = ""): Promise<never> {
  return new Promise(() => process.stderr.write(lastWords, () => process.exit(code)));
}
