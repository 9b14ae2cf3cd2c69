import { createHost, tool } from "@drover/backend";
import { mcpBridge } from "@drover/mcp";
import { sqliteStore } from "@drover/store-sqlite";
import { assertEventOrder, offlineModel, processesGone, workspace } from "@drover/testing";
import { z } from "zod";
import { agents } from "./agents.ts";

/**
 * A host with the drivers `agent` and `partner`, each on a model of its own, and a read-only session of `agent` that
 * falls back on `partner`. Agents take seconds to start, so the tests of one file share it.
 */
export async function featureRig(name) {
  const partnerName = name === "codex" ? "claude" : "codex";
  const [model, partnerModel, space] = await Promise.all([
    offlineModel(),
    offlineModel(),
    workspace({ git: true, files: { "notes.txt": "one\n" } }),
  ]);
  const [own, partner] = await Promise.all([model.agent(name), partnerModel.agent(partnerName)]);
  const driver = (agent, { options }) => agents.find((row) => row.name === agent).factory(options);

  let hosts = 0;
  function startHost() {
    const host = ++hosts;
    const recorded = (label, run) => (input, context) => (rig.ran.push({ label, host, input, ...context }), run(input));
    const crash = () => Promise.reject(new Error("The disk is on fire."));
    return createHost({
      drivers: { agent: driver(name, own), partner: driver(partnerName, partner) },
      store: sqliteStore(space.path("../sessions.db")),
      toolBridge: mcpBridge(),
      tools: {
        multiply: tool({
          description: "Multiplies two different numbers.",
          // No JSON Schema says this, so only the host can refuse equal numbers.
          input: z.object({ a: z.number(), b: z.number() }).refine(({ a, b }) => a !== b, "The numbers must differ."),
          run: recorded("multiply", ({ a, b }) => ({ product: a * b })),
        }),
        crash: tool({ description: "Fails.", input: z.object({}), run: recorded("crash", crash) }),
        publish: tool({
          description: "Publishes a version.",
          input: z.object({ version: z.string() }),
          ask: true,
          run: recorded("publish", ({ version }) => `Version ${version} is out.`),
        }),
        unlisted: tool({ description: "No session names this.", input: z.object({}), run: () => "" }),
      },
      approve: () => rig.decision,
      answer: () => rig.answer,
    });
  }

  let prompts = 0;
  const rig = {
    model,
    partnerModel,
    space,
    host: await startHost(),
    session: undefined,
    /** The tool calls that ran in the latest turn. */
    ran: [],
    decision: "deny",
    answer: "decline",

    open: (options) =>
      rig.host.open({
        driver: "agent",
        cwd: space.cwd,
        tools: ["multiply", "crash", "publish"],

        ...options,
      }),

    /** Runs a turn in which `agent`'s model takes these steps. Gives also what that model received in it. */
    async turn(steps, { session = rig.session, ...options } = {}) {
      const prompt = `Task ${++prompts}.`;
      const before = model.requests.length;
      rig.ran = [];
      model.on(prompt, ...steps);
      const turn = await session.send(prompt, options);
      const events = [];
      for await (const event of turn) events.push(event);
      assertEventOrder(events);
      const requests = model.requests.slice(before);
      const ofType = (type) => events.filter((event) => event.type === type);
      return { prompt, result: await turn.result, ofType, requests, toolResults: requests.at(-1)?.toolResults };
    },

    /** Closes the host, and takes the session from a new one that is told nothing but its id. */
    async restart() {
      await rig.host.close();
      await processesGone(own.home, 0);
      rig.host = await startHost();
      rig.session = await rig.host.session(rig.session.id);
    },

    async close() {
      await rig.host.close();
      await Promise.all([processesGone(own.home, 0), processesGone(partner.home, 0)]);
      await Promise.all([model.close(), partnerModel.close(), space.close()]);
    },
  };
  return rig;
}
