import type { ContentBlock } from "@agentclientprotocol/sdk";
import { deferred, onAbort, type Outcome, startTimer, toFailure, within } from "@drover/core";
import { explainRefusal, withDetail } from "./failures.ts";
import type { Link } from "./link.ts";
import { judge } from "./outcome.ts";
import { Refusal } from "./rpc.ts";
import type { Stretch } from "./stretch.ts";
import { dig } from "./wire.ts";

/** How long an agent has to end a cancelled turn before it is retired. */
const cancelMs = 5000;
/** How long a turn's outcome waits for the answer to a steer that crossed its end. */
const steerMs = 1000;

/** The requests of one turn: its prompt, its cancel and its steers. */
export class Turn {
  /** The result of `session/prompt`, once the agent has given one. */
  response?: unknown;

  readonly #link: Link;
  readonly #sessionId: string;
  readonly #stretch: Stretch;
  readonly #steers: Promise<unknown>[] = [];
  readonly #over = deferred<Outcome>();
  #isAnswered = false;
  /** What the turn ends as once it was told to stop. Agents call such a turn anything from `end_turn` to an error. */
  #verdict?: Outcome;
  #lagMs = 0;
  #stopTimer?: () => void;

  constructor(link: Link, sessionId: string, stretch: Stretch) {
    this.#link = link;
    this.#sessionId = sessionId;
    this.#stretch = stretch;
  }

  /** Sends the prompt, and ends the stretch. It never rejects. */
  async run(prompt: ContentBlock[], signal: AbortSignal): Promise<Outcome> {
    const { rpc, profile, channel } = this.#link;
    const request = rpc.request("session/prompt", { sessionId: this.#sessionId, prompt });
    const ignoreCancel = onAbort(signal, () => this.stop({ status: "interrupted" }));
    const [answer] = await Promise.allSettled([request]);
    ignoreCancel();
    this.#stopTimer?.();
    this.#isAnswered = true;
    if (answer.status === "fulfilled") this.response = answer.value;

    const waitMs = Math.max(profile.settleMs ?? 0, this.#lagMs);
    if (waitMs > 0) await within(waitMs, channel.closed);
    if (this.#steers.length > 0) await within(steerMs, Promise.all(this.#steers));
    const outcome = this.#verdict ?? this.#conclude(answer);
    this.#over.resolve(outcome);
    if (outcome.status === "failed") this.#stretch.translator.discardIfIn(outcome.error.message);
    this.#stretch.end();
    return outcome;
  }

  /** Adds a message to the turn. */
  async steer(prompt: ContentBlock[]): Promise<"injected" | "rejected" | "unknown"> {
    if (this.#isAnswered || this.#verdict) return "rejected";
    // Without this, a message that just misses the turn starts one that no response ever ends.
    const _meta = { steering: { idleBehavior: "promptRequired" } };
    const delivery = this.#link.rpc.request("_session/steering", { sessionId: this.#sessionId, prompt, _meta }).then(
      (answer) => {
        const outcome = dig(answer, "outcome");
        return outcome === "injected" ? outcome : outcome === "promptRequired" ? "rejected" : "unknown";
      },
      (error: unknown) => (error instanceof Refusal && [-32601, -32602].includes(error.code) ? "rejected" : "unknown"),
    );
    this.#steers.push(delivery);
    const said = await Promise.race([delivery, this.#over.promise.then(() => "unknown" as const)]);
    // An adapter says `injected` on taking the message, and drops it if the turn then ends early.
    return said === "injected" && (await this.#over.promise).status !== "completed" ? "unknown" : said;
  }

  /** Tells the agent to stop, once. Unless it has already answered, the turn will end as `verdict`. */
  stop(verdict: Outcome): void {
    if (this.#isAnswered || this.#verdict) return;
    this.#verdict = verdict;
    if (this.#stretch.translator.tools.hasOpenCommand) this.#lagMs = this.#link.profile.commandLagMs ?? 0;
    this.#link.rpc.cancel(this.#sessionId);
    const message = `${this.#link.profile.name} did not end a cancelled turn within ${cancelMs} ms, and was stopped.`;
    this.#stopTimer = startTimer(cancelMs, () => this.#link.channel.fail({ code: "timeout", message }));
    this.#stretch.translator.tools.isCancelled = true;
    this.#stretch.approvals.close();
  }

  #conclude(answer: PromiseSettledResult<unknown>): Outcome {
    try {
      if (answer.status === "rejected") throw answer.reason;
      return judge(this.#link, answer.value, this.#stretch.translator, this.#stretch.approvals.endedOnDenial);
    } catch (error) {
      if (!(error instanceof Refusal)) return { status: "failed", error: toFailure(error, "protocol") };
      const refusal = withDetail(error, this.#link.channel.redact(this.#stretch.translator.answer));
      return { status: "failed", error: explainRefusal(this.#link, refusal, "model_error", "answer") };
    }
  }
}
