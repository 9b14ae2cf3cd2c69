import type { ApprovalRequest, EventOf, SessionEvent } from "@drover/core";
import type { Attributes, Span, SpanContext } from "@opentelemetry/api";
import { driverOf, type SessionState } from "../machine/state.ts";
import { answerContent, approvalContent, promptContent, resultAttributes, toolContent } from "./attributes.ts";
import { toolName } from "./facts.ts";
import { type Api, parseTrace } from "./tracing.ts";

/** A turn that has not ended. It has a span from its start. */
interface OpenTurn {
  readonly caller?: SpanContext;
  readonly content?: Attributes;
  span?: Span;
}

/** The spans of one session. Their times and parents come from the events, never from the clock or the active context. */
export class Spans {
  readonly #api: Api;
  readonly #found: SessionState;
  readonly #recordContent: boolean;
  readonly #turns = new Map<string | undefined, OpenTurn>();
  readonly #tools = new Map<string | undefined, Span>();
  readonly #approvals = new Map<string, Span>();
  #driver: string;

  /** @param found - The state before the first event, which tells of work that began under an earlier owner. */
  constructor(api: Api, found: SessionState, recordContent: boolean) {
    this.#api = api;
    this.#found = found;
    this.#recordContent = recordContent;
    this.#driver = driverOf(found);
    for (const { id, options } of [found.turn ?? [], found.queue].flat()) {
      this.#turns.set(id, { caller: parseTrace(options.trace) });
    }
  }

  /** Applies an event. Gives the span that the event began or ended, if any. */
  follow(event: SessionEvent): SpanContext | undefined {
    const span = this.#apply(event)?.spanContext();
    if (event.type !== "turn.ended") return span;
    const trace = this.traceOf(event.turnId);
    this.#turns.delete(event.turnId);
    return trace;
  }

  /** A turn's span or, before its start, its caller's. */
  traceOf(turnId: string | undefined): SpanContext | undefined {
    const turn = this.#turns.get(turnId);
    return turn?.span?.spanContext() ?? turn?.caller;
  }

  /** Ends what is still open, since a span that never ends is never exported. */
  close(): void {
    const turns = [...this.#turns.values()].map(({ span }) => span);
    for (const span of [...this.#tools.values(), ...this.#approvals.values(), ...turns]) {
      span?.setAttribute("drover.unfinished", true).end(new Date());
    }
    for (const open of [this.#turns, this.#tools, this.#approvals]) open.clear();
  }

  #apply(event: SessionEvent): Span | undefined {
    switch (event.type) {
      case "turn.queued": {
        const content = this.#recordContent ? promptContent(event.input) : undefined;
        return void this.#turns.set(event.turnId, { caller: parseTrace(event.options.trace), content });
      }
      case "turn.started":
        return this.#turnSpan(event.turnId, event.at).setAttribute("drover.turn.origin", event.origin);
      case "turn.ended":
        return this.#endTurn(event);
      case "tool.started":
        return this.#startTool(event);
      case "tool.updated":
        return this.#addContent(this.#tools.get(event.toolCallId), toolContent, event);
      case "tool.completed":
        return this.#endTool(event);
      case "approval.requested":
        return this.#startApproval(event.request, event.at, this.traceOf(event.turnId));
      case "approval.resolved":
        return this.#endApproval(event);
      case "retry":
        return this.#note(event, { "drover.retry.attempt": event.attempt });
      case "session.handoff":
        this.#driver = event.to;
        return this.#note(event, { "drover.handoff.from": event.from, "drover.handoff.to": event.to });
      default:
        return undefined;
    }
  }

  #turnSpan(turnId: string, at: string): Span {
    const turn = this.#turns.get(turnId) ?? {};
    this.#turns.set(turnId, turn);
    const startedAt = this.#found.turn?.id === turnId ? this.#found.turn.startedAt : at;
    return (turn.span ??= this.#start(`invoke_agent ${this.#driver}`, startedAt, turn.caller, {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.agent.name": this.#driver,
      "drover.turn.id": turnId,
      ...turn.content,
    }));
  }

  #endTurn({ turnId, result, at }: EventOf<"turn.ended">): Span {
    const { driver, model } = this.#found.settings;
    const span = this.#turnSpan(turnId, at).updateName(`invoke_agent ${result.driver}`);
    span.setAttributes({
      ...resultAttributes(result),
      "gen_ai.request.model": result.driver === driver ? model : undefined,
    });
    this.#addContent(span, answerContent, result);
    return this.#end(span, at, result.error?.code ?? (result.reason === "host_lost" ? result.reason : undefined));
  }

  #startTool(event: EventOf<"tool.started">): Span {
    const parent = this.#tools.get(event.parentToolCallId)?.spanContext() ?? this.traceOf(event.turnId);
    const name = toolName(event);
    const span = this.#start(`execute_tool ${name}`, event.at, parent, {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": name,
      "gen_ai.tool.call.id": event.toolCallId,
      "drover.tool.kind": event.kind,
    });
    this.#tools.set(event.toolCallId, span);
    this.#addContent(span, toolContent, event);
    return span;
  }

  /** A call that began under an earlier owner gets no span: its name and its start are not known here. */
  #endTool(event: EventOf<"tool.completed">): Span | undefined {
    const span = this.#addContent(this.#tools.get(event.toolCallId), toolContent, event);
    this.#tools.delete(event.toolCallId);
    span?.setAttributes({ "drover.tool.status": event.status, "drover.tool.exit_code": event.exitCode });
    return span && this.#end(span, event.at, event.status === "failed" ? "tool_error" : undefined);
  }

  #startApproval(request: ApprovalRequest, at: string, turn: SpanContext | undefined): Span {
    const span = this.#start(
      `approval ${request.kind}`,
      at,
      this.#tools.get(request.toolCallId)?.spanContext() ?? turn,
      {
        "gen_ai.tool.call.id": request.toolCallId,
        "drover.approval.id": request.id,
        "drover.approval.kind": request.kind,
      },
    );
    this.#approvals.set(request.id, span);
    this.#addContent(span, approvalContent, request);
    return span;
  }

  #endApproval({ approvalId, decision, expired, at }: EventOf<"approval.resolved">): Span | undefined {
    const span = this.#approvals.get(approvalId) ?? this.#inheritApproval(approvalId);
    this.#approvals.delete(approvalId);
    span?.setAttributes({ "drover.approval.decision": decision, "drover.approval.expired": expired });
    return span && this.#end(span, at);
  }

  #inheritApproval(id: string): Span | undefined {
    const pending = this.#found.approvals.find(({ request }) => request.id === id);
    if (!pending) return undefined;
    const options = pending.parked?.options ?? this.#found.turn?.options;
    return this.#startApproval(pending.request, pending.askedAt, parseTrace(options?.trace));
  }

  #note({ type, turnId, error, at }: EventOf<"retry" | "session.handoff">, attributes: Attributes): Span | undefined {
    return this.#turns
      .get(turnId)
      ?.span?.addEvent(`drover.${type}`, { ...attributes, "error.type": error?.code }, new Date(at));
  }

  #addContent<Source>(span: Span | undefined, read: (source: Source) => Attributes, source: Source): Span | undefined {
    return this.#recordContent ? span?.setAttributes(read(source)) : span;
  }

  #start(name: string, at: string, parent: SpanContext | undefined, own: Attributes): Span {
    const { trace, ROOT_CONTEXT } = this.#api;
    const attributes = { "gen_ai.conversation.id": this.#found.id, ...own };
    const context = parent ? trace.setSpanContext(ROOT_CONTEXT, parent) : ROOT_CONTEXT;
    return trace.getTracer("@drover/backend").startSpan(name, { startTime: new Date(at), attributes }, context);
  }

  #end(span: Span, at: string, errorType?: string): Span {
    if (errorType) span.setAttribute("error.type", errorType).setStatus({ code: this.#api.SpanStatusCode.ERROR });
    span.end(new Date(at));
    return span;
  }
}
