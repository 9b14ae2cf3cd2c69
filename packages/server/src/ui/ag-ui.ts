import type { Turn } from "@drover/backend";
import { eventStream } from "../http/sse.ts";
import { describeEnding, type Moment, momentsOf } from "./moments.ts";

/** A turn as one AG-UI run, whose thread is the session. A disconnect never cancels the turn. */
export function toAgUiResponse(turn: Turn): Response {
  return eventStream((signal) => stream(turn, signal));
}

interface Run {
  readonly threadId: string;
  readonly runId: string;
}

async function* stream(turn: Turn, signal: AbortSignal): AsyncGenerator<object> {
  const run = { threadId: turn.sessionId, runId: turn.id };
  yield { type: "RUN_STARTED", ...run };
  for await (const moment of momentsOf(turn, signal)) yield* eventsOf(moment, run);
}

const prefixes = { text: "TEXT_MESSAGE", reasoning: "REASONING_MESSAGE" };

function* eventsOf(moment: Moment, run: Run): Generator<object> {
  switch (moment.type) {
    case "open":
      if (moment.kind === "text") return yield { type: "TEXT_MESSAGE_START", messageId: moment.id, role: "assistant" };
      yield { type: "REASONING_START", messageId: moment.id };
      return yield { type: "REASONING_MESSAGE_START", messageId: moment.id, role: "reasoning" };
    case "delta":
      return yield { type: `${prefixes[moment.kind]}_CONTENT`, messageId: moment.id, delta: moment.text };
    case "close": {
      const metadata = moment.discarded ? { drover: { discarded: true } } : undefined;
      yield { type: `${prefixes[moment.kind]}_END`, messageId: moment.id, metadata };
      if (moment.kind === "reasoning") yield { type: "REASONING_END", messageId: moment.id };
      return;
    }
    case "call": {
      const toolCallId = `${run.runId}:${moment.call.toolCallId}`;
      yield { type: "TOOL_CALL_START", toolCallId, toolCallName: moment.call.name };
      yield { type: "TOOL_CALL_ARGS", toolCallId, delta: JSON.stringify(moment.call.input ?? {}) };
      return yield { type: "TOOL_CALL_END", toolCallId };
    }
    case "return": {
      const { status, output = "" } = moment;
      const toolCallId = `${run.runId}:${moment.toolCallId}`;
      // The event has no field for a failure, and a page may show nothing but the content.
      const content = status === "completed" ? output : `[${status}] ${output}`.trimEnd();
      const metadata = { drover: { status } };
      return yield { type: "TOOL_CALL_RESULT", messageId: `${toolCallId}:result`, toolCallId, content, metadata };
    }
    case "aside":
      // An approval is no AG-UI interrupt: that ends the run, and here the agent goes on waiting in it.
      return yield { type: "CUSTOM", name: `drover.${moment.event.type}`, value: moment.event };
    case "end": {
      const { ending } = moment;
      if (ending.status === "completed") return yield { type: "RUN_FINISHED", ...run, result: ending };
      // A client that ignores outcomes would take a cancelled `RUN_FINISHED` for success.
      yield { type: "RUN_ERROR", code: ending.error?.code ?? "interrupted", message: describeEnding(ending) };
    }
  }
}
