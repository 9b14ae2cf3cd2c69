import {
  type AgentEvent,
  type Connection,
  type Opening,
  prepareTurn,
  toFailure,
  toParts,
  truncate,
} from "@drover/core";
import { decline } from "./approvals.ts";
import { Conversation } from "./conversation.ts";
import { readHistory } from "./history.ts";
import { toUserInput } from "./input.ts";
import { openThread } from "./open-thread.ts";
import type { CodexOptions } from "./options.ts";
import { toOutputSchema } from "./output-schema.ts";
import type { SandboxCheck } from "./sandbox.ts";
import { closedByHost, type ServerSource } from "./server.ts";
import type { Call } from "./wire.ts";
import { resolveWorkspace } from "./workspace.ts";

/** Gets a server, opens the session's thread on it, and joins the two. */
export async function connect(
  source: ServerSource,
  options: CodexOptions,
  asked: Opening,
  checkSandbox: SandboxCheck,
  isFork = false,
): Promise<Connection> {
  const opening = await resolveWorkspace({ ...asked, model: asked.model ?? options.model });
  let conversation: Conversation | undefined;
  const early: Call[] = [];
  const emit = (event: AgentEvent): void => (conversation?.listener ?? opening.listener).emit(event);
  let receive = (call: Call): void => void early.push(call);

  const server = await source(opening, {
    forks: isFork,
    emit,
    onCall(call, rpc) {
      // An MCP server that asks a question as it starts would hold up the thread.
      if (!conversation && call.id !== undefined && !call.params.turnId) decline(call, rpc);
      else receive(call);
    },
  });
  const { agent, rpc } = server;
  const phase = isFork ? "thread/fork" : opening.resume ? "thread/resume" : "thread/start";
  const thread = await agent.phase(phase, openThread(server, opening, checkSandbox, isFork));
  const opened = (conversation = new Conversation(server, thread, opening));
  opened.announce();

  let lastWarning: string | undefined;
  receive = (call) => {
    const warning = warningIn(call);
    if (warning === undefined) return opened.receive(call);
    // Some warnings come again with every turn.
    if (warning !== lastWarning)
      emit({ type: "notice", level: "warning", message: truncate(agent.redact(warning), 2000) });
    lastWarning = warning;
  };
  try {
    for (const call of early.splice(0)) receive(call);
  } catch (error) {
    agent.fail(toFailure(error, "protocol"));
  }

  const closed = agent.closed.then((failure) => {
    opened.end(failure ?? closedByHost);
    return failure;
  });
  return {
    prompt: async (input, turn) =>
      opened.prompt(toUserInput(toParts(input, Infinity)), prepareTurn(opening.listener, turn)),
    promptTyped: async (input, schema, turn) =>
      opened.prompt(toUserInput(toParts(input, Infinity)), prepareTurn(opening.listener, turn), toOutputSchema(schema)),
    steer: async (input) => opened.steer(toUserInput(toParts(input, Infinity))),
    history: async () => (opened.isRecorded ? readHistory(rpc, thread.id) : []),
    closed,
    async close() {
      await Promise.all([agent.close(), closed]);
    },
  };
}

function warningIn({ method, params, id }: Call): string | undefined {
  if (id !== undefined) return undefined;
  const text = method === "warning" ? params.message : method === "configWarning" ? params.summary : undefined;
  return typeof text === "string" ? text : undefined;
}
