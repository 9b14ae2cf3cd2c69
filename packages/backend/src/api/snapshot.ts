import { agentSettingsSchema, DroverError, parseOptions, type SessionEvent, toFailure } from "@drover/core";
import { z } from "zod";
import { reduce } from "../machine/reduce.ts";
import { describe, type SessionState, unborn } from "../machine/state.ts";
import type { HostParts } from "./host-parts.ts";
import { idSchema } from "./open-options.ts";

/** A session as plain JSON, for `host.restore`. It holds neither the workspace nor the agent's own record. */
export interface Snapshot {
  readonly format: 1;
  /** The host's own. */
  readonly state: unknown;
  readonly events: readonly SessionEvent[];
}

const named = z.looseObject({ id: z.string() });
const list = z.array(named);
const options = z.looseObject({});
const snapshotSchema = z.object({
  format: z.literal(1, "this version of Drover reads format 1"),
  state: z.looseObject({
    id: idSchema,
    seq: z.int().positive(),
    phase: z.enum(["idle", "running", "closed"]),
    settings: z.looseObject({
      driver: z.string(),
      cwd: z.string(),
      extraDirs: z.array(z.string()),
      access: agentSettingsSchema.shape.access.unwrap(),
    }),
    turn: named.extend({ options, said: z.array(z.unknown()), tools: list, denied: list }).optional(),
    queue: z.array(named.extend({ options })),
    approvals: z.array(z.looseObject({ request: named, askedAt: z.string() })),
    steers: list,
  }),
  events: z.array(z.looseObject({ seq: z.int(), at: z.string(), sessionId: z.string(), type: z.string() })),
});

const eventsPerAppend = 256;

/** The session as of now. */
export async function takeSnapshot({ reader }: HostParts, sessionId: string): Promise<Snapshot> {
  const state = await reader.current(sessionId);
  let events: SessionEvent[] = [];
  for await (const event of reader.events(sessionId, {})) {
    if (event.seq > state.seq) break;
    if (event.type === "gap") events = [];
    else events.push(event);
  }
  return { format: 1, state: JSON.parse(JSON.stringify(state)), events };
}

/** Writes a snapshot into the store, and gives its session's id. It never overwrites a session. */
export async function restoreSnapshot({ store, ownership }: HostParts, snapshot: Snapshot): Promise<string> {
  parseOptions(snapshotSchema, snapshot, "restore()");
  const state = snapshot.state as SessionState;
  const { id, seq, updatedAt: at, settings } = state;
  // Where retention has left no event, the gap itself is stored.
  const events =
    snapshot.events.length > 0 ? snapshot.events : [{ seq, at, sessionId: id, type: "gap", from: 1 } as const];
  if (!events.every((event, index) => event.sessionId === id && event.seq === seq - events.length + 1 + index)) {
    throw new DroverError("invalid_options", "restore(): the snapshot's events are incomplete or out of order.");
  }

  const restored = await ownership.borrow(id, async (lease) => {
    if (await store.checkpoint(id)) return false;
    let sofar = unborn(id, settings);
    try {
      for (let start = 0; start < events.length; start += eventsPerAppend) {
        const batch = events.slice(start, start + eventsPerAppend);
        sofar = batch.at(-1)?.seq === seq ? state : batch.reduce(reduce, sofar);
        await lease.append(batch, { info: describe(sofar), state: sofar });
      }
      return true;
    } catch (error) {
      await lease.delete();
      throw DroverError.from(toFailure(error, "invalid_options"));
    }
  });
  if (!restored) throw new DroverError("invalid_options", `Session "${id}" already exists in this store.`);
  return id;
}
