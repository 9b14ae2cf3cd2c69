import type { Turn } from "@drover/backend";
import { type EventOf, type SessionEvent, toFailure, type TurnResult } from "@drover/core";

/** A block of text or of reasoning. */
interface Block {
  readonly kind: "text" | "reasoning";
  readonly id: string;
}

type Call = Pick<EventOf<"tool.started">, "toolCallId" | "name" | "title" | "input">;

/** How a turn ended, as far as could be read. */
export type Ending = Pick<TurnResult, "status" | "error" | "reason" | "usage" | "output" | "diff">;

/** A turn in the strict order that UI protocols need: whatever is opened is closed, and `end` always comes last. */
export type Moment =
  | ({ readonly type: "open" } & Block)
  | ({ readonly type: "delta"; readonly text: string } & Block)
  | ({ readonly type: "close"; readonly discarded: boolean } & Block)
  /** A tool call, once its arguments are known. */
  | { readonly type: "call"; readonly call: Call }
  | ({ readonly type: "return" } & Pick<EventOf<"tool.completed">, "toolCallId" | "status" | "output">)
  /** What the protocols have no word for. `call` is the unfinished tool call that an approval concerns. */
  | { readonly type: "aside"; readonly event: SessionEvent; readonly call?: Call }
  | { readonly type: "end"; readonly ending: Ending };

/** The moments of a turn, until `signal` aborts. It does not throw: a turn that cannot be read ends as failed. */
export async function* momentsOf(turn: Turn, signal: AbortSignal): AsyncGenerator<Moment> {
  const scene = new Scene();
  let result: Ending;
  try {
    for await (const event of turn.events({ follow: true, signal })) yield* scene.take(event);
    if (signal.aborted) return;
    result = await turn.result;
  } catch (error) {
    result = { status: "failed", error: toFailure(error, "store") };
  }
  yield* scene.clear();
  const { status, error, reason, usage, output, diff } = result;
  yield { type: "end", ending: { status, error, reason, usage, output, diff } };
}

/** Why a turn did not complete, for a person. */
export function describeEnding({ error, reason }: Ending): string {
  return error?.message ?? `The turn was interrupted (${reason}).`;
}

/** What is open. */
class Scene {
  readonly #blocks = new Map<string, Block>();
  readonly #calls = new Map<string, Call>();
  readonly #announced = new Set<string>();
  /** Tool call ids, by approval id. */
  readonly #asking = new Map<string, string | undefined>();

  *take(event: SessionEvent): Generator<Moment> {
    // A subagent's words would read as the agent's own. They come back as its tool call's output.
    if ("messageId" in event && event.parentToolCallId !== undefined) return;
    switch (event.type) {
      case "text.delta":
      case "reasoning.delta":
        return yield* this.#write(event.type === "text.delta" ? "text" : "reasoning", event);
      case "message.completed":
        // Retention may have dropped its deltas.
        if (!this.#blocks.has(idOf(event))) yield* this.#write("text", event);
        return yield* this.#close(idOf(event));
      case "message.discarded":
        return yield* this.#close(idOf(event), true);
      case "tool.started":
        yield* this.#endReasoning();
        this.#calls.set(event.toolCallId, event);
        return yield* this.#update(event);
      case "tool.updated":
        return yield* this.#update(event);
      case "tool.output.delta":
        return yield* this.#announce(event.toolCallId);
      case "tool.completed":
        return yield* this.#finish(event);
      case "approval.requested": {
        const { id, toolCallId = "" } = event.request;
        this.#asking.set(id, toolCallId);
        yield* this.#announce(toolCallId);
        return yield { type: "aside", event, call: this.#calls.get(toolCallId) };
      }
      case "approval.resolved":
        return yield { type: "aside", event, call: this.#calls.get(this.#asking.get(event.approvalId) ?? "") };
      case "question.asked":
      case "question.answered":
      case "file.changed":
      case "plan.updated":
      case "session.handoff":
      case "retry":
      case "notice":
      case "gap":
        return yield { type: "aside", event };
      default:
    }
  }

  *clear(): Generator<Moment> {
    for (const id of this.#blocks.keys()) yield* this.#close(id);
    for (const toolCallId of this.#calls.keys()) yield* this.#finish({ toolCallId, status: "interrupted" });
  }

  *#write(kind: Block["kind"], event: EventOf<"text.delta" | "reasoning.delta" | "message.completed">) {
    if (event.text === "") return;
    const block = { kind, id: idOf(event) };
    if (!this.#blocks.has(block.id)) {
      if (kind === "text") yield* this.#endReasoning();
      this.#blocks.set(block.id, block);
      yield { type: "open", ...block } as const;
    }
    yield { type: "delta", ...block, text: event.text } as const;
  }

  *#close(id: string, discarded = false): Generator<Moment> {
    const block = this.#blocks.get(id);
    this.#blocks.delete(id);
    if (block) yield { type: "close", ...block, discarded };
  }

  /** No event ends reasoning. It is over when the agent speaks or acts. */
  *#endReasoning(): Generator<Moment> {
    for (const { kind, id } of this.#blocks.values()) if (kind === "reasoning") yield* this.#close(id);
  }

  *#update({ toolCallId, title, input }: EventOf<"tool.started" | "tool.updated">): Generator<Moment> {
    const known = this.#calls.get(toolCallId);
    if (!known) return;
    const call = { toolCallId, name: known.name, title: title ?? known.title, input: input ?? known.input };
    this.#calls.set(toolCallId, call);
    // Some agents begin with an empty object, and AG-UI cannot take arguments back.
    if (Object.keys(call.input ?? {}).length > 0) yield* this.#announce(toolCallId);
  }

  *#announce(toolCallId: string): Generator<Moment> {
    const call = this.#calls.get(toolCallId);
    if (!call || this.#announced.has(toolCallId)) return;
    this.#announced.add(toolCallId);
    yield { type: "call", call };
  }

  *#finish({ toolCallId, status, output }: Omit<Extract<Moment, { type: "return" }>, "type">): Generator<Moment> {
    yield* this.#announce(toolCallId);
    this.#announced.delete(toolCallId);
    if (this.#calls.delete(toolCallId)) yield { type: "return", toolCallId, status, output };
  }
}

/** A `messageId` is unique only within its turn, and a page shows many turns. */
const idOf = ({ turnId, messageId }: { turnId?: string; messageId: string }): string => `${turnId}:${messageId}`;
