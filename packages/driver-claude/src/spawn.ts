import { describeRecipe, type Opening } from "@drover/core";
import { type AgentProcess, startAgent, watchCommands } from "@drover/process";
import { Conversation, type Peer } from "./conversation.ts";
import { handshake } from "./handshake.ts";
import { argumentsFor } from "./launch.ts";
import type { ClaudeOptions } from "./options.ts";
import type { Prepared } from "./prepare.ts";
import { commandOf, recipe } from "./program.ts";
import { deltas } from "./translate.ts";

/** Claude Code kills a command 1.5 s after it asked it to end. */
const commandEndMs = 3000;

/** A process that has been through the handshake. */
export interface Spawned {
  readonly agent: AgentProcess;
  readonly conversation: Conversation;
  /** Gives all further lines to a new conversation, for the session that takes a spare. */
  reassign(opening: Opening): Spawned;
}

/** Starts Claude Code. If it rejects, the process is gone. */
export async function spawn(options: ClaudeOptions, opening: Opening, prepared: Prepared): Promise<Spawned> {
  const peer: Peer = {
    send: (message) => agent.send(message),
    fail: (failure) => agent.fail(failure),
    redact: (text) => agent.redact(text),
    watchCommands: (since) => commandsOf(agent, pid, since),
  };
  let { listener } = opening;
  let conversation = new Conversation(opening, prepared, peer);
  const agent: AgentProcess = await startAgent({
    name: "Claude Code",
    command: commandOf(options),
    args: argumentsFor(options, opening, prepared),
    env: prepared.env,
    installHint: describeRecipe(recipe),
    options,
    deltas,
    opening: { ...opening, listener: { ...listener, backPressure: () => listener.backPressure() } },
    emit: (event) => conversation.emit(event),
    onMessage: (frame) => conversation.receive(frame),
  });
  const pid = await handshake(agent, conversation.control, opening, prepared);

  function reassign(next: Opening): Spawned {
    listener = next.listener;
    conversation = new Conversation(next, prepared, peer);
    return { agent, conversation, reassign };
  }
  return { agent, conversation, reassign };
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
