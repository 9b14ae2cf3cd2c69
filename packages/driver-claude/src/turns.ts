import {
  type Deferred,
  deferred,
  DroverError,
  type Failure,
  type Listener,
  onAbort,
  type Outcome,
  type SessionListener,
  type TurnContext,
} from "@drover/core";
import type { UserMessage } from "./input.ts";
import { outcomeOf, retryFailure, type Trouble } from "./outcome.ts";
import { type Delivery, type SteerChannel, Steers } from "./steers.ts";
import type { Result, Retry } from "./wire.ts";

/** What turns need from the connection. */
export interface TurnEffects extends SteerChannel {
  /** Tells Claude Code to stop. Gives a function that waits for its commands to be gone. Neither rejects. */
  readonly interrupt: () => Promise<() => Promise<void>>;
  /** Called while a turn that did not complete can still be reported to. */
  readonly cutShort: () => void;
  /** Called when a turn no longer listens, just before its outcome is given. */
  readonly ended: () => void;
  readonly redact: (text: string) => string;
}

interface Turn {
  readonly context: TurnContext;
  /** The prompt's id. A turn that Claude Code started has none. */
  readonly uuid: string | undefined;
  readonly outcome: Deferred<Outcome>;
  readonly steers: Steers;
  /** What the results so far amount to. A steer that came too late for one of them gets another. */
  answer?: Outcome;
  stopListening?: () => void;
  /** Set once we have chosen to stop the turn: how it will end, whatever Claude Code calls it. */
  stop?: { readonly outcome: Outcome; readonly sent: ReturnType<TurnEffects["interrupt"]> };
  /** Claude Code is done with the prompt, and no result will name it. */
  dropped?: boolean;
  ending?: boolean;
}

const unanswered: Failure = { code: "model_error", message: "Claude Code ended the turn without an answer." };

/** Decides where a turn begins and ends. Claude Code also starts turns itself, before or between ours. */
export class Turns {
  readonly #session: SessionListener;
  readonly #effects: TurnEffects;
  #turn: Turn | undefined;
  /** Claude Code has begun a turn, ours or its own, and not given its result. */
  #working = false;
  #trouble: Trouble = {};

  constructor(session: SessionListener, effects: TurnEffects) {
    this.#session = session;
    this.#effects = effects;
  }

  /** Where events and questions go now. */
  get listener(): Listener {
    return this.#turn?.context ?? this.#session;
  }

  /** Whether a turn is open. */
  get busy(): boolean {
    return this.#turn !== undefined;
  }

  /** Opens the turn of a prompt, which `send` then delivers. */
  prompt(uuid: string, context: TurnContext, send: () => void): Promise<Outcome> {
    if (this.#turn) throw new DroverError("session_busy", "Claude Code is in a turn. Wait for it, or cancel it.");
    if (context.signal.aborted) return Promise.resolve({ status: "interrupted" });
    send();
    return this.#open(context, uuid);
  }

  /** Adds a message to the open turn. */
  async steer(message: UserMessage): Promise<Delivery> {
    return this.#turn && !this.#turn.stop ? this.#turn.steers.add(message) : "rejected";
  }

  /** Claude Code has put a message in the conversation. */
  started(uuid: unknown): void {
    this.#turn?.steers.advance(uuid, "started");
  }

  /** The model is replying to the main agent. */
  replying(): void {
    this.#turn?.steers.confirm();
  }

  /** Claude Code has begun a turn. */
  begin(): void {
    this.#working = true;
    if (!this.#turn) this.#session.agentTurn((context) => this.#open(context, undefined));
  }

  /** Keeps what explains a failure, for the result to come. */
  note(trouble: Trouble): void {
    this.#trouble = { ...this.#trouble, ...trouble };
  }

  /** Claude Code will try a model call again. With `failFast`, a rate limit or an overload ends the turn instead. */
  retry(retry: Retry, failFast = false): void {
    const error = retryFailure(retry);
    const { attempt, max_retries: maxAttempts, retry_delay_ms: delayMs, usage_limit } = retry;
    if (usage_limit) this.note({ resetsAt: usage_limit.resets_at });
    // One retry lets Claude Code renew a token. Nine more, over minutes, would not mend a bad key.
    const hopeless = error.code === "auth" && this.#trouble.kind === retry.error && attempt !== 1;
    this.note({ kind: retry.error });
    const refused = error.code === "rate_limited" || error.code === "overloaded";
    if (hopeless || (failFast && refused)) this.stop({ status: "failed", error });
    else this.listener.emit({ type: "retry", error, attempt, maxAttempts, delayMs });
  }

  /** Takes a result, which may answer something other than the open prompt. */
  result(result: Result, typed: boolean): void {
    const outcome = outcomeOf(result, this.#trouble);
    this.#working = false;
    this.#trouble = {};
    const turn = this.#turn;
    if (!turn) return;
    const steered = (result.user_message_uuids ?? []).filter((uuid) => turn.steers.advance(uuid, "over"));
    if (turn.uuid === undefined || steered.length > 0 || answers(result, turn.uuid)) {
      const empty = outcome.status === "completed" && outcome.text === "" && result.local_command === undefined;
      if (!empty || outcome.output !== undefined) turn.answer = outcome;
      else turn.answer ??= turn.uuid === undefined || typed ? outcome : { status: "failed", error: unanswered };
      // Claude Code would go on to the steer, whose answer must not hide the failure.
      if (turn.answer.status !== "completed" && turn.steers.outstanding) this.stop(turn.answer);
    }
    this.#endIfDone(turn);
  }

  /** Claude Code is done with a message. One that was cancelled before it began gets no result. */
  drop(uuid: unknown): void {
    const turn = this.#turn;
    if (!turn) return;
    if (turn.uuid !== undefined && turn.uuid === uuid) turn.dropped = true;
    else turn.steers.advance(uuid, "over");
    this.#endIfDone(turn);
  }

  /** Stops the open turn, once, and makes it end with this outcome. */
  stop(outcome: Outcome): void {
    const turn = this.#turn;
    if (!turn || turn.stop) return;
    turn.steers.withdraw();
    turn.stop = { outcome, sent: this.#effects.interrupt() };
  }

  /** The process is gone. */
  close(error: Failure): void {
    this.#working = false;
    if (this.#turn) this.#settle(this.#turn, this.#turn.stop?.outcome ?? { status: "failed", error });
  }

  #open(context: TurnContext, uuid: string | undefined): Promise<Outcome> {
    const turn: Turn = { context, uuid, outcome: deferred(), steers: new Steers(this.#effects) };
    this.#turn = turn;
    turn.stopListening = onAbort(context.signal, () => this.stop({ status: "interrupted" }));
    return turn.outcome.promise;
  }

  /** Claude Code starts on a waiting steer as it gives a result, too soon to take it back, so the turn stays open. */
  #endIfDone(turn: Turn): void {
    const { stop, answer, dropped, steers } = turn;
    if (this.#working || steers.outstanding || !(answer || dropped)) return;
    if (!stop) return this.#settle(turn, answer ?? { status: "failed", error: unanswered });
    if (turn.ending) return;
    turn.ending = true;
    // Waiting for `sent` also keeps a late interrupt from landing on the next turn.
    void stop.sent.then((commandsGone) => commandsGone()).then(() => this.#settle(turn, stop.outcome));
  }

  #settle(turn: Turn, outcome: Outcome): void {
    if (this.#turn !== turn) return;
    if (outcome.status !== "completed") this.#effects.cutShort();
    this.#turn = undefined;
    turn.stopListening?.();
    turn.steers.end();
    this.#effects.ended();
    const { redact } = this.#effects;
    const error = outcome.status === "failed" && { ...outcome.error, message: redact(outcome.error.message) };
    turn.outcome.resolve(error ? { status: "failed", error } : outcome);
    // Claude Code began a turn of its own while we waited for commands to end.
    if (this.#working) this.begin();
  }
}

/** A result that names no prompt is that of a crash, unless its origin says that Claude Code started the turn. */
function answers({ user_message_uuids: uuids, origin }: Result, uuid: string): boolean {
  return uuids?.length ? uuids.includes(uuid) : (origin?.kind ?? "human") === "human";
}
