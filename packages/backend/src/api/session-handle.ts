import { randomUUID } from "node:crypto";
import { DroverError, limitsSchema, onAbort, parseOptions, toParts } from "@drover/core";
import { z } from "zod";
import { toJsonSchema, zodSchema } from "../features/json-schema.ts";
import type { Verdict } from "../machine/approval-rules.ts";
import { eventsOptionsSchema } from "../reading/pages.ts";
import { answerSchema } from "../runner/approval-desk.ts";
import { sendTurn } from "../runner/send-turn.ts";
import { currentTrace } from "../telemetry/index.ts";
import type { HostParts } from "./host-parts.ts";
import { idSchema } from "./open-options.ts";
import { forkSession } from "./open-session.ts";
import type { Session, Typed } from "./session.ts";
import { takeSnapshot } from "./snapshot.ts";
import { type Turn, turnHandle, typedTurn } from "./turn.ts";

/** Checks `SendOptions`. */
export const sendOptionsSchema = z.strictObject({
  id: idSchema.optional(),
  limits: limitsSchema.optional(),
  output: zodSchema.optional(),
  diff: z.boolean().optional(),
  signal: z.instanceof(AbortSignal).optional(),
});

const typedSchema = sendOptionsSchema.pick({ output: true });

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

  const settle = async <Output>(
    approvalId: string,
    of: "approval" | "question",
    verdict: Verdict,
    options: Typed<Output> = {},
  ): Promise<Turn<Output> | undefined> => {
    assertOpen();
    parseOptions(typedSchema, options, of === "approval" ? "decide()" : "answer()");
    const turnId = await ownership.command(id, "decide", { approvalId, of, verdict, turnId: randomUUID() });
    return turnId === null ? undefined : typedTurn(turnHandle(host, id, turnId), options.output);
  };

  return {
    id,
    async send(input, given = {}) {
      assertOpen();
      const { id: turnId = randomUUID(), signal, output, ...plain } = parseOptions(sendOptionsSchema, given, "send()");
      const options = {
        ...plain,
        outputSchema: output && toJsonSchema(output, "The output schema"),
        trace: currentTrace(),
      };
      const parts = toParts(input, config.maxInputBytes);
      const args = { turnId, input: parts, options, cancelled: signal?.aborted };
      const sent = await ownership.reach(id, (runner) => sendTurn(runner, args, output), { name: "send", args });
      const turn = turnHandle(host, id, turnId, sent?.result);
      if (signal) {
        const unlisten = onAbort(signal, () => void turn.cancel().catch(() => {}));
        turn.result.then(unlisten, unlisten);
      }
      return typedTurn(turn, given.output);
    },
    async turn(turnId, options = {}) {
      parseOptions(typedSchema, options, "turn()");
      if (await reader.query((store) => store.findTurn(id, turnId)))
        return typedTurn(turnHandle(host, id, turnId), options.output);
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
    approvals: async () =>
      (await reader.current(id)).approvals.flatMap(({ request, question }) => (question ? [] : request)),
    decide: async (approvalId, decision, options) =>
      settle(approvalId, "approval", parseOptions(z.enum(["allow", "deny"]), decision, "decide()"), options),
    questions: async () => (await reader.current(id)).approvals.flatMap(({ question }) => question ?? []),
    answer: async (questionId, answer, options) =>
      settle(
        questionId,
        "question",
        answer === undefined ? "deny" : { answer: parseOptions(answerSchema, answer, "answer()") },
        options,
      ),
    async handoff(driver) {
      assertOpen();
      await ownership.command(id, "handoff", { to: parseOptions(z.string(), driver, "handoff()") });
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
