import { DroverError, parseOptions, toParts, type TurnResult } from "@drover/core";
import type { HostParts } from "../api/host-parts.ts";
import { turnHandle } from "../api/turn.ts";
import { type EventsOptions, eventsOptionsSchema } from "../reading/pages.ts";
import { Line } from "../runner/line.ts";

/** One run of an executable. Like a session's, the handle works from any process that has the store. */
export interface ManagedProcess {
  readonly id: string;
  /** Resolves once the text is in the pipe. It is not stored. Throws `agent_exited` if stdin has closed. */
  write(text: string): Promise<void>;
  /** Closes stdin, which is open until then. */
  end(text?: string): Promise<void>;
  /** What it printed, as UTF-8 text. With `follow` this goes on until it has ended. */
  output(options?: EventsOptions): AsyncIterable<Output>;
  /** How it ended, or undefined if it is still running after `timeoutMs`. */
  wait(): Promise<ProcessResult>;
  wait(options: { readonly timeoutMs?: number }): Promise<ProcessResult | undefined>;
  /** Stops it and all that it started. */
  cancel(): Promise<void>;
}

/** A piece of output. `seq` is the cursor for `after`. A `gap` stands for output that is no longer stored. */
export interface Output {
  readonly seq: number;
  readonly stream: "stdout" | "stderr" | "gap";
  readonly text: string;
}

/** How a managed process ended. It is `completed` only with the exit code 0. */
export interface ProcessResult extends Pick<TurnResult, "status" | "error" | "reason"> {
  readonly exitCode?: number;
}

/** The id of a process's one turn. */
export const runId = "run";

/** The id under which a process is stored. */
export const sessionIdOf = (id: string): string => `process:${id}`;

/** A handle on a process that is stored. */
export function processHandle(host: HostParts, id: string): ManagedProcess {
  const sessionId = sessionIdOf(id);
  const turn = turnHandle(host, sessionId, runId);

  const writes = new Line();
  const feed = async (text: string, end: boolean): Promise<void> => {
    const input = toParts([{ type: "native", message: { text, end } }], host.config.maxInputBytes);
    if (await writes.join(() => host.ownership.command(sessionId, "feed", { input }))) return;
    if (text !== "") throw new DroverError("agent_exited", `The process "${id}" takes no more input.`);
  };

  async function wait(options?: { timeoutMs?: number }): Promise<ProcessResult | undefined> {
    const result = await turn.wait(options);
    if (!result) return undefined;
    const { endedSeq = 0 } = (await host.reader.query((store) => store.findTurn(sessionId, runId))) ?? {};
    // Its streams close just before its turn ends.
    const last = await host.reader.query((store) => store.read(sessionId, Math.max(0, endedSeq - 8)));
    const exitCode = last.find((event) => event.type === "tool.completed")?.exitCode;
    const { status, error, reason } = result;
    return { status, ...(error && { error }), ...(reason && { reason }), ...(exitCode !== undefined && { exitCode }) };
  }

  return {
    id,
    write: (text) => feed(text, false),
    end: (text = "") => feed(text, true),
    async *output(options = {}) {
      for await (const event of host.reader.turnEvents(
        sessionId,
        runId,
        parseOptions(eventsOptionsSchema, options, "output()"),
      )) {
        if (event.type === "gap") yield { seq: event.seq, stream: "gap", text: "" };
        if (event.type !== "tool.output.delta") continue;
        yield { seq: event.seq, stream: event.toolCallId === "stderr" ? "stderr" : "stdout", text: event.text };
      }
    },
    wait: wait as ManagedProcess["wait"],
    cancel: () => turn.cancel(),
  };
}
