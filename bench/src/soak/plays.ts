import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Session, Turn } from "@drover/backend";

/** Gives the next number from 0 up to 1. */
export type Random = () => number;

/** Runs one turn on `agent.sh`, and throws unless it ends as it should. The token is also the turn's id. */
type Play = (session: Session, token: string, random: Random) => Promise<void>;

/** What a session can do next, each with its share of the turns in percent. */
export const plays: readonly { name: string; share: number; play: Play }[] = [
  { name: "answered", share: 35, play: answer },
  { name: "approved or denied", share: 20, play: decide },
  { name: "steered", share: 17, play: steer },
  { name: "cancelled", share: 15, play: cancel },
  { name: "cancelled in a race with the answer", share: 10, play: race },
  { name: "crashed", share: 3, play: crash },
];

/** A sequence that depends only on the seed. */
export function seeded(seed: string): Random {
  let drawn = 0;
  return () => createHash("sha256").update(`${seed}/${drawn++}`).digest().readUInt32BE() / 2 ** 32;
}

/** Picks a play, by its share. */
export function pick(random: Random): (typeof plays)[number] {
  let left = random() * 100;
  return plays.find(({ share }) => (left -= share) < 0)!;
}

async function answer(session: Session, id: string): Promise<void> {
  await completes(await session.send(`say ${id}`, { id }), id);
}

async function decide(session: Session, id: string, random: Random): Promise<void> {
  const turn = await session.send(`ask ${id}`, { id });
  await reaches(turn, "approval.requested");
  await sleep(random() * 2000);
  const decision = random() < 0.5 ? "allow" : "deny";
  const [request] = await session.approvals();
  assert.ok(request, "no approval is waiting");
  await session.decide(request.id, decision);
  await completes(turn, `${decision} ${id}`);
}

async function steer(session: Session, id: string, random: Random): Promise<void> {
  const turn = await session.send(`hold ${id}`, { id });
  await reaches(turn, "message.completed");
  await sleep(random() * 2000);
  assert.equal((await session.steer(`say steered-${id}`)).delivery, "injected");
  await completes(turn, `steered-${id}`);
}

async function cancel(session: Session, id: string, random: Random): Promise<void> {
  const turn = await session.send(`${random() < 0.5 ? "hold" : "ask"} ${id}`, { id });
  // Often so soon that the agent has not begun, or is still being resumed.
  await sleep(random() ** 6 * 2000);
  await (random() < 0.5 ? turn.cancel() : session.interrupt());
  const { status, reason } = await turn.result;
  assert.deepEqual({ status, reason }, { status: "interrupted", reason: "cancelled" });
}

async function race(session: Session, id: string, random: Random): Promise<void> {
  const turn = await session.send(`say ${id}`, { id });
  await sleep(random() * 5);
  await turn.cancel();
  if ((await turn.result).reason !== "cancelled") await completes(turn, id);
}

async function crash(session: Session, id: string): Promise<void> {
  const { status, error } = await (await session.send(`crash ${id}`, { id })).result;
  assert.deepEqual({ status, code: error?.code }, { status: "failed", code: "agent_exited" });
}

async function completes(turn: Turn, expected: string): Promise<void> {
  const { status, text, error } = await turn.result;
  assert.deepEqual({ status, text, error }, { status: "completed", text: expected, error: undefined });
}

async function reaches(turn: Turn, type: string): Promise<void> {
  for await (const event of turn) if (event.type === type) return;
  assert.fail(`the turn ended before ${type}: ${JSON.stringify(await turn.result)}`);
}
