import {
  callback,
  type Driver,
  type Input,
  parseOptions,
  type SessionEvent,
  toParts,
  type TurnResult,
} from "@drover/core";
import { driverSchema, type HostOptions, hostOptionsSchema } from "./api/host-options.ts";
import { createHost } from "./api/host.ts";
import { type SessionOptions, sessionOptionsSchema } from "./api/open-options.ts";
import { type SendOptions, sendOptionsSchema } from "./api/session.ts";
import { memoryStore } from "./memory-store.ts";

/** What `run` takes: the options of `open` and `send`, and these. */
export interface RunOptions
  extends Omit<SessionOptions, "driver">, SendOptions, Pick<HostOptions, "approve" | "maxInputBytes"> {
  /** Gets each of the session's events, in order. If it throws, the turn is stopped and `run` rejects. */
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

  const host = await createHost({ drivers: { [driver.id]: driver }, store: memoryStore(), approve, maxInputBytes });
  try {
    const session = await host.open(forOpen);
    const turn = await session.send(parts, { limits, signal });
    // Closing the host also ends the loop, once it has read the whole log.
    void turn.result.then(() => host.close());
    if (onEvent) for await (const event of session.events({ follow: true })) await onEvent(event);
    return await turn.result;
  } finally {
    await host.close();
  }
}
