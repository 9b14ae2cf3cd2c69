import type { SessionEvent } from "@drover/core";
import type { SpanContext } from "@opentelemetry/api";
import type { SessionState } from "../machine/state.ts";
import { eventFacts, inputFacts } from "./facts.ts";
import { Spans } from "./spans.ts";
import { currentTrace, parseTrace, tracingApi } from "./tracing.ts";

/** Takes structured records. A pino logger fits as it is. */
export interface Logger {
  info(record: object, message: string): void;
}

interface ObserverOptions {
  readonly logger?: Logger;
  /** Also records prompts, output, commands, tool arguments, titles and error messages. */
  readonly recordContent?: boolean;
}

/** Turns one session's inputs and events into spans and log records. It never throws: watching must not stop work. */
export class Observer {
  readonly #options: ObserverOptions;
  readonly #state: () => SessionState;
  #spans?: Spans;

  /** Make it before the session's next event: `state` then tells what an earlier owner left under way. */
  constructor(options: ObserverOptions, state: () => SessionState) {
    this.#options = options;
    this.#state = state;
    quietly(() => this.#watch());
  }

  /** Records a command. */
  input(name: string, args: object): void {
    const { logger, recordContent } = this.#options;
    if (!logger) return;
    quietly(() => {
      const { id, turn } = this.#state();
      const trace = parseTrace(currentTrace()) ?? (name === "send" ? undefined : this.#spans?.traceOf(turn?.id));
      const record = { input: name, sessionId: id, args: recordContent ? args : inputFacts(args), ...ids(trace) };
      return logger.info(record, `drover input ${name}`);
    });
  }

  /** Records a stored event. Events must come in order. */
  event(event: SessionEvent): void {
    const { logger, recordContent } = this.#options;
    const span = quietly(() => this.#watch()?.follow(event));
    if (!logger) return;
    quietly(() => {
      const { type, sessionId, turnId, seq, at, ...content } = event;
      const data = recordContent ? content : eventFacts(event);
      const trace = span ?? this.#spans?.traceOf(turnId);
      return logger.info({ event: type, sessionId, turnId, seq, at, data, ...ids(trace) }, `drover event ${type}`);
    });
  }

  /** Ends the spans that are still open. */
  close(): void {
    quietly(() => this.#spans?.close());
  }

  /** An SDK may register at any time. */
  #watch(): Spans | undefined {
    if (this.#spans) return this.#spans;
    const api = tracingApi();
    if (api) this.#spans = new Spans(api, this.#state(), this.#options.recordContent ?? false);
    return this.#spans;
  }
}

/** The names that OpenTelemetry gives to trace context in JSON logs. */
function ids(trace: SpanContext | undefined): object | undefined {
  return trace && { trace_id: trace.traceId, span_id: trace.spanId };
}

function quietly<Value>(work: () => Value): Value | undefined {
  try {
    const value = work();
    if (value instanceof Promise) value.catch(() => {});
    return value;
  } catch {
    return undefined;
  }
}
