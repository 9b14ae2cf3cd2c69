import {
  type Connection,
  describeRecipe,
  DroverError,
  type Failure,
  type Opening,
  prepareTurn,
  toParts,
  within,
} from "@drover/core";
import { type AgentProcess, startAgent, watchCommands } from "@drover/process";
import { Conversation } from "./conversation.ts";
import { handshake } from "./handshake.ts";
import { toUserMessage } from "./input.ts";
import { argumentsFor } from "./launch.ts";
import type { ClaudeOptions } from "./options.ts";
import { prepare, type Prepared } from "./prepare.ts";
import { commandOf, recipe } from "./program.ts";
import { hasRecord, readHistory } from "./record.ts";

/** Claude Code kills a command 1.5 s after it asked it to end. */
const commandEndMs = 3000;
/** Claude Code writes its record about 100 ms into the first turn, and does not say so. */
const recordPollMs = 25;

const closedByUs: Failure = { code: "agent_exited", message: "Claude Code was closed before it answered." };

/** Starts one Claude Code process, which stays up across turns. */
export async function connect(options: ClaudeOptions, opening: Opening, isFork = false): Promise<Connection> {
  const prepared = await prepare(options, opening, isFork);
  try {
    return await start(options, opening, prepared);
  } catch (error) {
    await prepared.cleanUp();
    throw error;
  }
}

async function start(options: ClaudeOptions, opening: Opening, prepared: Prepared): Promise<Connection> {
  const record = { configDir: prepared.configDir, cwd: opening.cwd, sessionId: prepared.sessionId };
  // The original may move on before the copy has a record. If it is missing, Claude Code says so as it starts.
  const inherited = prepared.forkOf ? await readHistory({ ...record, sessionId: prepared.forkOf }).catch(() => []) : [];
  const conversation = new Conversation(opening, prepared, {
    send: (message) => agent.send(message),
    fail: (failure) => agent.fail(failure),
    redact: (text) => agent.redact(text),
    watchCommands: (since) => commandsOf(agent, pid, since),
  });
  const agent: AgentProcess = await startAgent({
    name: "Claude Code",
    command: commandOf(options),
    args: argumentsFor(options, opening, prepared),
    env: prepared.env,
    installHint: describeRecipe(recipe),
    options,
    opening,
    emit: conversation.emit,
    onMessage: (frame) => conversation.receive(frame),
  });
  const pid = await handshake(agent, conversation.control, opening, prepared);
  conversation.ready();

  let gone: Failure | undefined;
  let watching: Promise<void> | undefined;
  const closed = agent.closed.then(async (failure) => {
    gone = failure ?? closedByUs;
    await Promise.all([watching, prepared.cleanUp()]);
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

  const nativeIds = new Set<string>();
  return {
    closed,
    async prompt(input, turn) {
      const parts = toParts(input, Infinity);
      const message = toUserMessage(parts);
      if (gone) return { status: "failed", error: gone };
      if (nativeIds.has(message.uuid)) {
        throw new DroverError("invalid_options", "Claude Code ignores a native message whose uuid it has seen before.");
      }
      const outcome = conversation.prompt(message, prepareTurn(opening.listener, turn));
      if (parts[0]?.type === "native") nativeIds.add(message.uuid);
      if (!conversation.resumable) watching = watchRecord(outcome);
      return outcome;
    },
    steer: async (input) => conversation.steer(toUserMessage(toParts(input, Infinity))),
    async close() {
      conversation.abandon(closedByUs);
      await Promise.all([agent.close(), closed]);
    },
    history: async () => (conversation.resumable ? readHistory(record) : inherited),
  };
}

/** Claude Code gives an interrupted turn's result before its commands have ended. */
async function commandsOf(agent: AgentProcess, pid: number | undefined, since: number): Promise<() => Promise<void>> {
  const commandsGone =
    pid === undefined ? undefined : await watchCommands(pid, performance.now() - since).catch(() => {});
  return async () => {
    if (!commandsGone || (await commandsGone(commandEndMs).catch(() => false))) return;
    agent.fail({ code: "agent_exited", message: "Claude Code was stopped, because a cancelled command kept running." });
    await agent.closed;
  };
}
