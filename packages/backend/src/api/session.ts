import { randomUUID } from "node:crypto";
import {
  DroverError,
  type Input,
  type Limits,
  limitsSchema,
  type Message,
  onAbort,
  parseOptions,
  type SessionEvent,
  type SessionInfo,
  toParts,
} from "@drover/core";
import { z } from "zod";
import { describe } from "../machine/state.ts";
import type { EventsOptions } from "../reading/log-reader.ts";
import { closeRunner } from "../runner/ownership.ts";
import type { Runner } from "../runner/runner.ts";
import type { HostParts } from "./host-parts.ts";
import { type Turn, turnHandle } from "./turn.ts";

/** A conversation with an agent. Its turns run one at a time, in the order sent. */
export interface Session extends AsyncDisposable {
  readonly id: string;
  /** Queues a turn, and resolves once it is stored. Up to 64 may wait; one more throws `queue_full`. */
  send(input: Input, options?: SendOptions): Promise<Turn>;
  /** The session's log. Leaving the loop never cancels anything. */
  events(options?: EventsOptions): AsyncIterable<SessionEvent>;
  info(): Promise<SessionInfo>;
  /** The conversation from the agent's own record, each message once. It starts the agent if that is released. */
  history(): Promise<readonly Message[]>;
  /** Cancels the running turn, and ends the waiting ones as `preceding_turn`. Resolves once they have ended. */
  interrupt(): Promise<void>;
  /** Ends its turns as `closed`, and resolves once its processes are gone. `host.open` can continue it later. */
  close(): Promise<void>;
}

/** What `session.send` takes. */
export interface SendOptions {
  /** Limits for this turn, beside the session's. */
  readonly limits?: Limits;
  /** Cancels the turn. */
  readonly signal?: AbortSignal;
}

/** Checks `SendOptions`. */
export const sendOptionsSchema = z.strictObject({
  limits: limitsSchema.optional(),
  signal: z.instanceof(AbortSignal).optional(),
});

const eventsOptionsSchema = z.strictObject({
  after: z.int().nonnegative().optional(),
  follow: z.boolean().optional(),
  signal: z.instanceof(AbortSignal).optional(),
});

/** A handle on a session that exists. */
export function sessionHandle(host: HostParts, id: string): Session {
  const { config, reader, ownership } = host;
  let closing: Promise<void> | undefined;

  const assertOpen = (): void => {
    if (closing) throw new DroverError("invalid_options", `Session "${id}" was closed. Call host.open() to go on.`);
  };

  const close = (): Promise<void> =>
    (closing ??= ownership.stopping(id, closeRunner).then(() => void ownership.unstored.delete(id)));

  return {
    id,
    async send(input, options = {}) {
      assertOpen();
      const { limits, signal } = parseOptions(sendOptionsSchema, options, "send()");
      const turnId = randomUUID();
      const stimulus = { type: "send", turnId, input: toParts(input, config.maxInputBytes), limits } as const;
      return ownership.with(id, async (runner) => {
        const stored = runner.submit(stimulus);
        const result = runner.resultOf(turnId);
        if (result) {
          const cause = { status: "interrupted", reason: "cancelled" } as const;
          const unlisten = onAbort(signal, () => void runner.submit({ type: "stop", turnId, cause }).catch(() => {}));
          void result.then(unlisten);
        }
        await stored;
        return turnHandle(host, id, turnId, result!);
      });
    },
    events: (options = {}) => reader.events(id, parseOptions(eventsOptionsSchema, options, "events()")),
    info: async () => describe(await reader.state(id)),
    async history() {
      assertOpen();
      // Wrapped, so that the session's other calls need not wait for the agent.
      const { messages } = await ownership.with(id, async (runner) => ({ messages: runner.hold(readHistory(runner)) }));
      return messages;
    },
    async interrupt() {
      const stopped = await ownership.stopping(id, async (runner) => {
        const running = runner.state.turn && runner.resultOf(runner.state.turn.id);
        await runner.submit({ type: "interrupt" });
        return { ended: running };
      });
      await stopped?.ended;
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}

async function readHistory({ link, state }: Runner): Promise<readonly Message[]> {
  const connection = await link.connect();
  if (connection.history) return connection.history();
  throw new DroverError("unsupported", `The driver "${state.settings.driver}" has no history. Read session.events().`);
}
