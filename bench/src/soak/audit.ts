import type { Session } from "@drover/backend";

/** What is wrong with the stored log of a session that was sent `sent` turns, one after another. */
export async function auditLog(session: Session, sent: number): Promise<string[]> {
  const lives = new Map<string | undefined, string[]>();
  for await (const { type, turnId } of session.events()) {
    if (type === "turn.queued" || type === "turn.ended") lives.set(turnId, [...(lives.get(turnId) ?? []), type]);
  }
  const faults = [...lives]
    .filter(([, types]) => types.join() !== "turn.queued,turn.ended")
    .map(([id, types]) => `the log of turn ${id} has ${types.join(", ")}`);
  if (lives.size !== sent) faults.push(`${session.id} was sent ${sent} turns, and its log has ${lives.size}`);
  return faults;
}
