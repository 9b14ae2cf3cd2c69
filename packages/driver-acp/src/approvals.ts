import type { RequestPermissionResponse } from "@agentclientprotocol/sdk";
import type { Listener } from "@drover/core";
import { toAction } from "./actions.ts";
import { isHostCall, type Served } from "./host-tools.ts";
import type { Link } from "./link.ts";
import { answersIn, fillForm } from "./questions.ts";
import type { RequestId } from "./rpc.ts";
import type { Translator } from "./translate.ts";
import { type PermissionRequest, textAt } from "./wire.ts";

/** The permission requests and questions of one turn, or of the time between two. Each is answered exactly once. */
export class Approvals {
  readonly #link: Link;
  readonly #opening: Served;
  readonly #listener: Listener;
  readonly #translator: Translator;
  readonly #open = new Map<unknown, () => void>();
  #isClosed = false;
  /** How many tool calls had begun when an action was last refused. */
  #deniedAt?: number;

  constructor(link: Link, opening: Served, listener: Listener, translator: Translator) {
    this.#link = link;
    this.#opening = opening;
    this.#listener = listener;
    this.#translator = translator;
  }

  /** Whether no tool call has begun since an action was refused. Some agents end the turn at a refusal. */
  get endedOnDenial(): boolean {
    return this.#deniedAt === this.#translator.tools.count;
  }

  /** Puts a request to the host. A subagent's call ids are its own, so its request takes nothing from our calls. */
  ask(id: RequestId, request: PermissionRequest, isOwn: boolean): void {
    if (this.#isClosed) return this.#link.rpc.respond(id, { result: choose(undefined) });
    const { toolCall, options } = request;
    const { profile } = this.#link;
    const call = isOwn ? this.#translator.tools.update({ ...toolCall, status: "pending" }, true) : undefined;
    const fields = call?.fields ?? toolCall;
    const action = toAction(fields, call?.id, this.#opening.cwd, profile);
    const once = grantOption(options, profile.plainAllowIds);
    const answers = once === undefined ? answersIn(request, action, fields.kind) : [];

    const decide = async (withdrawn: AbortSignal): Promise<string | undefined> => {
      // The host asks about its own tools itself, when they are called.
      if (isHostCall(fields, this.#opening.toolServer, profile)) return once;
      if (answers.length > 0) {
        const question = { text: textAt(fields, "title") ?? "", options: answers.map(({ name }) => ({ label: name })) };
        const [answer] = [await this.#listener.question?.(question, withdrawn)].flat();
        return answers.find(({ name }) => name === answer)?.optionId;
      }
      if ((await this.#listener.approve(action, withdrawn)) !== "allow") return undefined;
      if (once === undefined && !withdrawn.aborted) {
        const cause = "the agent offered no single way to allow it just once";
        this.#translator.notice("warning", `"${action.title}" was refused after all: ${cause}.`);
      }
      return once;
    };
    this.#hold(id, choose(undefined), decide, (grant) => {
      if (grant !== undefined) return choose(grant);
      this.#deniedAt = this.#translator.tools.count;
      if (call?.state === "open") call.state = "denied";
      return choose(refuseOption(options));
    });
  }

  /** Puts the fields of a form to the user, one question each. */
  elicit(id: RequestId, params: unknown): void {
    const cancelled = { action: "cancel" };
    if (this.#isClosed) return this.#link.rpc.respond(id, { result: cancelled });
    const fill = (withdrawn: AbortSignal): Promise<unknown> =>
      fillForm(params, async (asked) => (withdrawn.aborted ? undefined : this.#listener.question?.(asked, withdrawn)));
    this.#hold(id, cancelled, fill, (form) => form ?? { action: "decline" });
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

  /** Keeps a request open until `decide` settles, or it is withdrawn. If `decide` fails, `toResult` gets nothing. */
  #hold<Value>(
    id: RequestId,
    cancelled: unknown,
    decide: (withdrawn: AbortSignal) => Promise<Value>,
    toResult: (value?: Value) => unknown,
  ): void {
    const withdrawn = new AbortController();
    this.withdraw(id);
    this.#open.set(id, () => {
      withdrawn.abort();
      this.#link.rpc.respond(id, { result: cancelled });
    });
    const answer = (value?: Value): void => {
      if (withdrawn.signal.aborted) return;
      this.#open.delete(id);
      this.#link.rpc.respond(id, { result: toResult(value) });
    };
    void decide(withdrawn.signal).then(answer, () => answer());
  }
}

function choose(optionId: string | undefined): RequestPermissionResponse {
  return { outcome: optionId === undefined ? { outcome: "cancelled" } : { outcome: "selected", optionId } };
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
