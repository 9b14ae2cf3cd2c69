import type { ModelRequest } from "./request.ts";
import { defaultReply, type Reply, type Step } from "./steps.ts";

interface Script {
  readonly match: string | RegExp;
  readonly steps: readonly Step[];
  /** For each conversation, the steps that failed in it and are not served again. */
  readonly spent: Map<string, Set<number>>;
}

/**
 * Chooses the step for a request. The place in a script is read from the request itself, so any number of sessions can
 * run one script at once. Only failed calls leave no trace in a conversation, and have to be remembered.
 */
export class Scripts {
  readonly #scripts: Script[] = [];

  add(match: string | RegExp, steps: readonly Step[]): void {
    this.#scripts.push({ match, steps, spent: new Map() });
  }

  async replyTo(request: ModelRequest): Promise<Reply> {
    const script = this.#scripts.findLast(({ match }) => matches(request.prompt, match));
    if (script === undefined) return { text: defaultReply };

    const turn = `${request.conversation} ${request.messages.filter(({ role }) => role === "user").length}`;
    const spent = script.spent.get(turn) ?? new Set();
    const index = [...script.steps.keys()].filter((candidate) => !spent.has(candidate))[request.round];
    if (index === undefined) return { text: defaultReply };

    const step = script.steps[index]!;
    const reply = typeof step === "function" ? await step(request) : step;
    const fails = "error" in reply || reply.drop;
    if (fails && index < script.steps.length - 1) script.spent.set(turn, spent.add(index));
    return reply;
  }
}

/** Whether `text` contains `match`. Unlike `test`, `search` keeps no state in a global pattern. */
export function matches(text: string, match: string | RegExp): boolean {
  return typeof match === "string" ? text.includes(match) : text.search(match) !== -1;
}
