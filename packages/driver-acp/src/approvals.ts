import type { RequestPermissionResponse } from "@agentclientprotocol/sdk";
import type { Decision, Listener } from "@drover/core";
import { toAction } from "./actions.ts";
import type { Link } from "./link.ts";
import type { RequestId } from "./rpc.ts";
import type { Translator } from "./translate.ts";
import type { PermissionRequest } from "./wire.ts";

/** The permission requests of one turn, or of the time between two. Each is answered exactly once. */
export class Approvals {
  readonly #link: Link;
  readonly #cwd: string;
  readonly #listener: Listener;
  readonly #translator: Translator;
  readonly #open = new Map<unknown, () => void>();
  #isClosed = false;
  /** How many tool calls had begun when an action was last refused. */
  #deniedAt?: number;

  constructor(link: Link, cwd: string, listener: Listener, translator: Translator) {
    this.#link = link;
    this.#cwd = cwd;
    this.#listener = listener;
    this.#translator = translator;
  }

  /** Whether no tool call has begun since an action was refused. Some agents end the turn at a refusal. */
  get endedOnDenial(): boolean {
    return this.#deniedAt === this.#translator.tools.count;
  }

  /** Puts a request to the host. A subagent's call ids are its own, so its request takes nothing from our calls. */
  ask(id: RequestId, { toolCall, options }: PermissionRequest, isOwn: boolean): void {
    if (this.#isClosed) return this.#respond(id, undefined);
    const call = isOwn ? this.#translator.tools.update({ ...toolCall, status: "pending" }, true) : undefined;
    const action = toAction(call?.fields ?? toolCall, call?.id, this.#cwd, this.#link.profile);
    const withdrawn = new AbortController();
    this.withdraw(id);
    this.#open.set(id, () => {
      withdrawn.abort();
      this.#respond(id, undefined);
    });

    const answer = (decision: Decision): void => {
      if (withdrawn.signal.aborted) return;
      this.#open.delete(id);
      const grant = decision === "allow" ? grantOption(options, this.#link.profile.plainAllowIds) : undefined;
      if (grant !== undefined) return this.#respond(id, grant);
      if (decision === "allow") {
        const cause = "the agent offered no single way to allow it just once";
        this.#translator.notice("warning", `"${action.title}" was refused after all: ${cause}.`);
      }
      this.#deniedAt = this.#translator.tools.count;
      if (call?.state === "open") call.state = "denied";
      this.#respond(id, refuseOption(options));
    };
    void (async () => this.#listener.approve(action, withdrawn.signal))().then(answer, () => answer("deny"));
  }

  /** Closes a request that the agent no longer waits for. */
  withdraw(id: unknown): void {
    const withdraw = this.#open.get(id);
    this.#open.delete(id);
    withdraw?.();
  }

  /** Closes all requests, and any that still arrive. An agent may not finish cancelling until they are answered. */
  close(): void {
    this.#isClosed = true;
    for (const id of this.#open.keys()) this.withdraw(id);
  }

  #respond(id: RequestId, optionId: string | undefined): void {
    const result: RequestPermissionResponse = {
      outcome: optionId === undefined ? { outcome: "cancelled" } : { outcome: "selected", optionId },
    };
    this.#link.rpc.respond(id, { result });
  }
}

/** Several ways to allow once are the answers to a question, or one of them also changes the mode. */
function grantOption(options: PermissionRequest["options"], plainIds: readonly string[] = []): string | undefined {
  const once = options.filter(({ kind }) => kind === "allow_once").map(({ optionId }) => optionId);
  return once.length === 1 ? once[0] : once.find((id) => plainIds.includes(id));
}

function refuseOption(options: PermissionRequest["options"]): string | undefined {
  const ofKind = (wanted: string): string | undefined => options.find(({ kind }) => kind === wanted)?.optionId;
  return ofKind("reject_once") ?? ofKind("reject_always");
}
