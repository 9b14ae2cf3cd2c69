import type { EventOf, SessionEvent } from "@drover/core";

/** The fields that hold an id, a name, a number or one of a few words. Any other field, a new one too, is content. */
const plainFields = new Set(
  [
    ["id", "turnId", "steerId", "approvalId", "questionId", "messageId", "toolCallId", "parentToolCallId"],
    ["agentSessionId", "resumable", "driver", "from", "to", "access", "origin", "kind", "status", "exitCode"],
    ["change", "delivery", "decision", "expired", "level", "attempt", "maxAttempts", "delayMs"],
  ].flat(),
);

/** What may be logged of a command's arguments when content is left out. */
export function inputFacts(args: object): object {
  return Object.fromEntries(
    Object.entries(args).filter(([key, value]) => plainFields.has(key) && typeof value !== "object"),
  );
}

/** What may be logged of an event when content is left out. An error's message can quote the agent, so it is content. */
export function eventFacts(event: SessionEvent): object {
  const plain = inputFacts({ ...event, turnId: null });
  switch (event.type) {
    case "session.opened":
      return { ...inputFacts(event.settings), model: event.settings.model };
    case "turn.ended": {
      const { status, reason, driver, usage, error } = event.result;
      return { status, reason, driver, usage, errorCode: error?.code };
    }
    case "tool.started":
      return { ...plain, name: toolName(event) };
    case "approval.requested":
      return { approvalId: event.request.id, kind: event.request.kind, toolCallId: event.request.toolCallId };
    case "question.asked":
      return { questionId: event.question.id };
    case "usage":
      return { ...plain, usage: event.usage };
    case "retry":
    case "session.handoff":
      return { ...plain, errorCode: event.error?.code };
    default:
      return plain;
  }
}

/** A tool's name, or else its kind: an ACP call that has no name goes by its title, which can be a whole command. */
export function toolName({ name, title, kind }: EventOf<"tool.started">): string {
  return name === title ? kind : name;
}
