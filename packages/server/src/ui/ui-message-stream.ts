import type { Turn } from "@drover/backend";
import { eventStream } from "../http/sse.ts";
import { describeEnding, type Moment, momentsOf } from "./moments.ts";

/** A turn as one assistant message in the Vercel AI SDK's UI message stream. A disconnect never cancels the turn. */
export function toUIMessageStreamResponse(turn: Turn): Response {
  return eventStream((signal) => stream(turn, signal), { headers: { "x-vercel-ai-ui-message-stream": "v1" } });
}

async function* stream(turn: Turn, signal: AbortSignal): AsyncGenerator<object | string> {
  yield { type: "start", messageId: turn.id, messageMetadata: { sessionId: turn.sessionId, turnId: turn.id } };
  for await (const moment of momentsOf(turn, signal)) yield* chunksOf(moment);
  yield "[DONE]";
}

// The page has no definition of the agent's tools, and must not run them.
const agents = { dynamic: true, providerExecuted: true };

function* chunksOf(moment: Moment): Generator<object> {
  switch (moment.type) {
    case "open":
      return yield { type: `${moment.kind}-start`, id: moment.id };
    case "delta":
      return yield { type: `${moment.kind}-delta`, id: moment.id, delta: moment.text };
    case "close": {
      const providerMetadata = moment.discarded ? { drover: { discarded: true } } : undefined;
      return yield { type: `${moment.kind}-end`, id: moment.id, providerMetadata };
    }
    case "call": {
      const { toolCallId, name: toolName, title, input = {} } = moment.call;
      return yield { type: "tool-input-available", toolCallId, toolName, title, input, ...agents };
    }
    case "return": {
      const { toolCallId, status, output = "" } = moment;
      if (status === "denied") return yield { type: "tool-output-denied", toolCallId };
      if (status === "completed") return yield { type: "tool-output-available", toolCallId, output, ...agents };
      return yield { type: "tool-output-error", toolCallId, errorText: output || status, ...agents };
    }
    case "aside": {
      const { event, call } = moment;
      if (call && event.type === "approval.requested") {
        yield { type: "tool-approval-request", toolCallId: call.toolCallId, approvalId: event.request.id };
      } else if (call) {
        // The stream has no chunk for a decision. This one takes the call out of `approval-requested`.
        yield* chunksOf({ type: "call", call });
      }
      return yield { type: "data-drover", data: event };
    }
    case "end": {
      const { ending } = moment;
      if (ending.status === "completed") return yield { type: "finish", finishReason: "stop", messageMetadata: ending };
      // `useChat` stops reading at an error, so that goes last. After `abort` it would show a finished answer.
      yield { type: "finish", finishReason: "error", messageMetadata: ending };
      yield { type: "error", errorText: describeEnding(ending) };
    }
  }
}
