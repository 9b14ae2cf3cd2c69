import { DroverError } from "@drover/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { reduce } from "../src/machine/reduce.ts";
import { unborn } from "../src/machine/state.ts";
import { transition } from "../src/machine/transition.ts";

const settings = { driver: "d", cwd: "/w", access: "read-only", limits: {}, extraDirs: [] };
const small = fc.nat(3);

// Each move aims at the running turn, or at one that is over or still waiting.
const move = fc.record({
  kind: fc.constantFrom(
    ..."send send own text tool done ask decide cancel interrupt finish finish fail close steer steered crash handoff".split(
      " ",
    ),
  ),
  target: fc.option(small, { freq: 2 }),
  key: small,
});

function play(moves) {
  let machine = { session: unborn("s", settings) };
  const [events, effects, turns] = [[], [], []];
  const feed = (stimulus) => {
    try {
      const step = transition(deepFreeze(machine), stimulus, "2027-01-01T00:00:00.000Z");
      machine = { session: step.session, stopping: step.stopping, closing: step.closing };
      events.push(...step.events);
      effects.push(...step.effects);
    } catch (error) {
      if (!(error instanceof DroverError)) throw error;
    }
  };

  feed({ type: "open", settings });
  for (const [index, { kind, target, key }] of moves.entries()) {
    const turnId = (target === null ? machine.session.turn?.id : turns.at(-target)) ?? "none";
    const approvalId = machine.session.approvals[key]?.request.id ?? "none";
    if (kind === "send" || kind === "own") turns.push(`t${index}`);
    if (kind === "crash") machine = { session: machine.session };
    feed(
      {
        send: { type: "send", turnId: `t${index}`, input: [{ type: "text", text: "hi" }], options: {} },
        own: { type: "agent-turn", turnId: `t${index}` },
        text: { type: "report", turnId, event: { type: "text.delta", messageId: `m${key}`, text: "x" } },
        tool: {
          type: "report",
          turnId,
          event: { type: "tool.started", toolCallId: `c${index}`, name: "n", kind: "other" },
        },
        done: {
          type: "report",
          turnId,
          event: { type: "tool.completed", toolCallId: `c${index - key}`, status: "completed" },
        },
        ask: {
          type: "ask",
          turnId,
          inquiry: key
            ? { request: { id: `a${index}`, kind: "other", title: "t", input: {} } }
            : { question: { id: `a${index}`, text: "?" } },
        },
        decide: {
          type: "decide",
          turnId: `d${index}`,
          approvalId,
          of: key ? "approval" : "question",
          verdict: target ? "allow" : "deny",
        },
        cancel: { type: "stop", turnId, cause: { status: "interrupted", reason: "cancelled" } },
        interrupt: { type: "interrupt" },
        steer: { type: "steer", steerId: `s${index}`, input: [] },
        steered: {
          type: "steered",
          steerId: machine.session.steers[0]?.id,
          outcome: key ? "rejected" : "injected",
          input: [],
        },
        crash: { type: "recover" },
        handoff: { type: "handoff", to: `d${key}` },
        finish: { type: "finished", turnId, outcome: { status: "completed", text: "ok" } },
        fail: { type: "finished", turnId, outcome: { status: "failed", error: { code: "auth", message: "no" } } },
        close: key === 0 ? { type: "close", by: "session" } : { type: "interrupt" },
      }[kind],
    );
  }
  feed({ type: "close", by: "session" });
  feed({ type: "finished", turnId: machine.session.turn?.id ?? "none", outcome: { status: "interrupted" } });
  feed({ type: "released" });
  return { state: machine.session, events, effects };
}

function deepFreeze(value) {
  if (typeof value === "object" && value !== null && !Object.isFrozen(value))
    Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

const forAnyHistory = (check) =>
  fc.assert(
    fc.property(fc.array(move, { maxLength: 60, size: "max" }), (moves) => check(play(moves))),
    { seed: 20270102, numRuns: 300 },
  );
const pick = (items, type, field) =>
  items
    .filter((item) => item.type === type)
    .map(field)
    .sort();

test("the stored events alone give the live state, and seq has no holes", () => {
  forAnyHistory(({ state, events }) => {
    const json = (value) => JSON.parse(JSON.stringify(value));
    expect(json(json(events).reduce(reduce, unborn("s", settings)))).toEqual(json(state));
    expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
    expect(state).toMatchObject({ phase: "closed", queue: [], approvals: [] });
  });
});

test("every turn, tool, steer and approval ends exactly once", () => {
  forAnyHistory(({ events, effects }) => {
    const inTurns = events.filter(({ turnId }) => turnId);
    expect(pick(events, "turn.ended", (e) => e.turnId)).toEqual(pick(events, "turn.queued", (e) => e.turnId));
    expect(pick(events, "steer.resolved", (e) => e.steerId)).toEqual(pick(events, "steer.requested", (e) => e.steerId));
    expect(pick(effects, "settle", (e) => e.result.turnId)).toEqual(pick(events, "turn.queued", (e) => e.turnId));
    expect(pick(inTurns, "tool.completed", (e) => e.toolCallId)).toEqual(
      pick(inTurns, "tool.started", (e) => e.toolCallId),
    );
    expect(pick(events, "approval.resolved", (e) => e.approvalId)).toEqual(
      pick(events, "approval.requested", (e) => e.request.id),
    );
  });
});

test("turns never overlap, and nothing is credited to a turn that is not running", () => {
  forAnyHistory(({ events }) => {
    let running;
    for (const { type, turnId } of events) {
      if (type === "turn.started") expect(running).toBeUndefined();
      if (type === "turn.started") running = turnId;
      else if (type === "turn.ended" && turnId === running) running = undefined;
      else if (turnId && !type.startsWith("turn.")) expect(turnId).toBe(running);
    }
  });
});

test("F23: a turn that we stopped is never completed, and is aborted once", () => {
  forAnyHistory(({ effects }) => {
    const aborted = pick(effects, "abort", (e) => e.turnId);
    expect(new Set(aborted).size).toBe(aborted.length);
    const results = effects.filter(({ result }) => aborted.includes(result?.turnId));
    expect(results.map(({ result }) => result.status)).toEqual(aborted.map(() => "interrupted"));
  });
});
