import { afterAll, beforeAll, expect, test } from "vitest";
import { z } from "zod";
import { featureRig } from "./features-rig.ts";

const multiply = (a, b) => ({ hostTool: "multiply", input: { a, b } });
const never = new Promise(() => {});

/**
 * What a product needs beyond text, on one real agent. The tests share a session, and each can also run alone.
 *
 * @param subject.usageAfter - When the agent reports tokens: after each model `call`, or only after the `turn`.
 * @param subject.asks - Whether its model is offered a tool for asking the user.
 */
export function features({ agent, usageAfter, reportsCost, asks }) {
  let rig;
  beforeAll(async () => {
    rig = await featureRig(agent);
    rig.session = await rig.open({ id: "shared", fallback: ["partner"] });
  });
  afterAll(() => rig?.close());

  test("host tools run unasked at read-only, and bad arguments and a throw reach the model as errors", async () => {
    const steps = [
      multiply(6, 7),
      multiply(2, 2),
      multiply("six", 7),
      { hostTool: "crash", input: {} },
      { text: "Done." },
    ];
    const { result, ofType, requests, toolResults } = await rig.turn(steps);
    expect(result).toMatchObject({ status: "completed", text: "Done.", denied: [] });
    expect(ofType("approval.requested")).toEqual([]);
    expect(requests[0].tools.join()).not.toContain("unlisted");
    expect(toolResults).toEqual(
      [/product\W+42/, /must differ/, /number/, /disk is on fire/].map((text) => expect.stringMatching(text)),
    );
    expect(rig.ran).toMatchObject([
      { label: "multiply", input: { a: 6, b: 7 }, sessionId: "shared", turnId: result.turnId },
      { label: "crash" },
    ]);
    expect(ofType("tool.started")[0]).toMatchObject({ name: "multiply", kind: "tool" });
    const [first, ...rest] = ofType("tool.completed").map(({ status }) => status);
    expect([first, new Set(rest)]).toEqual(["completed", new Set(["failed"])]);
  });

  test.each(["deny", "allow"])("a tool that is marked to ask asks once, and obeys: %s", async (decision) => {
    rig.decision = decision;
    const { result, ofType, toolResults } = await rig.turn([{ hostTool: "publish", input: { version: "1.2" } }]);
    const allowed = decision === "allow";
    expect(result.status).toBe("completed");
    expect(ofType("approval.requested")).toMatchObject([{ request: { kind: "tool" } }]);
    expect([rig.ran.length, result.denied.length]).toEqual(allowed ? [1, 0] : [0, 1]);
    expect(toolResults[0]).toMatch(allowed ? /Version 1\.2 is out/ : /denied|not allow|refused/i);
  });

  test("each turn has its own output schema, or none", async () => {
    for (const [schema, output] of [
      [z.object({ okapis: z.number() }), { okapis: 3 }],
      [z.object({ zebras: z.array(z.string()) }), { zebras: ["Zed"] }],
    ]) {
      const { result, requests } = await rig.turn([{ output }], { output: schema });
      expect(result).toMatchObject({ status: "completed", output });
      expect(requests[0].body).toContain(Object.keys(output)[0]);
    }
    const { result } = await rig.turn([{ text: "Plain words." }]);
    expect([result.text, result.output]).toEqual(["Plain words.", undefined]);
  });

  test("an invalid answer is repaired within the turn, and one that stays invalid is invalid_output", async () => {
    const Even = z.object({ count: z.number().refine((count) => count % 2 === 0, "The count must be even.") });
    const odd = { output: { count: 3 } };
    rig.model.on("must be even", { output: { count: 4 } });
    expect((await rig.turn([odd], { output: Even })).result).toMatchObject({
      status: "completed",
      output: { count: 4 },
    });

    rig.model.on("must be even", odd);
    const { result, requests } = await rig.turn([odd], { output: Even });
    expect([result.status, result.error?.code, result.output]).toEqual(["failed", "invalid_output", undefined]);
    expect(requests.filter(({ round }) => round === 0)).toHaveLength(3);
  });

  test(asks ? "a question is answered, or declined" : "the model is offered no tool for questions", async () => {
    if (!asks) {
      const { requests } = await rig.turn([]);
      return expect(requests[0].tools.join()).not.toMatch(/question|ask_user|user_input/i);
    }
    const question = { text: "Which database?", options: ["SQLite", "Postgres"] };
    for (const answer of ["Postgres", undefined]) {
      rig.answer = answer ? { answer } : "decline";
      const { result, ofType, toolResults } = await rig.turn([{ question }, { text: "Thanks." }]);
      expect(result).toMatchObject({ status: "completed", text: "Thanks." });
      const options = question.options.map((label) => ({ label }));
      expect(ofType("question.asked")).toMatchObject([{ question: { text: question.text, options } }]);
      expect(ofType("question.answered").map((event) => event.answer)).toEqual([answer]);
      expect(toolResults[0].includes("Postgres"), toolResults[0]).toBe(answer !== undefined);
    }
  });

  test("the diff has what a file tool and the shell changed in this turn, and nothing from before", async () => {
    rig.decision = "allow";
    await rig.turn([{ shell: "echo earlier > earlier.txt", escalate: true }]);
    expect(await rig.space.read("earlier.txt")).toBe("earlier\n");
    const write = { path: rig.space.path("new.txt"), content: "fresh\n" };
    const { result } = await rig.turn([{ write }, { shell: "echo two >> notes.txt", escalate: true }], { diff: true });
    expect(result.diff.files).toEqual([
      { path: "new.txt", change: "added" },
      { path: "notes.txt", change: "modified" },
    ]);
    expect(result.diff.patch).toMatch(/^\+fresh$[^]*^ one\n\+two$/m);
  });

  test("a restarted host binds the session's tools again", async () => {
    await rig.turn([multiply(2, 3)]);
    await rig.restart();
    const { toolResults } = await rig.turn([multiply(8, 9)]);
    expect(toolResults[0]).toMatch(/product\W+72/);
    expect(rig.ran).toMatchObject([{ label: "multiply", host: 2 }]);
  });

  test(`a token budget stops the turn after the ${usageAfter} that passes it`, async () => {
    const costly = { ...multiply(3, 4), usage: { inputTokens: 9000, outputTokens: 500 } };
    const last = { text: "Too late.", usage: {}, ...(usageAfter === "call" && { hold: never }) };
    const { result } = await rig.turn([costly, last], { limits: { tokens: 5000 } });
    expect(result).toMatchObject({ status: "failed", error: { code: "budget" }, usage: costly.usage });
    expect((await rig.turn([], { limits: { tokens: 5000 } })).result.status).toBe("completed");
  });

  test("a cost budget needs the agent's own figure, or the caller's prices", async () => {
    const limits = { costUsd: 0.01 };
    if (!reportsCost) await expect(rig.open({ limits })).rejects.toMatchObject({ code: "unsupported" });
    const prices = reportsCost ? {} : { agent: { input: 2, output: 10 } };
    await using session = await rig.open({ limits, prices, tools: [] });
    const { result } = await rig.turn([{ text: "Costly.", usage: { inputTokens: 9000, outputTokens: 1000 } }], {
      session,
    });
    expect(result).toMatchObject({ status: "failed", error: { code: "budget" } });
    if (!reportsCost) expect(result.usage.costUsd).toBeCloseTo(0.028);

    const spent = await rig.turn([], { session });
    expect([spent.result.error?.code, spent.requests]).toEqual(["budget", []]);
  });

  test.each([
    ["to", "partner", "agent"],
    ["from", "agent", "partner"],
  ])("a rate-limited turn fails over %s this agent, with its account, tools and schema", async (_, from, to) => {
    const models = { agent: rig.model, partner: rig.partnerModel };
    const session = from === "agent" ? rig.session : await rig.open({ driver: from, fallback: [to] });
    // An agent that obeyed this wait would outlast the test.
    const limited = { error: 429, retryAfterSeconds: 120 };
    const prompt = `Carry this to the ${to}.`;
    models[from].on(prompt, { text: "Halfway there.", ...multiply(11, 13) }, limited);
    models[to].on(prompt, multiply(5, 7), { output: { product: 35 } });
    rig.ran = [];

    const turn = await session.send(prompt, { output: z.object({ product: z.number() }) });
    expect(await turn.result).toMatchObject({ status: "completed", driver: to, output: { product: 35 } });
    const handoffs = [];
    for await (const event of turn) if (event.type === "session.handoff") handoffs.push(event);
    expect(handoffs).toMatchObject([{ from, to, error: { code: "rate_limited" } }]);
    expect((await models[to].received(prompt)).prompt).toMatch(/Halfway there[^]*multiply[^]*143[^]*Carry this/);
    expect(rig.ran.map(({ input }) => input.a)).toEqual([11, 5]);
    await session.close();
  });
}
