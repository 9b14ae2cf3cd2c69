import { type Connection, prepareTurn, toParts } from "@drover/core";
import type { Agent } from "./agent.ts";
import { Conversation } from "./conversation.ts";
import type { Served } from "./host-tools.ts";
import { type Link, startLink } from "./link.ts";
import { authenticate, openSession } from "./open-session.ts";
import { closedByHost } from "./rpc.ts";
import { dig } from "./wire.ts";

/** Starts the agent, opens the session on it, and joins the two. */
export async function connect(agent: Agent, opening: Served, isFork: boolean): Promise<Connection> {
  const link = await startLink(agent, opening);
  const { channel } = link;
  const conversation = new Conversation(link, opening);
  link.listen(conversation);
  const closed = channel.closed.then((failure) => {
    conversation.end(failure ?? closedByHost);
    return failure;
  });

  await channel.phase("authenticate", authenticate(link, agent.options.authMethod));
  const step = opening.resume === undefined ? "session/new" : isFork ? "session/fork" : "session/resume or load";
  const session = await channel.phase(step, openSession(link, opening, isFork));
  await channel.phase("settings", conversation.attach(session));

  return {
    prompt: async (input, turn) => conversation.prompt(toParts(input, Infinity), prepareTurn(opening.listener, turn)),
    ...(canSteer(link) && { steer: async (input) => conversation.steer(toParts(input, Infinity)) }),
    closed,
    async close() {
      conversation.abandon(closedByHost);
      await Promise.all([channel.close(), closed]);
    },
  };
}

/** An adapter can advertise steering and yet ignore `idleBehavior`, so the version has to be one that was tried. */
function canSteer({ greeting, profile: { steeringVersions = [] } }: Link): boolean {
  const { _meta, agentInfo } = greeting;
  return dig(_meta, "steering", "supported") === true && steeringVersions.includes(agentInfo?.version ?? "");
}
