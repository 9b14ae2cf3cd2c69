import { randomUUID } from "node:crypto";
import type { ListOptions, SessionPage } from "@drover/backend";
import type { SessionInfo } from "@drover/core";
import { Refusal } from "./refusal.ts";
import type { Call } from "./route.ts";
import type { OpenBody } from "./schemas.ts";

/** Opens a session within the bounds, or a stored one again. */
export async function openSession(call: Call, body: OpenBody): Promise<SessionInfo> {
  const { host, bounds } = call;
  const options = await bounds.confine(body);
  const { id = randomUUID() } = body;
  // Only what must agree is passed on, so that a request cannot replace the limits or instructions that are stored.
  if (await isStored(call, id)) {
    return (await host.open({ id, driver: options.driver, cwd: options.cwd, access: options.access })).info();
  }

  const { drivers, roots } = bounds;
  if (body.driver === undefined && drivers.length > 1) {
    throw new Refusal("invalid_options", `The request needs a "driver". Choose from: ${drivers.join(", ")}.`);
  }
  // Spelled out, so that nothing is inherited from a session that has taken the id since the look above.
  const { driver = drivers[0], cwd = roots[0], access = "read-only" } = options;
  return (await host.open({ ...options, id, driver, cwd, access })).info();
}

/** Forks the session in the path, within the bounds. */
export async function forkSession(call: Call, body: OpenBody): Promise<SessionInfo> {
  const { session, info } = await call.reach();
  const options = await call.bounds.confine(body);
  if (info.trustProject && (options.cwd ?? info.cwd) !== info.cwd) {
    throw new Refusal("forbidden", "This session trusts its project, so a fork of it cannot move to another folder.");
  }
  const { id = randomUUID() } = body;
  return (await session.fork((await isStored(call, id)) ? { id } : { ...options, id })).info();
}

/** One page of the sessions that the caller may read. */
export async function listSessions({ host, bounds, may }: Call, query: ListOptions): Promise<SessionPage> {
  const { limit = 50 } = query;
  const { cwd } = await bounds.confine({ cwd: query.cwd });
  const sessions: SessionInfo[] = [];
  let { cursor } = query;
  // A cursor holds its page's last id. Asking for just what is missing makes that a session which the caller may see.
  do {
    const page = await host.list({ ...query, cwd, cursor, limit: limit - sessions.length });
    for (const info of page.sessions) {
      if ((await may("read", info.id)) && typeof (await bounds.find(info.id)) === "object") sessions.push(info);
    }
    ({ cursor } = page);
  } while (cursor !== undefined && sessions.length < limit);
  return { sessions, cursor };
}

/** Whether the id in a body names a stored session. It refuses an id that the caller may not open. */
async function isStored({ bounds, may }: Call, id: string): Promise<boolean> {
  if (!(await may("open", id))) throw new Refusal("forbidden", `You may not open a session with the id "${id}".`);
  const found = await bounds.find(id);
  if (found === "beyond") throw new Refusal("forbidden", `The id "${id}" is not available. Use another.`);
  return found !== "missing";
}
