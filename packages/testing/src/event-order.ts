import assert from "node:assert/strict";
import type { EventBody } from "@drover/core";

/**
 * Throws unless the events of one finished turn keep the contract's order. It takes a driver's events or a session's.
 * See `eventOrderFaults`.
 */
export function assertEventOrder(events: Iterable<EventBody>, outcome?: { readonly status: string }): void {
  const faults = eventOrderFaults(events, outcome);
  assert.ok(faults.length === 0, `The events are out of order:\n- ${faults.join("\n- ")}`);
}

/**
 * What is wrong with the order of one finished turn's events, one sentence for each fault.
 *
 * @param outcome - Only a turn that did not complete may leave a message unfinished. Default: the result in its
 * `turn.ended` event, or else `completed`.
 */
export function eventOrderFaults(events: Iterable<EventBody>, outcome?: { readonly status: string }): string[] {
  const faults: string[] = [];
  const messages = spans("message", faults);
  const tools = spans("tool call", faults);
  const approvals = spans("approval", faults);
  const texts = new Map<string, string>();
  const reasoning = new Set<string>();
  let ended: { readonly status: string } | undefined;

  for (const event of events) {
    if (ended) faults.push(`${event.type} came after turn.ended`);
    switch (event.type) {
      case "text.delta":
        if (!texts.has(event.messageId)) messages.open(event.messageId);
        messages.use(event.messageId, event.type);
        texts.set(event.messageId, (texts.get(event.messageId) ?? "") + event.text);
        break;
      case "reasoning.delta":
        reasoning.add(event.messageId);
        break;
      case "message.completed":
        if (!texts.has(event.messageId)) messages.open(event.messageId);
        if ((texts.get(event.messageId) ?? "") !== event.text) {
          faults.push(`message ${event.messageId} differs from its joined deltas`);
        }
        messages.close(event.messageId, event.type);
        break;
      case "message.discarded":
        if (!reasoning.has(event.messageId)) messages.close(event.messageId, event.type);
        break;
      case "tool.started":
        tools.open(event.toolCallId);
        break;
      case "tool.input.delta":
      case "tool.updated":
      case "tool.output.delta":
        tools.use(event.toolCallId, event.type);
        break;
      case "tool.completed":
        tools.close(event.toolCallId, event.type);
        break;
      case "approval.requested":
        approvals.open(event.request.id);
        break;
      case "approval.resolved":
        approvals.close(event.approvalId, event.type);
        break;
      case "turn.ended":
        ended = event.result;
        break;
    }
  }

  for (const id of reasoning) if (texts.has(id)) faults.push(`message ${id} is both text and reasoning`);
  if (((outcome ?? ended)?.status ?? "completed") === "completed") messages.finish();
  tools.finish();
  approvals.finish();
  return faults;
}

interface Spans {
  open(id: string): void;
  use(id: string, type: string): void;
  close(id: string, type: string): void;
  finish(): void;
}

/** Follows things that open once, are used while open, and close once. */
function spans(noun: string, faults: string[]): Spans {
  const isOpen = new Map<string, boolean>();
  const use = (id: string, type: string): void => {
    if (!isOpen.get(id))
      faults.push(`${type} came ${isOpen.has(id) ? "after the end" : "before the start"} of ${noun} ${id}`);
  };
  return {
    use,
    open(id) {
      if (isOpen.has(id)) faults.push(`${noun} ${id} started twice`);
      isOpen.set(id, true);
    },
    close(id, type) {
      use(id, type);
      isOpen.set(id, false);
    },
    finish() {
      for (const [id, open] of isOpen) if (open) faults.push(`${noun} ${id} was never closed`);
    },
  };
}
