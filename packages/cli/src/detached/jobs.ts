import type { Host, Session } from "@drover/backend";
import { type ApprovalRequest, type Decision, type Delivery, DroverError } from "@drover/core";
import type { OpenFlags } from "../flags.ts";
import { openSession } from "../open-session.ts";

/** A request that may start a turn, which has to outlive the command that made it. */
export type Job = { readonly flags: OpenFlags } & Readonly<
  | { type: "run"; agent: string; prompt: string }
  | { type: "steer"; sessionId: string; text: string }
  | { type: "decide"; sessionId: string; approval?: string; decision: Decision }
>;

/** What became of a job, as `--json` prints it. */
export interface Receipt {
  readonly sessionId: string;
  /** The turn that starts or goes on. */
  readonly turnId?: string;
  readonly delivery?: Delivery;
  readonly approvalId?: string;
  readonly decision?: Decision;
}

/** Does a job, up to where it is stored. `abandoned` aborts if the command has left. */
export async function doJob(
  host: Host,
  job: Job,
  abandoned: AbortSignal,
): Promise<{ session: Session; receipt: Receipt }> {
  if (job.type === "run") {
    const { session, limits } = await openSession(host, job.agent, job.flags, abandoned);
    const turn = await session.send(job.prompt, { limits });
    return { session, receipt: { sessionId: session.id, turnId: turn.id } };
  }

  const { sessionId } = job;
  const session = await host.session(sessionId);
  if (job.type === "steer") {
    const { delivery, turn } = await session.steer(job.text);
    return { session, receipt: { sessionId, turnId: turn?.id, delivery } };
  }
  const { id: approvalId } = pickApproval(await session.approvals(), job.approval);
  const turn = await session.decide(approvalId, job.decision);
  return { session, receipt: { sessionId, turnId: turn?.id, approvalId, decision: job.decision } };
}

/** The one request whose id starts with `prefix`. It never guesses between two. */
export function pickApproval(waiting: readonly ApprovalRequest[], prefix = ""): ApprovalRequest {
  const matches = waiting.filter(({ id }) => id.startsWith(prefix));
  if (matches.length === 1) return matches[0]!;
  if (waiting.length === 0) throw new DroverError("invalid_options", "No approval is waiting in this session.");
  const problem =
    matches.length === 0 ? `No waiting approval starts with "${prefix}"` : "Several approvals are waiting";
  const choices = waiting.map(({ id, title }) => `\n  ${id}  ${title.replace(/\s/g, " ")}`).join("");
  throw new DroverError("invalid_options", `${problem}. Name one of these:${choices}`);
}
