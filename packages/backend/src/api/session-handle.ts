import { randomUUID } from "node:crypto";
import { DroverError, limitsSchema, onAbort, parseOptions, toParts } from "@drover/core";
import { z } from "zod";
import { eventsOptionsSchema } from "../reading/log-reader.ts";
import { sendTurn } from "../runner/send-turn.ts";
import type { HostParts } from "./host-parts.ts";
import { idSchema } from "./open-options.ts";
import { forkSession } from "./open-session.ts";
import type { Session } from "./session.ts";
import { takeSnapshot } from "./snapshot.ts";
import { turnHandle } from "./turn.ts";

/** Checks `SendOptions`. */
export const sendOptionsSchema = z.strictObject({
  id: idSchema.optional(),
  limits: limitsSchema.optional(),
  signal: z.instanceof(AbortSignal).optional(),
});

/** A handle on a session that exists. */
export function sessionHandle(host: HostParts, id: string): Session {
  const { config, reader, ownership } = host;
  let closing: Promise<void> | undefined;

  const assertOpen = (): void => {
    if (closing) throw new DroverError("invalid_options", `Session "${id}" was closed. Call host.open() to go on.`);
  };
  /** For calls that stop something. If the host is closing, that does the job. */
  const unlessHostCloses = (error: unknown): Promise<void> => ownership.closing ?? Promise.reject(error);

  const shut = async (): Promise<void> => {
    // Asking again waits until another host has let go, and finishes the job if that host died meanwhile.
    do await ownership.command(id, "close", {});
    while (!ownership.peek(id) && (await reader.state(id)).phase !== "closed");
    ownership.unstored.delete(id);
    await ownership.peek(id)?.retired;
  };
  const close = (): Promise<void> => (closing ??= shut().catch(unlessHostCloses));

  return {
    id,
    async send(input, given = {}) {
      assertOpen();
      const { id: turnId = randomUUID(), signal, ...options } = parseOptions(sendOptionsSchema, given, "send()");
      const parts = toParts(input, config.maxInputBytes);
      const args = { turnId, input: parts, options, cancelled: signal?.aborted };
      const sent = await ownership.reach(id, (runner) => sendTurn(runner, args), { name: "send", args });
      const turn = turnHandle(host, id, turnId, sent?.result);
      if (signal) {
        const unlisten = onAbort(signal, () => void turn.cancel().catch(() => {}));
        turn.result.then(unlisten, unlisten);
      }
      return turn;
    },
    async turn(turnId) {
      if (await reader.query((store) => store.findTurn(id, turnId))) return turnHandle(host, id, turnId);
      throw new DroverError("session_not_found", `Session "${id}" has no turn "${turnId}".`);
    },
    async steer(input) {
      assertOpen();
      const steerId = randomUUID();
      const after: number | null = await ownership.command(id, "steer", {
        steerId,
        input: toParts(input, config.maxInputBytes),
      });
      if (after === null) return { delivery: "unknown" };
      for await (const event of reader.events(id, { after, follow: true })) {
        if (event.type !== "steer.resolved" || event.steerId !== steerId) continue;
        return event.delivery === "queued"
          ? { delivery: "queued", turn: turnHandle(host, id, steerId) }
          : { delivery: event.delivery };
      }
      return { delivery: "unknown" };
    },
    approvals: async () => (await reader.current(id)).approvals.map(({ request }) => request),
    async decide(approvalId, given) {
      assertOpen();
      const decision = parseOptions(z.enum(["allow", "deny"]), given, "decide()");
      const turnId = await ownership.command(id, "decide", { approvalId, decision, turnId: randomUUID() });
      return turnId === null ? undefined : turnHandle(host, id, turnId);
    },
    events: (options = {}) => reader.events(id, parseOptions(eventsOptionsSchema, options, "events()")),
    info: () => reader.info(id),
    async history() {
      assertOpen();
      return ownership.command(id, "history", {});
    },
    fork: async (options = {}) => sessionHandle(host, await forkSession(host, id, options)),
    snapshot: () => takeSnapshot(host, id),
    interrupt: () =>
      ownership
        .command(id, "interrupt", {})
        .then(async (turnId) => {
          if (turnId !== null) await turnHandle(host, id, turnId).result;
        })
        .catch(unlessHostCloses),
    release: async () => ownership.peek(id)?.release(),
    close,
    [Symbol.asyncDispose]: close,
  };
}
