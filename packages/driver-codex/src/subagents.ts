import type { HostTurn } from "./host-turn.ts";
import type { Item } from "./wire.ts";

/** Remembers which tool call started each subagent's thread, and which turn last gave it work. */
export class Subagents {
  readonly #origins = new Map<string, Origin>();
  #latest?: Origin;

  /** Learns from an item that `owner` produced. */
  note(item: Item, owner: HostTurn | undefined): void {
    const threadIds = threadsGivenWork(item);
    if (!threadIds) return;
    this.#latest = { toolCallId: item.id, owner };
    for (const threadId of threadIds) this.#origins.set(threadId, this.#latest);
  }

  /** A new thread may speak before the call that started it has named it. That call is then the latest one. */
  originOf(threadId: string): Origin | undefined {
    return this.#origins.get(threadId) ?? this.#latest;
  }
}

/** The subagents that `item` names, if it is a call that gives them work. */
export function threadsGivenWork(item: Item): readonly string[] | undefined {
  if (item.type === "subAgentActivity") return givesWork.has(item.kind) ? [item.agentThreadId] : undefined;
  return item.type === "collabAgentToolCall" && givesWork.has(item.tool) ? item.receiverThreadIds : undefined;
}

interface Origin {
  readonly toolCallId: string;
  readonly owner: HostTurn | undefined;
}

const givesWork = new Set(["spawnAgent", "sendInput", "resumeAgent", "followupTask", "started", "interacted"]);
