import type { AgentEvent, Failure, Opening, Outcome, TurnContext } from "@drover/core";
import { Control } from "./control.ts";
import type { UserMessage } from "./input.ts";
import { startupFailure } from "./outcome.ts";
import type { Plan } from "./launch.ts";
import type { Delivery } from "./steers.ts";
import { ToolCalls } from "./tool-calls.ts";
import { Translator } from "./translate.ts";
import { Turns } from "./turns.ts";
import {
  assistantSchema,
  decode,
  type Frame,
  isFrame,
  rateLimitSchema,
  resultSchema,
  retrySchema,
  userSchema,
} from "./wire.ts";

/** What a conversation needs of the process. */
export interface Peer {
  readonly send: (message: object) => void;
  readonly fail: (failure: Failure) => void;
  readonly redact: (text: string) => string;
  /** Notes the commands that began since that time. Gives a function that waits for them to end. Neither rejects. */
  readonly watchCommands: (since: number) => Promise<() => Promise<void>>;
}

/** The protocol of one Claude Code process: it hands each line to the part that acts on it. It does no I/O. */
export class Conversation {
  readonly control: Control;
  readonly #peer: Peer;
  readonly #sessionId: string;
  readonly #turns: Turns;
  readonly #tools: ToolCalls;
  readonly #translator: Translator;
  /** Whether the process was given a conversation to continue or to copy. */
  readonly #continues: boolean;
  readonly #failFast: boolean | undefined;
  readonly #typed: boolean;
  #ready = false;
  #closing = false;
  #resumable: boolean;
  #lastReplyId?: string;

  constructor(
    opening: Opening,
    { sessionId, forkOf, schema }: Pick<Plan, "sessionId" | "forkOf" | "schema">,
    peer: Peer,
  ) {
    this.#peer = peer;
    this.#sessionId = sessionId;
    this.#typed = schema !== undefined;
    this.#failFast = opening.failFast;
    this.#continues = opening.resume !== undefined;
    this.#resumable = this.#continues && forkOf === undefined;
    this.#tools = new ToolCalls(opening.cwd, opening.tools);
    this.#translator = new Translator(this.#tools, this.emit);
    this.control = new Control(peer.send, () => this.#turns.listener, opening.tools);
    this.#turns = new Turns(opening.listener, {
      send: peer.send,
      request: (request) => this.control.request(request),
      interrupt: () => this.#interrupt(),
      cutShort: () => {
        this.control.withdrawAll();
        for (const event of this.#tools.abandonAll()) this.emit(event);
      },
      ended: () => this.control.askAgain(),
      redact: peer.redact,
    });
  }

  /** Reports to the open turn, or else to the session. */
  readonly emit = (event: AgentEvent): void => this.#turns.listener.emit(event);

  /** Whether Claude Code has a record to resume from. */
  get resumable(): boolean {
    return this.#resumable;
  }

  /** Whether a turn is open. */
  get busy(): boolean {
    return this.#turns.busy;
  }

  /** The handshake is over. */
  ready(): void {
    this.#ready = true;
  }

  /** Reports the session's id and, for a copy that is not saved yet, where it ends. */
  announce(forkPoint?: string): void {
    this.emit({
      type: "session.bound",
      agentSessionId: this.#sessionId,
      resumable: this.#resumable,
      ...(forkPoint && { forkPoint }),
    });
  }

  /** Claude Code has written its record. */
  recorded(): void {
    if (this.#resumable) return;
    this.#resumable = true;
    this.announce();
  }

  /** Names the row of the record that will hold the model's latest message. */
  get lastReplyId(): string | undefined {
    return this.#lastReplyId;
  }

  /** Runs the turn of one message. */
  prompt(message: UserMessage, context: TurnContext): Promise<Outcome> {
    return this.#turns.prompt(message.uuid, context, () => this.#peer.send(message));
  }

  /** Adds a message to the open turn. */
  steer(message: UserMessage): Promise<Delivery> {
    return this.#turns.steer(message);
  }

  /** Takes one line. Throws if it is a message that must be acted on and cannot be read. */
  receive(frame: Frame): void {
    const parent = typeof frame.parent_tool_use_id === "string" ? frame.parent_tool_use_id : undefined;
    switch (frame.type) {
      case "stream_event":
        if (parent !== undefined || !isFrame(frame.event)) return;
        if (frame.event.type === "message_start") this.#turns.replying();
        return this.#translator.stream(frame.event);
      case "assistant": {
        const assistant = decode(assistantSchema, frame, "assistant");
        if (parent === undefined) this.#turns.note({ kind: assistant.error });
        if (parent === undefined && assistant.message.model !== "<synthetic>") {
          this.#turns.replying();
          if (typeof frame.uuid === "string") this.#lastReplyId = frame.uuid;
        }
        return this.#translator.assistant(assistant, parent);
      }
      case "user":
        return this.#translator.user(decode(userSchema, frame, "user"), parent);
      case "result":
        return this.#result(frame);
      case "system":
        return this.#system(frame);
      case "command_lifecycle":
        if (frame.state === "started") this.#turns.started(frame.command_uuid);
        if (frame.state === "cancelled" || frame.state === "completed") this.#turns.drop(frame.command_uuid);
        return;
      case "rate_limit_event": {
        const limit = rateLimitSchema.parse(frame.rate_limit_info);
        return this.#turns.note({ resetsAt: limit?.status === "rejected" ? limit.resetsAt : undefined });
      }
      case "control_request":
        return this.control.onRequest(frame);
      case "control_response":
        return this.control.onResponse(frame);
      case "control_cancel_request":
        return this.control.withdraw(frame.request_id);
    }
  }

  /** We are about to close. At the mere end of its input, Claude Code would carry on with its turn. */
  abandon(cause: Failure): void {
    this.#closing = true;
    this.#turns.stop({ status: "failed", error: cause });
  }

  /** The process is gone. */
  close(cause: Failure): void {
    this.control.withdrawAll();
    this.#turns.close(cause);
  }

  #system(frame: Frame): void {
    if (frame.subtype === "init") {
      if (this.#isOurs(frame)) this.#turns.begin();
    } else if (frame.subtype === "api_retry") {
      // A subagent's retry also comes here, so unfinished blocks are discarded only when the next call starts.
      this.#turns.retry(retrySchema.parse(frame), this.#failFast);
    } else if (frame.subtype === "compact_boundary") {
      this.emit({ type: "notice", level: "info", message: "Claude Code compacted the conversation." });
    } else if (frame.subtype === "model_fallback" && typeof frame.fallback_model === "string") {
      const message = this.#peer.redact(`Claude Code fell back to the model ${frame.fallback_model}.`);
      this.emit({ type: "notice", level: "warning", message });
    }
  }

  #result(frame: Frame): void {
    const result = decode(resultSchema, frame, "result");
    if (!this.#ready && result.is_error) return this.#peer.fail(startupFailure(result, this.#continues));
    if (!this.#isOurs(frame)) return;
    this.#translator.result(result);
    // Claude Code saves its record before it gives a prompt's result.
    if (result.user_message_uuids?.length) this.recorded();
    this.#turns.result(result, this.#typed);
  }

  #isOurs({ session_id: id }: Frame): boolean {
    if (typeof id !== "string" || id === this.#sessionId) return true;
    const message = `Claude Code is in the session ${id}, not in ${this.#sessionId} as it was asked.`;
    this.#peer.fail({ code: this.#continues || this.#resumable ? "resume_failed" : "protocol", message });
    return false;
  }

  async #interrupt(): Promise<() => Promise<void>> {
    // A close clears the commands itself, and cannot wait: it ends stdin next.
    const since = this.#closing ? undefined : this.#tools.oldestCommand();
    const commandsGone = since === undefined ? async () => {} : await this.#peer.watchCommands(since);
    // Without cancel_queued, a prompt that has not begun yet would run after the interrupt.
    this.control.notify({ subtype: "interrupt", cancel_queued: true });
    return commandsGone;
  }
}
