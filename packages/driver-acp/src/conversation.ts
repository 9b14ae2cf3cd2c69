import {
  type AgentEvent,
  DroverError,
  type Failure,
  type Listener,
  type Message,
  type Opening,
  type Outcome,
  type Part,
  toFailure,
  type TurnContext,
  within,
} from "@drover/core";
import { orFail } from "./failures.ts";
import { toMessages } from "./history.ts";
import { asPreface, toPrompt } from "./input.ts";
import type { Link, Receiver } from "./link.ts";
import { type Attached, routeOfInstructions, sessionParams } from "./open-session.ts";
import type { Fields } from "./preset.ts";
import type { RequestId } from "./rpc.ts";
import { Selection } from "./selection.ts";
import { Stretch } from "./stretch.ts";
import { Turn } from "./turn.ts";
import { Meter } from "./usage.ts";
import { permissionRequest, sessionReport } from "./wire.ts";

const replayMs = 60_000;
const modelOutput = new Set<unknown>(["agent_message_chunk", "agent_thought_chunk", "tool_call"]);

/** One session: routes what the agent sends to the open turn, or else to the session's listener. */
export class Conversation implements Receiver {
  readonly #link: Link;
  readonly #opening: Opening;
  readonly #meter: Meter;
  #sessionId = "";
  #selection?: Selection;
  #stretch: Stretch;
  #turn?: Turn;
  /** Whether the agent has a record of the session. Most write none before the first turn. */
  #isRecorded: boolean;
  /** Set from a load until the next prompt, since some agents are still replaying after they have answered. */
  #onReplay?: (update: Fields) => void;
  #reading?: Promise<Message[]>;
  /** Instructions that go before each prompt until one completes: an agent may forget a turn that did not. */
  #preface: Part[];
  #gone?: Failure;

  constructor(link: Link, opening: Opening) {
    this.#link = link;
    this.#opening = opening;
    this.#isRecorded = opening.resume !== undefined;
    if (this.#isRecorded) this.#onReplay = () => {};
    this.#meter = new Meter(!this.#isRecorded, link.profile.inputIncludesCache);
    this.#stretch = new Stretch(link, opening.cwd, opening.listener);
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
    if (this.#reading) await this.#reading.catch(() => {});
    this.#requireIdle();
    if (context.signal.aborted) return { status: "interrupted" };
    if (this.#gone) return { status: "failed", error: this.#gone };

    this.#onReplay = undefined;
    this.#meter.begin();
    const turn = (this.#turn = new Turn(this.#link, this.#sessionId, this.#handOver(context)));
    const outcome = await turn.run(prompt, context.signal);
    if (outcome.status === "completed") {
      this.#preface = [];
      this.#noteRecorded();
    }
    const isPartial = this.#link.profile.usageIsLastCall && this.#stretch.translator.tools.wereUsed;
    const usage = this.#meter.take(isPartial ? undefined : turn.response);
    if (usage) context.emit({ type: "usage", usage });
    this.#turn = undefined;
    this.#handOver(this.#opening.listener);
    return outcome;
  }

  async steer(parts: readonly Part[]): Promise<"injected" | "rejected" | "unknown"> {
    return this.#turn?.steer(toPrompt(this.#link, parts)) ?? "rejected";
  }

  /** Has the agent replay its record. */
  async history(): Promise<Message[]> {
    this.#requireIdle();
    if (!this.#isRecorded) return [];
    return (this.#reading ??= this.#replay().finally(() => (this.#reading = undefined)));
  }

  /** Notes that the agent has gone. An open turn ends by its request, whose answer may still be on its way. */
  end(failure: Failure): void {
    this.#gone ??= failure;
    if (!this.#turn) this.#stretch.end();
  }

  /** Fails the open turn before a close. Some agents finish a turn as they leave, and that must not count. */
  abandon(failure: Failure): void {
    this.#turn?.stop({ status: "failed", error: failure });
    this.#gone ??= failure;
  }

  emit(event: AgentEvent): void {
    this.#stretch.listener.emit(event);
  }

  onUpdate(sessionId: unknown, update: Fields): void {
    // Another session's updates are a subagent's, and no part of this answer.
    if (sessionId !== this.#sessionId && this.#sessionId !== "") return;
    const kind = update.sessionUpdate;
    if (kind === "usage_update") return this.#meter.observe(update);
    if (kind === "current_mode_update" || kind === "config_option_update") return this.#selection?.observe(update);
    if (this.#onReplay && kind !== "notice") return this.#onReplay(update);
    if (!this.#isRecorded && this.#turn && modelOutput.has(kind)) this.#noteRecorded();
    this.#stretch.translator.push(update);
  }

  onPermission(id: RequestId, params: unknown): void {
    const request = permissionRequest.safeParse(params).data;
    if (request) return this.#stretch.approvals.ask(id, request);
    this.#stretch.translator.notice("warning", "A permission request was not valid ACP, and was refused.");
    this.#link.rpc.respond(id, { error: { code: -32602, message: "Invalid params" } });
  }

  onWithdrawn(id: unknown): void {
    this.#stretch.approvals.withdraw(id);
  }

  async #replay(): Promise<Message[]> {
    const { rpc, channel, profile } = this.#link;
    const sessionId = this.#sessionId;
    const updates: Fields[] = [];
    const load = async (): Promise<Message[]> => {
      const request = rpc.request("session/load", { ...sessionParams(this.#link, this.#opening), sessionId });
      const report = sessionReport.parse(await orFail(this.#link, "protocol", "replay the session", request));
      await this.#selection?.apply({ ...report, sessionId });
      return toMessages(updates);
    };
    this.#onReplay = (update) => void updates.push(update);
    this.#selection?.suspend();
    try {
      const messages = await within(replayMs, load());
      if (messages) return messages;
      throw new DroverError("timeout", `${profile.name} did not replay the session within ${replayMs} ms.`);
    } catch (error) {
      // A load resets some agents' modes, so after half of one, access may no longer hold.
      channel.fail(toFailure(error, "protocol"));
      await channel.closed;
      throw error;
    } finally {
      this.#onReplay = () => {};
    }
  }

  #handOver(listener: Listener): Stretch {
    this.#stretch.end();
    return (this.#stretch = new Stretch(this.#link, this.#opening.cwd, listener, this.#stretch));
  }

  #requireIdle(): void {
    if (!this.#turn) return;
    throw new DroverError("session_busy", `${this.#link.profile.name} is still in a turn. Wait for its outcome.`);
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
