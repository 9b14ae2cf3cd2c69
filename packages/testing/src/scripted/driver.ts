import { randomUUID } from "node:crypto";
import {
  deferred,
  type Driver,
  DroverError,
  type Message,
  onAbort,
  type Opening,
  type OpenOptions,
  prepareOpen,
} from "@drover/core";
import { connect, type ScriptedConnection, type ScriptedPrompt } from "./connection.ts";
import type { TurnScript } from "./turn.ts";

/** What `scriptedDriver` takes beside the script. */
export interface ScriptedDriverOptions {
  /** Default: `scripted`. */
  readonly id?: string;
  /** What the driver says that it reports, for budgets. Default: `tokens` and `cost`. */
  readonly meters?: readonly ("tokens" | "cost")[];
  /** Runs at the start of each `open`, which waits for it and fails with what it throws. */
  readonly onOpen?: (opening: Opening) => unknown;
}

/** A driver with no process, which records what it was given. */
export interface ScriptedDriver extends Driver {
  open(...options: Parameters<Driver["open"]>): Promise<ScriptedConnection>;
  fork(...options: Parameters<Required<Driver>["fork"]>): Promise<ScriptedConnection>;
  meters(): readonly ("tokens" | "cost")[];
  /** The options of each `open` and `fork`, with the defaults filled in. */
  readonly opened: readonly Opening[];
  readonly prompts: readonly ScriptedPrompt[];
  /** Every connection that it made, closed ones too. */
  readonly connections: readonly ScriptedConnection[];
}

/**
 * A driver for tests that need no real agent. Conversations are kept for as long as the driver is, and can be resumed
 * and forked.
 *
 * @param script - Plays every turn. From a list, the driver's n-th prompt gets the n-th entry, and one too many fails.
 */
export function scriptedDriver(
  script: TurnScript | readonly TurnScript[] = "OK.",
  { id = "scripted", meters = ["tokens", "cost"], onOpen }: ScriptedDriverOptions = {},
): ScriptedDriver {
  const opened: Opening[] = [];
  const prompts: ScriptedPrompt[] = [];
  const connections: ScriptedConnection[] = [];
  const records = new Map<string, Message[]>();

  function scriptFor(prompt: ScriptedPrompt): TurnScript {
    const count = prompts.push(prompt);
    if (typeof script !== "object") return script;
    return script[count - 1] ?? ((_, turn) => turn.fail("model_error", `The script has no reply for prompt ${count}.`));
  }

  async function start(options: OpenOptions | undefined, isFork: boolean): Promise<ScriptedConnection> {
    const opening = prepareOpen(id, options);
    opened.push(opening);
    const givenUp = deferred();
    const stopListening = onAbort(opening.signal, givenUp.resolve);
    try {
      await Promise.race([onOpen?.(opening), givenUp.promise]);
    } finally {
      stopListening();
    }
    if (opening.signal?.aborted) throw new DroverError("agent_exited", "Opening the scripted agent was given up.");

    const sourceId = opening.resume ?? randomUUID();
    const source = records.get(sourceId) ?? [];
    if (opening.resume !== undefined && source.length === 0) {
      throw new DroverError("resume_failed", `The scripted agent has no conversation ${opening.resume}.`);
    }
    const agentSessionId = isFork ? randomUUID() : sourceId;
    const record = isFork ? [...source] : source;
    records.set(agentSessionId, record);
    const connection = connect(opening, agentSessionId, record, scriptFor);
    connections.push(connection);
    return connection;
  }

  return {
    id,
    open: (options) => start(options, false),
    fork: (options) => start(options, true),
    meters: () => meters,
    opened,
    prompts,
    connections,
  };
}
