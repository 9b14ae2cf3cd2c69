import { deferred, onAbort } from "@drover/core";
import { expect, test } from "vitest";
import { accepted, only, openFake, turnOf } from "./fake.ts";

const [first, second, child] = [turnOf("t1"), turnOf("t2"), turnOf("c1", "child")];
const command = { type: "commandExecution", id: "cmd", command: "sleep 9", status: "inProgress" };
const spawn = { type: "collabAgentToolCall", id: "spawn", tool: "spawnAgent", status: "completed" };
const commandApproval = "item/commandExecution/requestApproval";
const texts = (events) => only(events, "message.completed").map(({ text }) => text);

test("F16: a child thread is labelled, counted and answered, and does not end its parent's turn", async () => {
  const { prompt, received } = await openFake({
    "turn/start": [
      [
        accepted("t1"),
        first.started,
        first.begin({ ...spawn, receiverThreadIds: [] }),
        child.started,
        first.finish({ ...spawn, receiverThreadIds: ["child"] }),
        child.asks(0, commandApproval, { itemId: "x", command: "ls" }),
      ],
    ],
    answer: [[child.says("inner"), child.uses(70, 7), child.ended(), first.says("outer"), first.ended()]],
  });
  const { outcome, events } = await prompt({ approve: async () => "allow" });
  expect(outcome).toEqual({ status: "completed", text: "outer" });
  expect(received).toContainEqual({ id: 0, result: { decision: "accept" } });
  expect(only(events, "message.completed").map((event) => event.parentToolCallId)).toEqual(["spawn", undefined]);
  expect(only(events, "usage")).toEqual([{ type: "usage", usage: { inputTokens: 7 }, parentToolCallId: "spawn" }]);
});

test("F17: what an ended turn or its subagent sends late stays out of the next turn", async () => {
  const spawned = first.finish({ ...spawn, receiverThreadIds: ["child"] });
  const late = [
    first.says("late"),
    first.finish(command),
    first.uses(15, 5),
    child.says("slow"),
    first.ended("failed"),
  ];
  const { prompt, between } = await openFake({
    "turn/start": [
      [accepted("t1"), first.started, spawned, child.started, first.says("one"), first.uses(10, 10), first.ended()],
      [accepted("t2"), second.started, ...late, second.says("two"), second.ended()],
    ],
  });
  await prompt();
  const { outcome, events } = await prompt();
  expect(outcome).toEqual({ status: "completed", text: "two" });
  expect(events.map(({ type }) => type)).toEqual(["text.delta", "message.completed"]);
  expect(texts(between)).toEqual(["slow"]);
  expect(only(between, "usage")).toEqual([{ type: "usage", usage: { inputTokens: 5 } }]);
});

test("F15: a turn of Codex's own is never taken for the answer to a prompt", async () => {
  const [before, after] = [turnOf("before"), turnOf("after")];
  const own = deferred();
  const context = { emit: () => {}, approve: async () => "deny", signal: new AbortController().signal };
  const whole = (turn, text) => [turn.started, turn.says(text), turn.ended()];
  const { prompt } = await openFake(
    { "turn/start": [[...whole(before, "stray"), ...whole(first, "asked"), accepted("t1"), ...whole(after, "own")]] },
    { listener: { agentTurn: (run) => own.resolve(run(context)) } },
  );
  const { outcome, events } = await prompt();
  expect(outcome).toEqual({ status: "completed", text: "asked" });
  expect(texts(events)).toEqual(["asked"]);
  expect(await own.promise).toEqual({ status: "completed", text: "own" });
});

test("F23: a cancel waits for the turn to start, is sent once, and stops only that turn's commands", async () => {
  const terminals = [
    { itemId: "cmd", processId: "1" },
    { itemId: "server", processId: "2" },
  ];
  const { prompt, received } = await openFake({
    "turn/start": [[accepted("t1"), first.asks(5, "unheard/of")]],
    // The command exits only after one more exchange.
    answer: [[first.started, first.begin(command)], [first.finish(command)]],
    "turn/interrupt": [[first.ended("completed")]],
    "thread/backgroundTerminals/list": [[{ result: { data: terminals } }]],
    "thread/backgroundTerminals/terminate": [[{ result: { terminated: true } }, first.asks(6, "unheard/of")]],
  });
  const cancel = new AbortController();
  const turn = prompt({ signal: cancel.signal });
  cancel.abort();
  expect((await turn).outcome).toEqual({ status: "interrupted" });
  expect(received.slice(-6)).toMatchObject([
    { method: "turn/start" },
    { id: 5, error: { code: -32601 } },
    { method: "turn/interrupt", params: { turnId: "t1" } },
    { method: "thread/backgroundTerminals/list" },
    { method: "thread/backgroundTerminals/terminate", params: { processId: "1" } },
    { id: 6 },
  ]);
});

test("F25: requests are answered in any order, declined, or withdrawn, and each only once", async () => {
  const slow = deferred();
  const { prompt, received } = await openFake({
    "turn/start": [
      [
        accepted("t1"),
        first.started,
        first.asks(0, commandApproval, { itemId: "a", command: "slow" }),
        first.asks(1, commandApproval, { itemId: "b", command: "quick" }),
        first.asks(2, commandApproval, { itemId: "c", command: "withdrawn" }),
        first.asks(3, "item/tool/requestUserInput"),
        first.asks(4, "mcpServer/elicitation/request", { serverName: "s", message: "Your name?" }),
        first.asks(5, "item/permissions/requestApproval"),
      ],
    ],
    answer: [
      [],
      [],
      [],
      [first.note("serverRequest/resolved", { requestId: 2 })],
      [],
      [first.says("x"), first.ended()],
    ],
  });
  await prompt({
    async approve(action, withdrawn) {
      if (action.command === "quick") return "allow";
      if (action.command === "slow") return slow.promise.then(() => "deny");
      await new Promise((resolve) => onAbort(withdrawn, resolve));
      slow.resolve();
      return "allow";
    },
  });
  const answers = received.filter((message) => "result" in message).toSorted((a, b) => a.id - b.id);
  expect(answers.map(({ result }) => result)).toEqual([
    { decision: "decline" },
    { decision: "accept" },
    { decision: "decline" },
    { answers: {} },
    { action: "decline" },
    { permissions: {}, scope: "turn" },
  ]);
});

const gaveUp = first.note("error", { willRetry: false, error: { message: "no", codexErrorInfo: "serverOverloaded" } });

test.each([
  ["an unknown status", "protocol", [accepted("t1"), first.started, first.says("x"), first.ended("paused")]],
  ["success after an error", "overloaded", [accepted("t1"), first.started, first.says("x"), gaveUp, first.ended()]],
  ["no answer", "model_error", [accepted("t1"), first.started, first.ended()]],
  ["an end with no start", "protocol", [accepted("t1"), first.ended("failed")]],
  ["a malformed delta", "protocol", [accepted("t1"), first.started, first.note("item/agentMessage/delta")]],
  ["no turn id", "protocol", [{ result: {} }]],
  ["a refusal", "too_large", [{ error: { message: "Input exceeds the maximum length" } }]],
  ["an exit before the answer", "agent_exited", ["exit"]],
  ["an exit in the turn", "agent_exited", [accepted("t1"), first.started, first.says("x"), "exit"]],
])("F12, F20: %s fails the turn with %s", async (_, code, reply) => {
  const { prompt } = await openFake({ "turn/start": [reply] });
  expect((await prompt()).outcome).toMatchObject({ status: "failed", error: { code } });
});

test("a spent limit says when it resets, and unknown items are passed over", async () => {
  const rateLimits = {
    primary: { usedPercent: 100, resetsAt: 1_900_000_000 },
    secondary: { usedPercent: 5, resetsAt: 2e9 },
  };
  const error = { message: "limit", codexErrorInfo: "usageLimitExceeded" };
  const { prompt } = await openFake({
    "turn/start": [
      [
        accepted("t1"),
        first.started,
        first.finish({ type: "hologram", id: "h" }),
        { method: "account/rateLimits/updated", params: { rateLimits } },
        first.note("turn/completed", { turn: { id: "t1", status: "failed", error } }),
      ],
    ],
  });
  expect((await prompt()).outcome.error).toMatchObject({ code: "rate_limited", retryAt: "2030-03-17T17:46:40.000Z" });
});
