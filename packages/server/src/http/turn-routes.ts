import type { Turn } from "@drover/backend";
import { z } from "zod";
import { toAgUiResponse, toUIMessageStreamResponse } from "../ui/index.ts";
import { turnEvents } from "./follow.ts";
import * as replies from "./replies.ts";
import { type Call, type Route, route } from "./route.ts";
import * as schemas from "./schemas.ts";

/** The operations on turns, and on what they wait for. */
export const turnRoutes: readonly Route[] = [
  route({
    name: "send",
    method: "post",
    path: "/sessions/:id/turns",
    action: "send",
    summary: "Queue a turn. Sending its id again gives the same turn",
    input: schemas.sendBody,
    reply: replies.sent,
    status: 202,
    async run({ reach }, { input, outputSchema: output, ...options }) {
      const { session } = await reach();
      return { turnId: (await session.send(input, { ...options, output })).id };
    },
  }),
  route({
    name: "getTurn",
    method: "get",
    path: "/sessions/:id/turns/:turnId",
    action: "read",
    summary: "The turn's result, if it ends within waitMs",
    input: schemas.waitQuery,
    reply: replies.turn,
    async run(call, { waitMs = 0 }) {
      const turn = await turnOf(call);
      return { turnId: turn.id, result: await turn.wait({ timeoutMs: waitMs }) };
    },
  }),
  route({
    name: "getTurnEvents",
    method: "get",
    path: "/sessions/:id/turns/:turnId/events",
    action: "read",
    summary: "The turn's events, until it ends. Last-Event-ID wins over after",
    input: schemas.eventsQuery,
    reply: "events",
    run: turnEvents,
  }),
  route({
    name: "getUiMessageStream",
    method: "get",
    path: "/sessions/:id/turns/:turnId/ui-message-stream",
    action: "read",
    summary: "The turn as an AI SDK UI message stream",
    reply: "events",
    run: async (call) => toUIMessageStreamResponse(await turnOf(call)),
  }),
  route({
    name: "getAgUiEvents",
    method: "get",
    path: "/sessions/:id/turns/:turnId/ag-ui",
    action: "read",
    summary: "The turn as AG-UI events",
    reply: "events",
    run: async (call) => toAgUiResponse(await turnOf(call)),
  }),
  route({
    name: "postAgUiEvents",
    method: "post",
    path: "/sessions/:id/turns/:turnId/ag-ui",
    action: "read",
    summary: "The same, for AG-UI's HttpAgent, which posts. The body is not used",
    input: z.object({}),
    reply: "events",
    run: async (call) => toAgUiResponse(await turnOf(call)),
  }),
  route({
    name: "cancelTurn",
    method: "post",
    path: "/sessions/:id/turns/:turnId/cancel",
    action: "cancel",
    summary: "End this turn only",
    run: async (call) => (await turnOf(call)).cancel(),
  }),
  route({
    name: "steer",
    method: "post",
    path: "/sessions/:id/steer",
    action: "steer",
    summary: "Add a message to the running turn",
    input: schemas.steerBody,
    reply: replies.steered,
    async run({ reach }, { input }) {
      const { delivery, turn } = await (await reach()).session.steer(input);
      return { delivery, turnId: turn?.id };
    },
  }),
  route({
    name: "listApprovals",
    method: "get",
    path: "/sessions/:id/approvals",
    action: "read",
    summary: "The requests that wait for a decision",
    reply: replies.approvals,
    run: async ({ reach }) => ({ approvals: await (await reach()).session.approvals() }),
  }),
  route({
    name: "decide",
    method: "post",
    path: "/sessions/:id/approvals/:approvalId",
    action: "decide",
    summary: "Allow or deny a request",
    input: schemas.decideBody,
    reply: replies.continued,
    async run({ reach, param }, { decision }) {
      const { session } = await reach();
      return { turnId: (await session.decide(param("approvalId"), decision))?.id };
    },
  }),
  route({
    name: "listQuestions",
    method: "get",
    path: "/sessions/:id/questions",
    action: "read",
    summary: "The questions that wait for an answer",
    reply: replies.questions,
    run: async ({ reach }) => ({ questions: await (await reach()).session.questions() }),
  }),
  route({
    name: "answer",
    method: "post",
    path: "/sessions/:id/questions/:questionId",
    action: "answer",
    summary: "Answer a question or, without an answer, decline it",
    input: schemas.answerBody,
    reply: replies.continued,
    async run({ reach, param }, { answer }) {
      const { session } = await reach();
      return { turnId: (await session.answer(param("questionId"), answer))?.id };
    },
  }),
];

async function turnOf({ reach, param }: Call): Promise<Turn> {
  return (await reach()).session.turn(param("turnId"));
}
