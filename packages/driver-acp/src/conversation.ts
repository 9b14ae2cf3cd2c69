import {
  type AgentEvent,
  DroverError,
  type Failure,
  type Listener,
  type Outcome,
  type Part,
  type TurnContext,
} from "@drover/core";
import { explainCause } from "./failures.ts";
import type { Served } from "./host-tools.ts";
import { asPreface, toPrompt } from "./input.ts";
import type { Link, Receiver } from "./link.ts";
import { type Attached, routeOfInstructions } from "./open-session.ts";
import type { Fields, Sign } from "./preset.ts";
import type { RequestId } from "./rpc.ts";
import { Selection } from "./selection.ts";
import { Stretch } from "./stretch.ts";
import { Turn } from "./turn.ts";
import { Meter } from "./usage.ts";
import { permissionRequest } from "./wire.ts";

const modelOutput = new Set<unknown>(["agent_message_chunk", "agent_thought_chunk", "tool_call"]);

/** One session: routes what the agent sends to the open turn, or else to the session's listener. */
export class Conversation implements Receiver {
  readonly #link: Link;
  readonly #opening: Served;
  readonly #meter: Meter;
  #sessionId = "";
  #selection?: Selection;
  #stretch: Stretch;
  #turn?: Turn;
  /** Whether the agent has a record of the session. Most write none before the first turn. */
  #isRecorded: boolean;
  /** Set from a load until the next prompt, since some agents are still replaying after they have answered. */
  #isReplaying: boolean;
  /** Instructions that go before each prompt until one completes: an agent may forget a turn that did not. */
  #preface: Part[];
  #gone?: Failure;

  constructor(link: Link, opening: Served) {
    this.#link = link;
    this.#opening = opening;
    this.#isRecorded = opening.resume !== undefined;
    this.#isReplaying = this.#isRecorded;
    this.#meter = new Meter(!this.#isRecorded, link.profile.inputIncludesCache);
    this.#stretch = new Stretch(link, opening, opening.listener);
    this.#preface = link.instructions && routeOfInstructions(link) === "prompt" ? [asPreface(link.instructions)] : [];
  }

  /** Takes on the session that the agent opened, and applies its settings. */
  async attach(session: Attached): Promise<void> {
    this.#sessionId = session.sessionId;
    this.#selection = new Selection(this.#link, this.#opening, session);
    await this.#selection.apply();
    this.#announce();
  }

  async prompt(parts: readonly Part[], context: TurnContext): Promise<Outcome> {
    const prompt = toPrompt(this.#link, [...this.#preface, ...parts]);
    if (this.#turn) {
      throw new DroverError("session_busy", `${this.#link.profile.name} is still in a turn. Wait for its outcome.`);
    }
    if (context.signal.aborted) return { status: "interrupted" };
    if (this.#gone) return { status: "failed", error: this.#gone };

    this.#isReplaying = false;
    this.#meter.begin();
    const turn = (this.#turn = new Turn(this.#link, this.#sessionId, this.#handOver(context)));
    const outcome = await turn.run(prompt, context.signal);
    if (outcome.status === "completed") {
      this.#preface = [];
      this.#noteRecorded();
    }
    const usage = this.#link.profile.signsUsage ? undefined : this.#meter.take(turn.response);
    if (usage) context.emit({ type: "usage", usage });
    this.#turn = undefined;
    this.#handOver(this.#opening.listener);
    return outcome;
  }

  async steer(parts: readonly Part[]): Promise<"injected" | "rejected" | "unknown"> {
    return this.#turn?.steer(toPrompt(this.#link, parts)) ?? "rejected";
  }

  /** Notes that the agent has gone. An open turn ends by its request, whose answer may still be on its way. */
  end(failure: Failure): void {
    this.#gone ??= failure;
    if (!this.#turn) this.#stretch.end();
  }

  /** Fails the open turn before a close. Some agents finish a turn as they leave, and that must not count. */
  abandon(failure: Failure): void {
    this.#gone ??= failure;
    this.#turn?.stop({ status: "failed", error: this.#gone });
  }

  emit(event: AgentEvent): void {
    this.#stretch.listener.emit(event);
  }

  onUpdate(sessionId: unknown, update: Fields): void {
    const sign = this.#link.profile.signIn?.(update);
    if (sign) return this.#heed(sign);
    // Another session's updates are a subagent's, and no part of this answer.
    if (sessionId !== this.#sessionId && this.#sessionId !== "") return;
    const kind = update.sessionUpdate;
    if (kind === "usage_update") return this.#meter.observe(update);
    if (kind === "current_mode_update" || kind === "config_option_update") return this.#selection?.observe(update);
    if (this.#isReplaying && kind !== "notice") return;
    if (!this.#isRecorded && this.#turn && modelOutput.has(kind)) this.#noteRecorded();
    this.#stretch.translator.push(update);
  }

  onPermission(id: RequestId, params: unknown): void {
    const request = permissionRequest.safeParse(params).data;
    if (request) return this.#stretch.approvals.ask(id, request, request.sessionId === this.#sessionId);
    this.#stretch.translator.notice("warning", "A permission request was not valid ACP, and was refused.");
    this.#link.rpc.respond(id, { error: { code: -32602, message: "Invalid params" } });
  }

  onElicitation(id: RequestId, params: unknown): void {
    this.#stretch.approvals.elicit(id, params);
  }

  onWithdrawn(id: unknown): void {
    this.#stretch.approvals.withdraw(id);
  }

  // A subagent's signs count too. Those outside a turn are of history, which an agent copies or replays.
  #heed(sign: Sign): void {
    if (!this.#turn) return;
    if (sign.type === "usage") return this.emit(sign);
    this.#stretch.translator.discard();
    if (sign.type === "restart") return;
    const { cause, ...retry } = sign;
    const error = explainCause(this.#link, this.#link.channel.redact(cause));
    const givesUp = this.#opening.failFast && (error.code === "rate_limited" || error.code === "overloaded");
    if (givesUp) this.#turn.stop({ status: "failed", error });
    else this.emit({ ...retry, error });
  }

  #handOver(listener: Listener): Stretch {
    this.#stretch.end();
    return (this.#stretch = new Stretch(this.#link, this.#opening, listener, this.#stretch));
  }

  // Also for an agent that cannot resume: trying then fails, where starting again would silently lose the conversation.
  #noteRecorded(): void {
    if (this.#isRecorded) return;
    this.#isRecorded = true;
    this.#announce();
  }

  #announce(): void {
    this.emit({ type: "session.bound", agentSessionId: this.#sessionId, resumable: this.#isRecorded });
  }
}
