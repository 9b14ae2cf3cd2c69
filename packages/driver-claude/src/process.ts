import {
  type Failure,
  type Opening,
  type JsonSchema,
  type Message,
  type Outcome,
  type TurnContext,
  within,
} from "@drover/core";
import type { Conversation } from "./conversation.ts";
import type { UserMessage } from "./input.ts";
import type { ClaudeOptions } from "./options.ts";
import type { Prepared } from "./prepare.ts";
import { hasRecord, readRecord, waitForRow } from "./record.ts";
import { spawn, type Spawned } from "./spawn.ts";

/** Claude Code writes its record about 100 ms into the first turn, and does not say so. */
const recordPollMs = 25;

/** Why a turn fails after `close()`. */
export const closedByUs: Failure = { code: "agent_exited", message: "Claude Code was closed before it answered." };

/** One Claude Code process, which stays up across turns. */
export interface ClaudeProcess {
  /** What it answers every prompt in the shape of. */
  readonly schema: JsonSchema | undefined;
  /** Where the copy that it started from ends in the original's record. */
  readonly forkPoint: string | undefined;
  readonly conversation: Conversation;
  readonly closed: Promise<Failure | undefined>;
  prompt(message: UserMessage, context: TurnContext): Promise<Outcome>;
  close(): Promise<void>;
  recorded(): Promise<void>;
  history(): Promise<readonly Message[]>;
}

/** Starts a process, or takes over a spare that was `claimed`, and resolves once it is ready for a prompt. */
export async function startProcess(
  options: ClaudeOptions,
  opening: Opening,
  prepared: Prepared,
  claimed?: Spawned,
): Promise<ClaudeProcess> {
  const record = { configDir: prepared.configDir, cwd: opening.cwd, sessionId: prepared.sessionId };
  const { agent, conversation } = claimed ?? (await spawn(options, opening, prepared));
  conversation.ready();
  // The original may move on before the copy has a record. It is read after the start, as its last rows can come late.
  const { forkOf, forkPoint } = prepared;
  const inherited = forkOf ? await readRecord({ ...record, sessionId: forkOf }, forkPoint).catch(() => {}) : undefined;

  let gone: Failure | undefined;
  let watching: Promise<void> | undefined;
  const closed = agent.closed.then(async (failure) => {
    gone = failure ?? closedByUs;
    await watching;
    conversation.close(gone);
    return failure;
  });

  async function watchRecord(outcome: Promise<unknown>): Promise<void> {
    const over = Promise.race([outcome, agent.closed]).then(() => true);
    // The last look comes after the turn or the exit, since Claude Code saves as it leaves.
    for (let last = false, pauseMs = recordPollMs; !conversation.resumable && !last; pauseMs *= 1.1) {
      last = (await within(pauseMs, over)) ?? false;
      if (!conversation.resumable && (await hasRecord(record))) conversation.recorded();
    }
  }

  return {
    schema: prepared.schema,
    forkPoint: forkPoint ?? inherited?.lastRow,
    conversation,
    closed,
    async prompt(message, context) {
      if (gone) return { status: "failed", error: gone };
      const outcome = conversation.prompt(message, context);
      if (!conversation.resumable) watching = watchRecord(outcome);
      return outcome;
    },
    async close() {
      conversation.abandon(closedByUs);
      await Promise.all([agent.close(), closed]);
    },
    async recorded() {
      if (conversation.lastReplyId !== undefined) await waitForRow(record, conversation.lastReplyId);
    },
    history: async () => (conversation.resumable ? await readRecord(record) : inherited)?.messages ?? [],
  };
}
