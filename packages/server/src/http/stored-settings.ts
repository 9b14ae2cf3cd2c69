import type { Session } from "@drover/backend";
import type { SessionInfo } from "@drover/core";
import { z } from "zod";

const settingsSchema = z.object({
  extraDirs: z.array(z.string()),
  fallback: z.array(z.string()).optional(),
  trustProject: z.boolean(),
});
const stateSchema = z.object({ settings: settingsSchema });

/** The settings that widen a session's reach, and that its `SessionInfo` does not show. */
export type Reach = z.output<typeof settingsSchema>;

interface Known {
  readonly createdAt: string;
  readonly seq: number;
  readonly reach: Promise<Reach>;
}

const maxKnown = 10_000;

/** Finds sessions' current settings in their logs. It remembers how far it has read, so it reads each event once. */
export class StoredSettings {
  readonly #known = new Map<string, Known>();

  of(session: Session, { id, createdAt, lastSeq }: SessionInfo): Promise<Reach> {
    const found = this.#known.get(id);
    // A deleted session's id can be used again.
    const known = found?.createdAt === createdAt ? found : undefined;
    if (known && known.seq >= lastSeq) return known.reach;

    const reach = readOn(session, known);
    reach.catch(() => this.#known.delete(id));
    this.#known.delete(id);
    this.#known.set(id, { createdAt, seq: lastSeq, reach });
    if (this.#known.size > maxKnown) this.#known.delete(this.#known.keys().next().value!);
    return reach;
  }
}

async function readOn(session: Session, known?: Known): Promise<Reach> {
  let reach = await known?.reach;
  for await (const event of session.events({ after: known?.seq })) {
    if (event.type === "gap") reach = undefined;
    if (event.type === "session.opened") reach = settingsSchema.parse(event.settings);
  }
  // Where retention has dropped the event, only the state still has the settings.
  return reach ?? stateSchema.parse((await session.snapshot()).state).settings;
}
