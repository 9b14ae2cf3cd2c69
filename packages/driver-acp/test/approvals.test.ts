import { deferred } from "@drover/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { toAction } from "../src/actions.ts";
import { endTurn, never, only, openFake, play } from "./fake.ts";

const offer = (...kinds) => kinds.map((kind, n) => ({ optionId: `id${n}`, name: "Allow", kind }));
const ask = (agent, toolCallId, options = offer("allow_once", "reject_once")) =>
  agent.ask("session/request_permission", {
    sessionId: "s",
    toolCall: { toolCallId, title: toolCallId, kind: "execute" },
    options,
  });

test("F27: an option is chosen by its kind, and a grant is never wider than one action", async () => {
  const { agent } = await openFake({}, { listener: { approve: async ({ title }) => title } });
  const kinds = fc.array(fc.constantFrom("allow_once", "allow_always", "reject_once", "reject_always", "new_kind"), {
    maxLength: 5,
  });
  const property = fc.asyncProperty(kinds, fc.constantFrom("allow", "deny"), async (offered, decision) => {
    const { outcome } = await ask(agent, decision, offer(...offered));
    const isGranted = decision === "allow" && offered.filter((kind) => kind === "allow_once").length === 1;
    const expected = isGranted ? "allow_once" : ["reject_once", "reject_always"].find((kind) => offered.includes(kind));
    expect(outcome).toEqual(
      expected ? { outcome: "selected", optionId: `id${offered.indexOf(expected)}` } : { outcome: "cancelled" },
    );
  });
  await fc.assert(property, { seed: 1 });
});

test("F27: a preset names the plain grant among several, and a handler that throws denies", async () => {
  const approve = ({ title }) => (title === "fine" ? Promise.resolve("allow") : Promise.reject(new Error("broken")));
  const { agent } = await openFake({}, { quirks: { plainAllowIds: ["id1"] }, listener: { approve } });
  expect((await ask(agent, "fine", offer("allow_once", "allow_once"))).outcome.optionId).toBe("id1");
  expect((await ask(agent, "broken")).outcome.optionId).toBe("id1");
  expect(await agent.ask("session/request_permission", { sessionId: "s" })).toMatchObject({ code: -32602 });
});

test.each(["end_turn", "cancelled"])("a turn that stops with %s after a denial is completed", async (stopReason) => {
  const { outcome, events } = await play(async (agent) => (await ask(agent, "rm"), { stopReason }));
  expect(outcome).toEqual({ status: "completed", text: "" });
  expect(only(events, "tool.completed")).toMatchObject([
    { toolCallId: expect.stringMatching(/:rm$/), status: "denied" },
  ]);
});

test("F25: two requests are answered in reverse, and one that the agent takes back is withdrawn", async () => {
  const first = deferred();
  let withdrawn;
  const approve = ({ title }, signal) =>
    title === "a" ? first.promise : title === "b" ? Promise.resolve("deny") : ((withdrawn = signal), never());
  const script = async (agent) => {
    const [a, b, c] = [ask(agent, "a"), ask(agent, "b"), ask(agent, "c")];
    await b;
    first.resolve("allow");
    await a;
    agent.send({ method: "$/cancel_request", params: { requestId: 2 } });
    await c;
    return endTurn;
  };
  const { agent } = await play(script, { approve });
  const answers = agent.frames.filter(({ result }) => result).map(({ id, result }) => [id, result.outcome.optionId]);
  expect(answers).toEqual([
    [1, "id1"],
    [0, "id0"],
    [2, undefined],
  ]);
  expect(withdrawn.aborted).toBe(true);
});

test("F23, F25: a cancel answers open and later requests, after it has told the agent", async () => {
  const stop = new AbortController();
  let asked = 0;
  const approve = async () => (asked++, stop.abort(), "allow");
  const script = async (agent) => (await ask(agent, "a"), await ask(agent, "b"), { stopReason: "cancelled" });
  const { agent, outcome } = await play(script, { approve, signal: stop.signal });
  expect([outcome.status, asked]).toEqual(["interrupted", 1]);
  expect(agent.frames.slice(3).map(({ method, result }) => method ?? result.outcome.outcome)).toEqual([
    "session/cancel",
    "cancelled",
    "cancelled",
  ]);
});

test("F25: a crash withdraws an open request", async () => {
  let withdrawn;
  const approve = (_, signal) => ((withdrawn = signal), never());
  const { outcome } = await play((agent) => (void ask(agent, "a"), agent.hangUp(), never()), { approve });
  expect([outcome.error.code, withdrawn.aborted]).toEqual(["agent_exited", true]);
});

const locations = [{ path: "/repo/a" }];
test.each([
  [{ locations, content: [{ type: "diff", path: "/b" }], rawInput: { file_path: "a" } }, ["/repo/a", "/b"]],
  [{ locations, rawInput: { patchText: "*** Update File: a\n*** Move to: /out/b\n" } }, ["/repo/a", "/out/b"]],
  [{ locations, rawInput: { changes: { "/repo/a": { move_path: "/out/b" } } } }, ["/repo/a", "/out/b"]],
  [{ locations, rawInput: { destination: "link/../b" } }, undefined],
  [{ locations, rawInput: { path: "~/b" } }, undefined],
  [{ locations, kind: "move" }, undefined],
  [{ locations: [...locations, { path: "b" }] }, undefined],
  [{ locations: [...locations, null] }, undefined],
  [{ rawInput: { path: "/repo/a" } }, undefined],
  [{ locations, kind: "execute" }, undefined],
])("the paths of an edit are complete or absent: %j", (toolCall, paths) => {
  expect(toAction({ kind: "edit", ...toolCall }, "t", "/repo", {}).paths).toEqual(paths);
});
