import { randomUUID } from "node:crypto";
import {
  callback,
  type Driver,
  type Input,
  onAbort,
  parseOptions,
  type SessionEvent,
  toParts,
  type TurnResult,
} from "@drover/core";
import { driverSchema, type HandlerContext, type HostOptions, hostOptionsSchema } from "./api/host-options.ts";
import { createHost } from "./api/host.ts";
import { type SessionOptions, sessionOptionsSchema } from "./api/open-options.ts";
import { sendOptionsSchema } from "./api/session-handle.ts";
import type { SendOptions } from "./api/session.ts";
import type { Stop } from "./machine/step.ts";
import { memoryStore } from "./memory-store.ts";
import { TurnClock } from "./runner/turn-clock.ts";

const ofHost = {
  approve: true,
  answer: true,
  tools: true,
  toolBridge: true,
  logger: true,
  recordContent: true,
  maxInputBytes: true,
} as const;

/** What `run` takes: the options of `open` and `send`, and these. */
export interface RunOptions<Output = unknown>
  extends
    Omit<SessionOptions, "driver" | "tools" | "fallback">,
    SendOptions<Output>,
    Pick<HostOptions, keyof typeof ofHost> {
  /** Gets each of the session's events, in order, and is not awaited. If it throws, the turn is stopped and `run` rejects. */
  readonly onEvent?: (event: SessionEvent) => unknown;
}

const runOptionsSchema = sessionOptionsSchema.omit({ driver: true, fallback: true }).extend({
  ...sendOptionsSchema.shape,
  ...hostOptionsSchema.pick(ofHost).shape,
  onEvent: callback<RunOptions["onEvent"]>().optional(),
});

/**
 * Runs one turn and keeps nothing. Resolves once the agent's processes are gone. A turn that fails is a result; misuse
 * and a failure to start the agent throw a `DroverError`.
 */
export async function run<Output = undefined>(
  driver: Driver,
  input: Input,
  options: RunOptions<Output> = {},
): Promise<TurnResult<Output>> {
  parseOptions(driverSchema, driver, "run()");
  parseOptions(runOptionsSchema, options, "run()");
  const { approve, answer, tools, toolBridge, logger, recordContent, maxInputBytes, onEvent, ...forSession } = options;
  const { limits, signal, output, diff, ...forOpen } = forSession;
  const parts = toParts(input, maxInputBytes);

  const failures: unknown[] = [];
  const report = (event: SessionEvent): void => {
    if (failures.length > 0) return;
    // Not awaited, so that a slow handler delays nothing.
    (async () => onEvent?.(event))().catch((error: unknown) => {
      failures.push(error);
      return host.close();
    });
  };
  const host = await createHost({
    drivers: { [driver.id]: driver },
    store: memoryStore(),
    approve: approve && neverWaiting(approve, "deny"),
    answer: answer && neverWaiting(answer, "decline"),
    tools,
    toolBridge,
    logger,
    recordContent,
    maxInputBytes,
    onEvent: onEvent && report,
  });

  const starting = new AbortController();
  let early: Stop | undefined;
  const giveUp = (cause: Stop): void => starting.abort((early ??= cause));
  const clock = new TurnClock([{ ...limits, idleTimeoutMs: undefined }], (error) =>
    giveUp({ status: "failed", error }),
  );
  const unlisten = onAbort(signal, () => giveUp({ status: "interrupted", reason: "cancelled" }));

  let result: TurnResult<Output>;
  try {
    const session = await host.open({ ...forOpen, tools: tools && Object.keys(tools), signal: starting.signal });
    result = await (await session.send(parts, { limits, signal, output, diff })).result;
  } catch (error) {
    if (!early || error !== early) throw failures[0] ?? error;
    result = {
      ...early,
      text: "",
      denied: [],
      driver: driver.id,
      sessionId: forOpen.id ?? randomUUID(),
      turnId: randomUUID(),
    };
  } finally {
    clock.stop();
    unlisten();
    await host.close();
  }
  if (failures.length > 0) throw failures[0];
  return result;
}

/** With nothing kept, nobody could answer later. */
function neverWaiting<Asked, Said, Refusal extends Said>(
  handler: (asked: Asked, context: HandlerContext) => Said | Promise<Said>,
  refusal: Refusal,
) {
  return async (asked: Asked, context: HandlerContext): Promise<Said> => {
    const said = await handler(asked, context);
    return said === "wait" ? refusal : said;
  };
}
