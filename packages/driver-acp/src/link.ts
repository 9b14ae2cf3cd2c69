import { type AgentEvent, DroverError, type Opening } from "@drover/core";
import type { Agent, Profile, Started } from "./agent.ts";
import { orFail } from "./failures.ts";
import type { Fields } from "./preset.ts";
import { type RequestId, Rpc } from "./rpc.ts";
import { deltas } from "./translate.ts";
import { type Greeting, greeting, isFields, read } from "./wire.ts";

/** A running agent that has shaken hands. It has no session yet. */
export interface Link extends Started {
  readonly profile: Profile;
  readonly rpc: Rpc;
  readonly greeting: Greeting;
  /** Who gets the agent's messages from now on. */
  readonly listen: (receiver: Receiver) => void;
}

/** Takes what the agent sends, in wire order. */
export interface Receiver {
  readonly emit: (event: AgentEvent) => void;
  readonly onUpdate: (sessionId: unknown, update: Fields) => void;
  readonly onPermission: (id: RequestId, params: unknown) => void;
  readonly onElicitation: (id: RequestId, params: unknown) => void;
  readonly onWithdrawn: (id: unknown) => void;
}

/** Starts the agent, and agrees on the protocol. */
export async function startLink({ profile, start }: Agent, opening: Opening): Promise<Link> {
  let receiver: Receiver | undefined;

  function onMessage(message: Fields): void {
    const { id, method, params } = message;
    if (method === "session/update" && isFields(params) && isFields(params.update)) {
      receiver?.onUpdate(params.sessionId, params.update);
    }
    if (method === undefined) rpc.settle(message);
    else if (typeof id === "string" || typeof id === "number") {
      if (method === "session/request_permission" && receiver) receiver.onPermission(id, params);
      else if (method === "elicitation/create" && receiver) receiver.onElicitation(id, params);
      else rpc.respond(id, { error: { code: -32601, message: "Method not found" } });
    } else if (method === "$/cancel_request" && isFields(params)) receiver?.onWithdrawn(params.requestId);
  }

  const started = await start(opening, {
    emit: (event) => (receiver ?? opening.listener).emit(event),
    onMessage,
    // These tell news from the answer by the text of a whole chunk.
    deltas: profile.isNotice || profile.signIn ? undefined : deltas,
  });
  const rpc = new Rpc(started.channel);
  const said = await started.channel.phase("initialize", initialize(rpc, profile));
  return { ...started, profile, rpc, greeting: said, listen: (next) => void (receiver = next) };
}

async function initialize(rpc: Rpc, profile: Profile): Promise<Greeting> {
  const request = rpc.request("initialize", {
    protocolVersion: 1,
    clientInfo: { name: "drover", title: "Drover", version: "1" },
    clientCapabilities: {
      // Serving files or terminals would let an agent act without a permission request.
      fs: { readTextFile: false, writeTextFile: false },
      terminal: false,
      session: { notices: {} },
      ...(profile.elicits !== false && { elicitation: { form: {} } }),
      _meta: profile.clientMeta,
    },
  });
  const answer = await orFail({ profile }, "protocol", "start", request);
  const said = read(greeting, answer, "answer to initialize");
  if (said.protocolVersion === 1) return said;
  throw new DroverError("unsupported", `${profile.name} speaks ACP version ${said.protocolVersion}, and Drover 1.`);
}
