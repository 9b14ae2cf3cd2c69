import { messageOf } from "@drover/core";
import type { PermissionRequest, TurnHooks, TurnReport } from "@drover/driver-agentproc";
import { type JournalFact, startJournal } from "./journal.ts";
import type { PermissionAnswer, ProfileCallbacks } from "./options.ts";

/** What was learned of a turn while it ran. */
export interface Seen {
  /** A partial was handed to the caller. */
  streamed?: boolean;
  sessionId?: string;
  /** The first error, which the caller has been told. */
  error?: string;
  report?: TurnReport;
}

/** Stands between one turn and the caller's callbacks. */
export class Observer {
  readonly seen: Seen = {};
  readonly journal?: (fact: JournalFact) => void;
  readonly #callbacks: ProfileCallbacks;
  readonly #streaming: boolean;
  readonly #broken = new AbortController();

  constructor(callbacks: ProfileCallbacks, streaming: boolean) {
    this.#callbacks = callbacks;
    this.#streaming = streaming;
    this.journal = callbacks.onJournal && startJournal((entry) => this.#call(callbacks.onJournal, entry));
  }

  /** Aborts with what a callback threw. */
  get broken(): AbortSignal {
    return this.#broken.signal;
  }

  /** @param speaksWire - If not, the journal gets each event as an AgentProc agent would have written it. */
  hooks(speaksWire: boolean): TurnHooks {
    const { onLine, onStderr, onSession, onPartial } = this.#callbacks;
    const note = (type: string, fields: object): void => {
      if (!speaksWire) this.journal?.({ kind: type, line: JSON.stringify({ type, ...fields }) });
    };
    const stderr = onStderr && byLine((line) => this.#call(onStderr, line));
    return {
      onLine: onLine && ((line) => this.#call(onLine, line)),
      onStderr: stderr?.push,
      onWarning: (text) => this.warn(text),
      onEvent: ({ kind }, line) => this.journal?.({ kind, line }),
      onPartial: (text, role) => {
        note("partial", { text, role });
        if (!this.#streaming || !onPartial) return;
        this.seen.streamed = true;
        this.#call(onPartial, text, role);
      },
      onSession: (id) => {
        if (this.seen.sessionId === undefined) this.#call(onSession, (this.seen.sessionId = id));
      },
      onError: (message) => {
        note("error", { message });
        this.fail(message || "The agent reported an error, and gave no message.");
      },
      onPermission: (request, withdrawn) => {
        note("permission_request", request);
        return this.#ask(request, withdrawn);
      },
      onEnd: (report) => {
        stderr?.flush();
        this.seen.report = report;
        const { terminated, signal } = report.exit;
        if (terminated && signal === "SIGKILL") this.journal?.({ decision: "sigkill_process_group" });
      },
    };
  }

  warn(text: string): void {
    this.#call(this.#callbacks.onWarning, text);
  }

  /** Tells the caller of an error, unless there was one before. */
  fail(message: string): void {
    if (this.seen.error === undefined) this.#call(this.#callbacks.onError, (this.seen.error = message));
  }

  async #ask(request: PermissionRequest, withdrawn: AbortSignal): Promise<Exclude<PermissionAnswer, boolean>> {
    try {
      const answer = await this.#callbacks.onPermission?.(request, withdrawn);
      if (typeof answer === "string") throw new Error("it must give true, false or { behavior }");
      return answer && typeof answer === "object" ? answer : { behavior: answer === true ? "allow" : "deny" };
    } catch (error) {
      // A withdrawn request can outlast the run.
      if (!withdrawn.aborted) this.warn(`onPermission failed, so the request is denied: ${messageOf(error)}`);
      return { behavior: "deny" };
    }
  }

  #call<Values extends unknown[]>(callback: ((...values: Values) => unknown) | undefined, ...values: Values): void {
    if (this.broken.aborted) return;
    const stop = (error: unknown): void => this.#broken.abort(error);
    try {
      const returned = callback?.(...values);
      if (returned instanceof Promise) returned.catch(stop);
    } catch (error) {
      stop(error);
    }
  }
}

const longestStderrLine = 1024 * 1024;

/** Unlike on stdout, an endless line is no fault here: it is passed on in pieces. */
function byLine(deliver: (line: string) => void): { push: (text: string) => void; flush: () => void } {
  let open = "";
  function flush(): void {
    if (open !== "") deliver(open);
    open = "";
  }
  function push(text: string): void {
    const pieces = text.split("\n");
    const rest = pieces.pop() ?? "";
    for (const piece of pieces) {
      deliver((open + piece).replace(/\r$/, ""));
      open = "";
    }
    open += rest;
    if (open.length > longestStderrLine) flush();
  }
  return { push, flush };
}
