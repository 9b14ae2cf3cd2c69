import type { Session, Turn } from "@drover/backend";
import { deferred, DroverError, onAbort, type Part, type TurnResult } from "@drover/core";
import { isCancelledByUser } from "./failures.ts";

/** How an activity follows the log. */
export interface Watch {
  readonly signal: AbortSignal;
  readonly reached: (turnId: string, seq: number) => void;
}

/** A turn's stored end. */
export interface Ending {
  readonly result: TurnResult;
  readonly seq: number;
  readonly at: string;
  /** The ids of the approvals and questions that outlived it. */
  readonly open: ReadonlySet<string>;
  /** The steers that may have reached it. */
  readonly steers: readonly Part[];
}

/** Waits for a turn's end. If the activity is aborted first, this throws, and only a user's cancel stops the turn. */
export async function followTurn(turn: Turn, watch: Watch): Promise<Ending> {
  const aborted = deferred<undefined>();
  const unlisten = onAbort(watch.signal, () => aborted.resolve(undefined));
  const ending = await Promise.race([readTurn(turn, watch), aborted.promise]).finally(unlisten);
  if (ending) return ending;
  if (isCancelledByUser()) await turn.cancel();
  throw watch.signal.reason;
}

/**
 * Waits until all that a cut-off turn had asked is settled, and gives the last turn that a decision started. Undefined
 * if there is none, because nothing was open or it all expired.
 */
export async function awaitDecisions(
  session: Session,
  ending: Ending,
  { signal, reached }: Watch,
): Promise<Turn | "withdrawn" | undefined> {
  const { turnId } = ending.result;
  const open = new Set(ending.open);
  if (open.size === 0) return undefined;
  let turnsDue = 0;
  let next: string | undefined;
  for await (const event of session.events({ after: ending.seq, follow: true, signal })) {
    reached(turnId, event.seq);
    if (event.type === "approval.resolved" && open.delete(event.approvalId)) {
      if (event.decision === "withdrawn") return "withdrawn";
      if (!event.expired) turnsDue++;
    } else if (event.type === "question.answered" && open.delete(event.questionId)) {
      if (!event.expired) turnsDue++;
    } else if (event.type === "turn.queued" && event.options.continues?.turnId === turnId) {
      turnsDue--;
      next = event.turnId;
    }
    if (open.size > 0) continue;
    if (turnsDue === 0) return next === undefined ? undefined : session.turn(next);
    // A decision's turn is stored with it. A question that was withdrawn looks declined, but has none.
    if (event.seq >= (await session.info()).lastSeq) return "withdrawn";
  }
  throw new DroverError("session_busy", `Session "${session.id}" was closed while it waited for a decision.`);
}

/** Goes by the log alone: a host that has lost its store gives a result that the next owner will not see. */
async function readTurn(turn: Turn, { reached }: Watch): Promise<Ending> {
  const open = new Set<string>();
  const steers: Part[] = [];
  for await (const event of turn) {
    if (event.type === "steer.requested") steers.push({ type: "text", text: "\n\nThe user added: " }, ...event.input);
    reached(turn.id, event.seq);
    if (event.type === "approval.requested") open.add(event.request.id);
    if (event.type === "approval.resolved") open.delete(event.approvalId);
    if (event.type === "question.asked") open.add(event.question.id);
    if (event.type === "question.answered") open.delete(event.questionId);
    if (event.type === "turn.ended") return { result: event.result, seq: event.seq, at: event.at, open, steers };
  }
  // This throws if retention has dropped the end, which no retry would bring back.
  await turn.result;
  throw new DroverError("store", `The end of the turn "${turn.id}" is not stored yet.`);
}
