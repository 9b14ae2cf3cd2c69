import { openSync } from "node:fs";
import { createInterface } from "node:readline";
import { ReadStream } from "node:tty";
import type { Session } from "@drover/backend";
import { type ApprovalRequest, messageOf, type SessionEvent } from "@drover/core";
import { describeRequest } from "./requests.ts";
import type { Screen } from "./screen.ts";

/** Puts a question to the person at the terminal. The answer is empty if `signal` aborts or the input ends. */
export type Question = (text: string, signal: AbortSignal) => Promise<string>;

/**
 * Asks about approvals at the terminal, one at a time. It works from the session's events, so it does not matter which
 * process runs the agent, and a question goes away when it is decided elsewhere.
 */
export class Approver {
  readonly #session: Session;
  readonly #screen: Screen;
  readonly #question: Question;
  readonly #open = new Map<string, AbortController>();
  #line = Promise.resolve();

  constructor(session: Session, screen: Screen, question: Question = askTerminal) {
    this.#session = session;
    this.#screen = screen;
    this.#question = question;
  }

  /** Takes each event before it is shown. */
  see(event: SessionEvent): void {
    if (event.type === "approval.requested") this.ask(event.request);
    if (event.type !== "approval.resolved") return;
    this.#open.get(event.approvalId)?.abort();
    this.#open.delete(event.approvalId);
  }

  ask(request: ApprovalRequest): void {
    if (this.#open.has(request.id)) return;
    const over = new AbortController();
    this.#open.set(request.id, over);
    this.#line = this.#line
      .then(() => this.#decide(request, over.signal))
      .catch((error: unknown) => this.#screen.line(process.stderr, `drover: ${messageOf(error)}`, "yellow"));
  }

  /** Stops asking, and leaves the requests as they are. */
  close(): void {
    for (const over of this.#open.values()) over.abort();
  }

  async #decide(request: ApprovalRequest, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    this.#screen.line(process.stderr, describeRequest(request), "bold");
    const answer = await this.#question("Allow? [y/N] ", signal);
    if (!signal.aborted) await this.#session.decide(request.id, isYes(answer) ? "allow" : "deny");
  }
}

export function isYes(answer: string): boolean {
  return /^y(es)?$/i.test(answer.trim());
}

/** Reads from the terminal itself, since stdin may have held the prompt. With none to read from, the answer is empty. */
export async function askTerminal(text: string, signal: AbortSignal): Promise<string> {
  const endLine = (): void => void process.stderr.write("\n");
  let input: ReadStream | undefined;
  process.stderr.write(text);
  signal.addEventListener("abort", endLine);
  try {
    input = new ReadStream(openSync("/dev/tty", "r"));
    for await (const answer of createInterface({ input, signal })) return answer;
  } catch {
    // An approval that nobody can be asked about is denied, and must not wait for ever.
  } finally {
    signal.removeEventListener("abort", endLine);
    input?.destroy();
  }
  if (!signal.aborted) endLine();
  return "";
}
