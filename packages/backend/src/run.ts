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
import { driverSchema, type HostOptions, hostOptionsSchema } from "./api/host-options.ts";
import { createHost } from "./api/host.ts";
import { type SessionOptions, sessionOptionsSchema } from "./api/open-options.ts";
import { sendOptionsSchema } from "./api/session-handle.ts";
import type { SendOptions } from "./api/session.ts";
import type { Stop } from "./machine/step.ts";
import { memoryStore } from "./memory-store.ts";
import { TurnClock } from "./runner/turn-clock.ts";

/** What `run` takes: the options of `open` and `send`, and these. */
export interface RunOptions
  extends Omit<SessionOptions, "driver">, SendOptions, Pick<HostOptions, "approve" | "maxInputBytes"> {
  /** Gets each of the session's events, in order, and is not awaited. If it throws, the turn is stopped and `run` rejects. */
  readonly onEvent?: (event: SessionEvent) => unknown;
}

const runOptionsSchema = sessionOptionsSchema.omit({ driver: true }).extend({
  ...sendOptionsSchema.shape,
  ...hostOptionsSchema.pick({ approve: true, maxInputBytes: true }).shape,
  onEvent: callback<RunOptions["onEvent"]>().optional(),
});

/**
 * Runs one turn and keeps nothing. Resolves once the agent's processes are gone. A turn that fails is a result; misuse
 * and a failure to start the agent throw a `DroverError`.
 */
export async function run(driver: Driver, input: Input, options: RunOptions = {}): Promise<TurnResult> {
  parseOptions(driverSchema, driver, "run()");
  parseOptions(runOptionsSchema, options, "run()");
  const { approve, maxInputBytes, onEvent, limits, signal, ...forOpen } = options;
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
    // Nobody could decide later.
    approve:
      approve &&
      (async (...asked) => {
        const answer = await approve(...asked);
        return answer === "wait" ? "deny" : answer;
      }),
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

  let result: TurnResult;
  try {
    const session = await host.open({ ...forOpen, signal: starting.signal });
    result = await (await session.send(parts, { limits, signal })).result;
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
