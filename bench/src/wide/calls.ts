import type { Session } from "@drover/backend";
import type { Client } from "@drover/server/client";
import { type Task, timed } from "./scene.ts";

/** The stored sessions that the calls work on. */
export interface Subjects {
  readonly size: number;
  /** It has `size` turns, and never changes. */
  readonly long: string;
  /** It has at least `size` turns. */
  readonly handed: string;
}

/** What the library and the HTTP client both offer. */
export async function sessionCalls(
  api: Pick<Client, "open" | "session">,
  { size, long, handed }: Subjects,
  cwd: string,
): Promise<Record<string, Task>> {
  const [session, moving] = [await api.session(long), await api.session(handed)];
  const { lastSeq } = await session.info();
  const worker = await api.open({ driver: "one", cwd, tools: ["echo"] });
  const ask = async (of: Session, prompt: string, diff = false) => (await of.send(prompt, { diff })).result;
  return {
    history: () =>
      timed(
        () => session.history(),
        (messages) => messages.length === 2 * size,
      ),
    replay: () =>
      timed(
        () => count(session.events()),
        (events) => events >= lastSeq,
      ),
    snapshot: () =>
      timed(
        () => session.snapshot(),
        ({ events }) => events.length >= lastSeq,
      ),
    fork: () =>
      timed(
        () => session.fork(),
        async (fork) => (await fork.history().finally(() => fork.close())).length === 2 * size,
      ),
    async handoff() {
      const to = (await moving.info()).driver === "one" ? "other" : "one";
      return timed(
        () => moving.handoff(to).then(() => ask(moving, "Go on.")),
        ({ text }) => text.endsWith("Heard."),
      );
    },
    diff: () =>
      timed(
        () => ask(worker, "edit", true),
        ({ diff }) => diff?.files.length === size,
      ),
    "host tools": () =>
      timed(
        () => ask(worker, "call"),
        ({ text }) => text === `${size}`,
      ),
  };
}

/** Lists every session, a page at a time. */
export function listAll(api: Pick<Client, "list">, size: number): Task {
  async function* sessions(): AsyncGenerator {
    let cursor: string | undefined;
    do {
      const page = await api.list({ cursor });
      yield* page.sessions;
      cursor = page.cursor;
    } while (cursor);
  }
  return () =>
    timed(
      () => count(sessions()),
      (listed) => listed === size,
    );
}

async function count(items: AsyncIterable<unknown>): Promise<number> {
  let total = 0;
  for await (const _ of items) total++;
  return total;
}
