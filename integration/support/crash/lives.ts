import { spawn } from "node:child_process";
import { once } from "node:events";
import { open, readFile } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { expect } from "vitest";

const aimAt = (marks, lastHit, delayMs) =>
  fc.record({ at: fc.constantFrom(...marks), nth: fc.integer({ min: 1, max: lastHit }), delayMs });
const upTo = (ms) => fc.integer({ min: 1, max: ms * 10 }).map((tenths) => tenths / 10);
const nowOrSoon = fc.oneof(fc.constant(0), upTo(5));

const opening = fc.oneof(aimAt(["starting"], 1, upTo(60)), aimAt(["claimed", "write", "wrote"], 1, nowOrSoon));
const working = fc.oneof(
  aimAt(["write", "wrote"], 25, nowOrSoon),
  aimAt(["big write"], 1, upTo(4)),
  aimAt(["text.delta"], 5, nowOrSoon),
  aimAt(["tool.started", "approval.requested", "approval.resolved", "steer.requested"], 2, nowOrSoon),
  aimAt(["sending", "turn.started", "turn.ended"], 4, nowOrSoon),
  aimAt(["opened"], 1, upTo(150)),
);

/** For each session, how each of its hosts dies. The first dies while opening, since only it creates the session. */
export function planLives({ seed, sessions, lives }) {
  const life = (aim) => fc.record({ aim, stubborn: fc.integer({ min: 0, max: 15 }).map((roll) => roll === 0) });
  const later = life(fc.oneof({ arbitrary: opening, weight: 1 }, { arbitrary: working, weight: 3 }));
  const plan = fc.tuple(life(opening), ...Array.from({ length: lives - 1 }, () => later));
  return fc.sample(plan, { seed, numRuns: sessions, unbiased: true });
}

/** Runs `victim.mjs` until it is killed, and gives its trace. */
export async function live(spec) {
  // A file, since a full pipe would slow the host down, and a slow test would change where it dies.
  const path = join(spec.cwd, "trace");
  const file = await open(path, "w");
  const child = spawn(process.execPath, [join(import.meta.dirname, "victim.mjs"), JSON.stringify(spec)], {
    env: { PATH: process.env.PATH },
    stdio: ["ignore", file.fd, "pipe"],
    timeout: 30_000,
  });
  const [stderr, [, signal]] = await Promise.all([text(child.stderr), once(child, "exit"), file.close()]);
  const lines = (await readFile(path, "utf8")).split("\n").slice(0, -1);
  const trace = lines.map((line) => JSON.parse(line));
  const last = trace.slice(-8).map(({ mark }) => mark);
  expect({ signal, stderr }, `after ${last.join(", ")}`).toEqual({ signal: "SIGKILL", stderr: "" });
  return trace;
}

/** Where a host died, judged by its trace and by what was `unfinished` before and after its life, not by its aim. */
export function phasesOf(trace, before, after) {
  const has = (mark) => trace.some((line) => line.mark === mark);
  const lastWrite = trace.findLast(({ mark }) => /write|wrote/.test(mark))?.mark;
  const opened = has("opened");
  const inherited = before.running.length + before.queued.length > 0;
  const phases = {
    opening: !opened,
    recovering: inherited && has("claimed") && !has("turn.ended"),
    "between writes": lastWrite === "wrote",
    "at a write": lastWrite === "write",
    // The kill is set off as this write begins, and comes from outside.
    "inside a write": lastWrite === "big write",
    "mid-stream": opened && after.messages.length > 0,
    "mid-tool": opened && after.tools.length > 0,
    "turns queued": opened && after.running.length > 0 && after.queued.length > 0,
    "approval waiting": opened && after.approvals.length > 0,
    "steer in flight": opened && after.steers.length > 0,
  };
  return Object.entries(phases);
}
