import type { AgentEvent, Failure, Listener, SessionListener, ToolSet, Usage } from "@drover/core";
import { Approvals } from "./approvals.ts";
import { countAttempts, describeError, resetTime, statusOf } from "./failures.ts";
import type { HostTurn } from "./host-turn.ts";
import type { Server } from "./server.ts";
import { Subagents } from "./subagents.ts";
import { ThreadTurn } from "./thread-turn.ts";
import { UsageMeter } from "./usage.ts";
import { type Call, errorReport, type Fields, itemReport, read, type TurnError, turnReport } from "./wire.ts";

/** What the router needs from the conversation that it serves. */
export interface Routes {
  readonly threadId: string;
  readonly session: SessionListener;
  readonly tools: ToolSet | undefined;
  readonly failFast: boolean | undefined;
  /** The turn that the host has open. */
  current(): HostTurn | undefined;
  /** The host's turn for one that Codex has just started on the session's thread, if it can have one. */
  claim(turnId: string): HostTurn | undefined;
  /** Codex has written the thread to disk. */
  recorded(): void;
}

interface Live {
  readonly turn: ThreadTurn;
  readonly emit: (event: AgentEvent) => void;
  owner: HostTurn | undefined;
}

/** Sends each message from Codex to the turn that it belongs to, by thread id and turn id. */
export class Router {
  readonly #server: Server;
  readonly #routes: Routes;
  readonly #approvals: Approvals;
  readonly #subagents = new Subagents();
  readonly #meter = new UsageMeter();
  /** The running turn of each thread. */
  readonly #live = new Map<unknown, Live>();
  #retryAt?: string;

  constructor(server: Server, routes: Routes) {
    this.#server = server;
    this.#routes = routes;
    this.#approvals = new Approvals(server.rpc, routes.tools);
  }

  route(call: Call): void {
    const { method, params } = call;
    const running = this.#live.get(params.threadId);
    const live = running?.turn.id === params.turnId ? running : undefined;
    if (call.id !== undefined) {
      // An elicitation may name no turn.
      const asker = params.turnId ? live : running;
      return this.#approvals.ask(call, this.#listenerOf(asker), asker?.turn.output);
    }
    if (live?.turn.output.stream(method, params)) return;
    switch (method) {
      case "turn/started":
        return this.#turnStarted(params);
      case "turn/completed":
        return this.#turnCompleted(params, running);
      case "item/started":
      case "item/completed":
        return this.#item(method, params, live);
      case "error":
        return live && this.#error(params, live);
      case "rawResponse/completed":
        return this.#usage(this.#meter.call(String(params.threadId), params), live);
      case "thread/tokenUsage/updated":
        return this.#usage(this.#meter.advance(String(params.threadId), params, live !== undefined), live);
      case "serverRequest/resolved":
        return this.#approvals.withdraw(params.requestId);
      case "account/rateLimits/updated":
        this.#retryAt = resetTime(params);
    }
  }

  /** Gives a turn that is running on the session's thread, and has no owner yet, to `claim`. */
  adoptStray(): void {
    const live = this.#live.get(this.#routes.threadId);
    if (live && !live.owner) this.#assign(live, this.#routes.claim(live.turn.id));
  }

  /** Withdraws every question and closes every tool call, since the server has gone. */
  end(): void {
    for (const { turn } of this.#live.values()) {
      turn.steers.end();
      turn.output.interruptTools();
    }
    this.#live.clear();
    this.#approvals.withdrawAll();
  }

  #turnStarted(params: Fields): void {
    const { id } = read(turnReport, params, "turn/started").turn;
    const threadId = String(params.threadId);
    const isOwn = threadId === this.#routes.threadId;
    const origin = isOwn ? undefined : this.#subagents.originOf(threadId);
    const parentToolCallId = origin?.toolCallId ?? threadId;
    const emit = (event: AgentEvent): void =>
      this.#listenerOf(live).emit(isOwn ? event : { ...event, parentToolCallId });
    const live: Live = { turn: new ThreadTurn(this.#server, threadId, id, emit), emit, owner: undefined };
    this.#live.set(threadId, live);
    this.#assign(live, isOwn ? this.#routes.claim(id) : origin ? origin.owner : this.#routes.current());
  }

  #assign(live: Live, owner: HostTurn | undefined): void {
    live.owner = owner;
    owner?.add(live.turn);
  }

  #turnCompleted(params: Fields, running: Live | undefined): void {
    const { id, status, error } = read(turnReport, params, "turn/completed").turn;
    const isOwn = params.threadId === this.#routes.threadId;
    // Codex ends a turn that it cannot set up without ever starting it.
    if (isOwn && running?.turn.id !== id && this.#routes.current()?.id === id) this.#turnStarted(params);
    const live = this.#live.get(params.threadId);
    if (live?.turn.id !== id) return;
    this.#live.delete(params.threadId);
    this.#approvals.withdrawAll(id);
    live.turn.end();
    if (status !== "completed") live.turn.output.interruptTools();
    live.owner?.remove(live.turn);
    if (!isOwn) return;
    this.#routes.recorded();
    live.owner?.end(live.turn.outcome(status, error ? this.#describe(error) : undefined));
  }

  #item(method: string, params: Fields, live: Live | undefined): void {
    const { item } = read(itemReport, params, method);
    if (!item) return;
    const isComplete = method === "item/completed";
    // The host has closed the tools of a turn that is over, so a late item is not reported.
    if (!live) return isComplete ? this.#routes.current()?.exited(item.id) : undefined;
    this.#subagents.note(item, live.owner);
    if (!isComplete) live.turn.steers.note(item);
    if (!isComplete) return live.turn.output.itemStarted(item);
    if (live.turn.threadId === this.#routes.threadId) this.#routes.recorded();
    live.turn.output.itemCompleted(item);
  }

  #error(params: Fields, { turn, emit, owner }: Live): void {
    const { error, willRetry } = read(errorReport, params, "error");
    const failure = this.#describe(error);
    // At a 401, Codex has already tried to refresh a login, and would only send the same key five more times.
    const givesUp =
      statusOf(error) === 401 ||
      (this.#routes.failFast && (failure.code === "rate_limited" || failure.code === "overloaded"));
    if (!willRetry) {
      turn.failure = failure;
    } else if (givesUp && owner?.id === turn.id) {
      owner.stop({ status: "failed", error: failure });
    } else {
      turn.output.discard();
      emit({ type: "retry", error: failure, ...countAttempts(error) });
    }
  }

  #usage(usage: Usage | undefined, live: Live | undefined): void {
    if (usage) (live ?? this.#routes.session).emit({ type: "usage", usage });
  }

  #describe(error: TurnError): Failure {
    const failure = describeError(error, this.#retryAt);
    return { ...failure, message: this.#server.agent.redact(failure.message) };
  }

  /** What a turn's subagent does after that turn has ended belongs to the session, never to the next turn. */
  #listenerOf(live: Live | undefined): Listener {
    return live?.owner?.listener ?? this.#routes.session;
  }
}
