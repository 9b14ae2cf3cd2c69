import { sessionEvents } from "./follow.ts";
import * as replies from "./replies.ts";
import { type Route, route } from "./route.ts";
import * as schemas from "./schemas.ts";
import { forkSession, listSessions, openSession } from "./sessions.ts";

/** The operations on sessions as a whole. */
export const sessionRoutes: readonly Route[] = [
  route({
    name: "getConfig",
    method: "get",
    path: "/config",
    action: "config",
    summary: "What sessions may use here",
    reply: replies.config,
    run: async ({ bounds: { drivers, roots, access } }) => ({ drivers, roots, access }),
  }),
  route({
    name: "openSession",
    method: "post",
    path: "/sessions",
    action: "open",
    summary: "Create a session, or open the one with this id again",
    input: schemas.openBody,
    reply: replies.info,
    run: openSession,
  }),
  route({
    name: "listSessions",
    method: "get",
    path: "/sessions",
    action: "list",
    summary: "List sessions, the latest updated first",
    input: schemas.listQuery,
    reply: replies.page,
    run: listSessions,
  }),
  route({
    name: "getSession",
    method: "get",
    path: "/sessions/:id",
    action: "read",
    summary: "A summary of the session",
    reply: replies.info,
    run: async ({ reach }) => (await reach()).info,
  }),
  route({
    name: "getEvents",
    method: "get",
    path: "/sessions/:id/events",
    action: "read",
    summary: "The session's log. Last-Event-ID wins over after",
    input: schemas.eventsQuery,
    reply: "events",
    run: sessionEvents,
  }),
  route({
    name: "getHistory",
    method: "get",
    path: "/sessions/:id/history",
    action: "read",
    summary: "The conversation, each message once",
    reply: replies.history,
    run: async ({ reach }) => ({ messages: await (await reach()).session.history() }),
  }),
  route({
    name: "getSnapshot",
    method: "get",
    path: "/sessions/:id/snapshot",
    action: "read",
    summary: "The session's state and log, for another store",
    reply: replies.snapshot,
    run: async ({ reach }) => (await reach()).session.snapshot(),
  }),
  route({
    name: "forkSession",
    method: "post",
    path: "/sessions/:id/fork",
    action: "fork",
    summary: "Open a new session on a copy of the conversation",
    input: schemas.openBody,
    reply: replies.info,
    run: forkSession,
  }),
  route({
    name: "handoff",
    method: "post",
    path: "/sessions/:id/handoff",
    action: "handoff",
    summary: "Give the conversation to another driver",
    input: schemas.handoffBody,
    async run({ reach, bounds }, { driver }) {
      const { session } = await reach();
      bounds.assertDriver(driver);
      await session.handoff(driver);
    },
  }),
  route({
    name: "interrupt",
    method: "post",
    path: "/sessions/:id/interrupt",
    action: "interrupt",
    summary: "End the running turn and the waiting ones",
    run: async ({ reach }) => (await reach()).session.interrupt(),
  }),
  route({
    name: "releaseSession",
    method: "post",
    path: "/sessions/:id/release",
    action: "release",
    summary: "Stop the agent once it is idle, and free the session for any host",
    run: async ({ reach }) => (await reach()).session.release(),
  }),
  route({
    name: "closeSession",
    method: "post",
    path: "/sessions/:id/close",
    action: "close",
    summary: "End the session's turns and processes",
    run: async ({ reach }) => (await reach()).session.close(),
  }),
];
