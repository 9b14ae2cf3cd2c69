import { deferred } from "@drover/core";
import { assertEventOrder } from "@drover/testing";
import { expect, onTestFinished } from "vitest";
import { driverFor } from "../src/driver.ts";
import { connectStreams } from "../src/streams.ts";
import { faultsIn } from "./schema.ts";

export const chunk = (text, more = {}) => ({
  sessionUpdate: "agent_message_chunk",
  content: { type: "text", text },
  ...more,
});
export const endTurn = { stopReason: "end_turn" };
export const only = (events, type) => events.filter((event) => event.type === type);
export const never = () => new Promise(() => {});
export const refuse = (code, message, data?) => () => Promise.reject(Object.assign(new Error(message), { code, data }));
export const greets =
  (agentCapabilities, more = {}) =>
  () => ({ protocolVersion: 1, agentCapabilities, ...more });

/** An agent in memory, with a handler for each method. Every frame that it gets is checked against the SDK's schema. */
export function fakeAgent(handlers = {}) {
  const frames = [];
  const asked = new Map();
  let output;
  let isOpen = true;
  const agent = {
    frames,
    paramsOf: (method) => frames.filter((frame) => frame.method === method).map(({ params }) => params),
    send: (message) => isOpen && output.enqueue(message),
    update(update, sessionId = "s") {
      agent.send({ jsonrpc: "2.0", method: "session/update", params: { sessionId, update } });
    },
    ask(method, params, id = asked.size) {
      asked.set(id, deferred());
      agent.send({ jsonrpc: "2.0", id, method, params });
      return asked.get(id).promise;
    },
    hangUp() {
      isOpen = false;
      output.close();
    },
    transport: {
      readable: new ReadableStream({ start: (given) => void (output = given), cancel: () => void (isOpen = false) }),
      writable: new WritableStream({ write: (frame) => void receive(frame) }),
    },
  };
  const all = {
    initialize: greets({}),
    "session/new": () => ({ sessionId: "s" }),
    "session/prompt": () => (agent.update(chunk("ok")), endTurn),
    ...handlers,
  };
  async function receive(frame) {
    const { id, method, params } = frame;
    frames.push(frame);
    if (!method) return asked.get(id).resolve(frame.result ?? frame.error);
    try {
      const result = await (all[method] ?? (() => ({})))(params, agent);
      if (id !== undefined) agent.send({ jsonrpc: "2.0", id, result });
    } catch ({ code, message, data }) {
      agent.send({ jsonrpc: "2.0", id, error: { code, message, data } });
    }
  }
  onTestFinished(() => expect(frames.flatMap(faultsIn)).toEqual([]));
  return agent;
}

/** Opens a session on a fake agent, as a preset with these quirks and this setup would. */
export async function openFake(handlers, { quirks = {}, setup = {}, options = {}, how = "open", ...settings } = {}) {
  const agent = fakeAgent(handlers);
  const between = [];
  const driver = driverFor({
    profile: { id: "fake", name: "Fake", ...quirks },
    options: { asksFirst: true, ...options },
    locate: async (path) => path,
    start: async (opening, inbox) => ({
      channel: await connectStreams({ transport: agent.transport, ...options }, opening, inbox),
      setup,
      instructions: opening.instructions,
    }),
  });
  const listener = { emit: (event) => void between.push(event), ...settings.listener };
  const connection = await driver[how]({ cwd: "/repo", ...settings, listener });
  onTestFinished(() => connection.close());
  async function prompt(context = {}, input = "go") {
    const events = [];
    const outcome = await connection.prompt(input, {
      ...context,
      emit: (event) => (events.push(event), context.emit?.(event)),
    });
    assertEventOrder(events, outcome);
    return { outcome, events };
  }
  return { agent, connection, prompt, between };
}

/** Runs one turn, which `script` plays. */
export async function play(script, context = {}, settings = {}) {
  const session = await openFake({ "session/prompt": (_, agent) => script(agent) }, settings);
  return { ...session, ...(await session.prompt(context)) };
}
