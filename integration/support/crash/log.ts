import { eventOrderFaults } from "@drover/testing";
import { expect } from "vitest";

/** The items of an async iterable. */
export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

/** The events of one type. */
export const ofType = (log, type) => log.filter((event) => event.type === type);

/** `seq` has no hole, and each event that a host had shown is stored unchanged. */
export function expectKept(log, shown) {
  expect(log.filter(({ seq }, index) => seq !== index + 1)).toEqual([]);
  expect(shown.map(({ seq }) => log[seq - 1])).toEqual(shown);
}

/** What a log leaves unfinished. */
export function unfinished(log) {
  const open = (start, end, idOf) => {
    const ended = new Set(ofType(log, end).map(idOf));
    return [...new Set(ofType(log, start).map(idOf))].filter((id) => !ended.has(id));
  };
  const running = open("turn.started", "turn.ended", (event) => event.turnId);
  const inTurn = (event) => `${event.turnId} ${event.toolCallId ?? event.messageId}`;
  const ofRunning = (ids) => ids.filter((id) => running.some((turnId) => id.startsWith(turnId + " ")));
  return {
    running,
    queued: open("turn.queued", "turn.ended", (event) => event.turnId).filter((id) => !running.includes(id)),
    messages: ofRunning(open("text.delta", "message.completed", inTurn)),
    tools: open("tool.started", "tool.completed", inTurn),
    approvals: open("approval.requested", "approval.resolved", (event) => event.approvalId ?? event.request.id),
    steers: open("steer.requested", "steer.resolved", (event) => event.steerId),
  };
}

/** Each turn, tool call, approval and steer began once and ended once. */
export function expectSettled(log) {
  const ids = (type, idOf) => ofType(log, type).map(idOf).sort();
  for (const [start, end, idOf] of [
    ["turn.queued", "turn.ended", (event) => event.turnId],
    ["approval.requested", "approval.resolved", (event) => event.approvalId ?? event.request.id],
    ["steer.requested", "steer.resolved", (event) => event.steerId],
  ]) {
    expect(ids(end, idOf), end).toEqual([...new Set(ids(start, idOf))]);
    expect(ids(start, idOf), start).toEqual(ids(end, idOf));
  }
  // An approval outlives the turn that a crash cut off.
  const ordered = log.filter(({ type }) => !type.startsWith("approval."));
  for (const { turnId } of ofType(log, "turn.queued")) {
    const events = ordered.filter((event) => event.turnId === turnId);
    expect(eventOrderFaults(events), turnId).toEqual([]);
    expect(ofType(events, "turn.started").length, `starts of ${turnId}`).toBeLessThanOrEqual(1);
  }
}

/** What was `unfinished` when a host died has ended as lost, and no turn that was waiting has run. */
export function expectLost(log, { running, queued }) {
  const resultOf = (id) => ofType(log, "turn.ended").find(({ turnId }) => turnId === id)?.result;
  for (const id of running) expect(resultOf(id), id).toMatchObject({ status: "interrupted", reason: "host_lost" });
  for (const id of queued) expect(resultOf(id), id).toMatchObject({ status: "interrupted" });
  expect(ofType(log, "turn.started").filter(({ turnId }) => queued.includes(turnId))).toEqual([]);
}
