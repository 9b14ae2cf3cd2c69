import { randomUUID } from "node:crypto";
import {
  DroverError,
  type Failure,
  type JsonSchema,
  type Listener,
  type Opening,
  type Outcome,
  toFailure,
  type TurnContext,
} from "@drover/core";
import { HostTurn } from "./host-turn.ts";
import type { Thread } from "./open-thread.ts";
import { Router } from "./router.ts";
import { refusalOf } from "./rpc.ts";
import type { Server } from "./server.ts";
import type { Delivery } from "./steers.ts";
import { type Call, read, turnReport } from "./wire.ts";

/** The turns of one thread, whether the host or Codex starts them. At most one is open. */
export class Conversation {
  /** Whether Codex has a record of the thread. It writes none before the first turn. */
  isRecorded: boolean;

  readonly #server: Server;
  readonly #thread: Thread;
  readonly #session: Opening["listener"];
  readonly #router: Router;
  #current?: HostTurn;
  /** What arrives before Codex has said which turn a prompt became. Until then, nobody can tell whose it is. */
  #held?: Call[];
  #gone?: Failure;

  constructor(server: Server, thread: Thread, { listener, resume, tools, failFast }: Opening) {
    this.#server = server;
    this.#thread = thread;
    this.#session = listener;
    this.isRecorded = resume !== undefined;
    this.#router = new Router(server, {
      threadId: thread.id,
      session: listener,
      tools,
      failFast,
      current: () => this.#current,
      claim: (turnId) => this.#claim(turnId),
      recorded: () => {
        if (this.isRecorded) return;
        this.isRecorded = true;
        this.announce();
      },
    });
  }

  /** The listener of the open turn, or else the session's. */
  get listener(): Listener {
    return this.#current?.listener ?? this.#session;
  }

  /** Reports the thread's id. */
  announce(): void {
    this.listener.emit({ type: "session.bound", agentSessionId: this.#thread.id, resumable: this.isRecorded });
  }

  async prompt(input: unknown[], context: TurnContext, outputSchema?: JsonSchema): Promise<Outcome> {
    if (this.#current) throw new DroverError("session_busy", "Codex is still in a turn. Wait for its outcome.");
    if (context.signal.aborted) return { status: "interrupted" };
    if (this.#gone) return { status: "failed", error: this.#gone };
    const turn = this.#open(context);
    this.#held = [];
    const params = {
      threadId: this.#thread.id,
      input,
      outputSchema,
      clientUserMessageId: this.#thread.mark + randomUUID(),
    };
    this.#server.rpc.call("turn/start", params, (error, result) => {
      const held = this.#held ?? [];
      this.#held = undefined;
      // The server has gone, and `end` follows.
      if (error && refusalOf(error) === undefined) return;
      if (!error) turn.id = read(turnReport, result, "answer to turn/start").turn.id;
      for (const call of held) this.#router.route(call);
      if (error) turn.abandon({ status: "failed", error: explainRefusal(error) });
    });
    return turn.outcome;
  }

  async steer(input: unknown[]): Promise<Delivery> {
    return this.#current?.steer(input, this.#thread.mark + randomUUID()) ?? "rejected";
  }

  receive(call: Call): void {
    if (this.#held) this.#held.push(call);
    else this.#router.route(call);
  }

  /** Ends the open turn, since the server has gone. */
  end(failure: Failure): void {
    this.#gone = failure;
    this.#router.end();
    this.#current?.abandon({ status: "failed", error: failure });
  }

  #claim(turnId: string): HostTurn | undefined {
    if (this.#current) return this.#current.id === turnId ? this.#current : undefined;
    let turn: HostTurn | undefined;
    this.#session.agentTurn((context) => {
      turn = this.#open(context);
      turn.id = turnId;
      return turn.outcome;
    });
    return turn;
  }

  #open(context: TurnContext): HostTurn {
    const onEnd = (): void => {
      this.#current = undefined;
      // Codex may have started a turn of its own while this one's commands were being stopped.
      this.#router.adoptStray();
    };
    this.#current = new HostTurn(context, onEnd, (error) => this.#server.agent.fail(toFailure(error, "protocol")));
    return this.#current;
  }
}

function explainRefusal(error: DroverError): Failure {
  return { code: error.message.includes("maximum length") ? "too_large" : "invalid_options", message: error.message };
}
