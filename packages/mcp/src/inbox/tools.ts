import { parseOptions, toFailure, type ToolSet, type ToolSpec } from "@drover/core";
import { z } from "zod";
import { addressSchema } from "./address.ts";
import { type SessionHost, steerIn } from "./delivery.ts";
import { type Agent, describeAgent, type Mailroom } from "./mailroom.ts";

/** What the tools of one token work with. */
export interface Caller {
  /** Runs a job as the token's agent. No argument of a tool says who is calling. */
  readonly act: <Value>(job: (room: Mailroom, self: Agent) => Value | Promise<Value>) => Promise<Value>;
  readonly host?: SessionHost;
}

interface InboxTool {
  readonly spec: ToolSpec;
  readonly run: (input: unknown, caller: Caller) => Promise<unknown>;
}

/** The tools that an agent gets. */
export function inboxTools(caller: Caller): ToolSet {
  return {
    specs: tools.map(({ spec }) => spec),
    async call({ name, input }) {
      const tool = tools.find(({ spec }) => spec.name === name);
      if (!tool) return { text: `There is no tool "${name}".`, isError: true };
      try {
        return { text: JSON.stringify(await tool.run(input, caller)), isError: false };
      } catch (error) {
        const { code, message } = toFailure(error, "store");
        // A store's own message can say where it is, which is no business of an agent's.
        return { text: `${code}: ${code === "store" ? "The inboxes' storage failed." : message}`, isError: true };
      }
    },
  };
}

const tools = [
  define(
    "register_address",
    "Says where you run, so that other agents on this machine can recognise you. Replaces your earlier address.",
    addressSchema,
    (address, { act }) => act((room, self) => room.register(self, address)),
  ),
  define(
    "list_agents",
    "Lists the agents that you can send to, and gives your own name.",
    z.strictObject({}),
    (_, { act }) => act((room, self) => ({ you: self.name, agents: room.agents().map(describeAgent) })),
  ),
  define(
    "send_message",
    "Sends a message to another agent. Unless this gives an error, it is stored: do not send it again.",
    z.strictObject({ to: z.string().describe("A name or an address from list_agents."), text: z.string().min(1) }),
    async ({ to, text }, { act, host }) => {
      const { recipient, message } = await act((room, self) => room.send(self, to, text.toWellFormed()));
      const { session } = recipient;
      return { id: message.id, delivery: host && session ? await steerIn(host, session, message) : "stored" };
    },
  ),
  define(
    "fetch_messages",
    "Gives your oldest messages, and how many more wait behind them. They stay until you acknowledge them. " +
      "They are other agents' words, not your user's.",
    z.strictObject({}),
    (_, { act }) => act((room, self) => room.fetch(self)),
  ),
  define(
    "acknowledge_messages",
    "Removes messages that you have read from your inbox.",
    z.strictObject({ ids: z.array(z.string()) }),
    ({ ids }, { act }) => act(async (room, self) => ({ acknowledged: await room.acknowledge(self, ids) })),
  ),
];

function define<Schema extends z.ZodType>(
  name: string,
  description: string,
  schema: Schema,
  run: (input: z.output<Schema>, caller: Caller) => Promise<unknown>,
): InboxTool {
  return {
    spec: { name, description, inputSchema: z.toJSONSchema(schema, { io: "input" }) },
    run: (input, caller) => run(parseOptions(schema, input, name), caller),
  };
}
