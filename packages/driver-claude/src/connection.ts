import {
  type Connection,
  DroverError,
  type Input,
  type JsonSchema,
  type Opening,
  type Outcome,
  prepareTurn,
  toParts,
  type TurnContext,
} from "@drover/core";
import { toUserMessage } from "./input.ts";
import type { ClaudeOptions } from "./options.ts";
import { toOutputSchema } from "./output-schema.ts";
import { prepare, type Prepared } from "./prepare.ts";
import { startProcess } from "./process.ts";
import type { Spawned } from "./spawn.ts";
import { Succession } from "./succession.ts";

/** Starts Claude Code for one conversation. */
export async function connect(
  options: ClaudeOptions,
  opening: Opening,
  fork?: Pick<Prepared, "forkPoint">,
): Promise<Connection> {
  return establish(options, opening, await prepare(options, opening, fork));
}

/** Makes the connection, on a new process or on a spare that was `claimed`. It sees to `prepared.cleanUp`. */
export async function establish(
  options: ClaudeOptions,
  opening: Opening,
  prepared: Prepared,
  claimed?: Spawned,
): Promise<Connection> {
  const first = await startProcess(options, opening, prepared, claimed).catch(async (error: unknown) => {
    await prepared.cleanUp();
    throw error;
  });
  first.conversation.announce(first.forkPoint);
  const processes = new Succession(first, (schema, { resumable }, signal) =>
    resumable
      ? startProcess(
          options,
          { ...opening, signal, resume: prepared.sessionId },
          { ...prepared, schema, forkOf: undefined, forkPoint: undefined },
        )
      : startProcess(options, { ...opening, signal }, { ...prepared, schema, forkPoint: first.forkPoint }),
  );
  const closed = processes.closed.finally(prepared.cleanUp);

  const nativeIds = new Set<string>();
  async function prompt(input: Input, schema?: JsonSchema, turn?: Partial<TurnContext>): Promise<Outcome> {
    const parts = toParts(input, Infinity);
    const message = toUserMessage(parts);
    if (nativeIds.has(message.uuid)) {
      throw new DroverError("invalid_options", "Claude Code ignores a native message whose uuid it has seen before.");
    }
    const context = prepareTurn(opening.listener, turn);
    if (context.signal.aborted) return { status: "interrupted" };
    return processes.run(schema, (current) => {
      if (parts[0]?.type === "native") nativeIds.add(message.uuid);
      return current.prompt(message, context);
    });
  }

  return {
    closed,
    prompt: (input, turn) => prompt(input, undefined, turn),
    promptTyped: async (input, schema, turn) => prompt(input, toOutputSchema(schema), turn),
    async steer(input) {
      const message = toUserMessage(toParts(input, Infinity));
      if (processes.change) await processes.change;
      return processes.current.conversation.steer(message);
    },
    async close() {
      await Promise.all([processes.close(), closed]);
    },
    recorded: () => processes.current.recorded(),
    history: () => processes.current.history(),
  };
}
