import type { ApprovalRequest, SessionEvent, TurnResult } from "@drover/core";
import { dotted, usageText } from "./labels.tsx";

/** A line about the session, as opposed to something said in it. */
export interface Note {
  readonly type: "note";
  readonly level: "info" | "warning" | "error";
  readonly text: string;
}

const note = (text: string, level: Note["level"] = "info"): Note => ({ type: "note", level, text });

const decisions = { allow: "Approved", deny: "Denied", withdrawn: "Withdrawn" };
const marks = { pending: "○", in_progress: "◐", completed: "●" };
const deliveries = {
  injected: "The agent got the steer.",
  queued: "The steer became a turn of its own.",
  unknown: "The steer may not have arrived.",
};
const reasons = {
  cancelled: "cancelled",
  preceding_turn: "the turn before it was stopped",
  closed: "the session was closed",
  host_lost: "the server stopped",
};

/** The line that an event earns, if any. `open` are the approvals that were waiting before it. */
export function noteOf(event: SessionEvent, open: readonly ApprovalRequest[]): Note | undefined {
  switch (event.type) {
    case "turn.ended":
      return ending(event.result);
    case "steer.resolved":
      return note(deliveries[event.delivery], event.delivery === "unknown" ? "warning" : "info");
    case "approval.resolved": {
      if (event.repeated) return undefined;
      const title = open.find(({ id }) => id === event.approvalId)?.title;
      return note(dotted(event.expired ? "Expired" : decisions[event.decision], title));
    }
    case "question.asked":
      return note(`Asked: ${event.question.text}`);
    case "question.answered":
      return note(event.answer === undefined ? "Not answered." : `Answered: ${[event.answer].flat().join(", ")}`);
    case "plan.updated":
      return note(event.steps.map(({ status, text }) => `${marks[status]} ${text}`).join("\n"));
    case "retry":
      return note(`Retrying: ${event.error.message}`, "warning");
    case "notice":
      return note(event.message, event.level);
    case "session.handoff":
      return note(dotted(`Handed from ${event.from} to ${event.to}`, event.error?.message));
    case "gap":
      return note(`Events ${event.from} to ${event.seq} are no longer stored.`);
    default:
      return undefined;
  }
}

function ending({ status, error, reason, usage }: TurnResult): Note {
  if (error) return note(`Failed (${error.code}): ${error.message}`, "error");
  if (status === "interrupted") return note(dotted("Interrupted", reason && reasons[reason]), "warning");
  return note(dotted("Completed", usageText(usage)));
}
