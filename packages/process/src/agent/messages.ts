import { type AgentEvent, type DriverOptions, type Failure, messageOf, type Opening, truncate } from "@drover/core";
import { type LineSplitter, splitLines } from "../output/lines.ts";
import { DeltaRuns, type DeltaSpec } from "./delta-runs.ts";

/** Where the lines of a JSON-lines agent go. */
export interface MessageSpec<Message = Record<string, unknown>> {
  /** Names the agent in messages, such as `Claude Code`. */
  readonly name: string;
  readonly opening: Opening;
  /** Gets `raw` events, each before the `onMessage` of the same line, and notices. */
  readonly emit: (event: AgentEvent) => void;
  /** Gets each line that is a message, in order. A throw retires the process with `protocol`. */
  readonly onMessage: (message: Message, line: string) => void;
  /** Lets deltas that arrive in one read reach `onMessage` as one. It has no effect with `raw` or `onLine`. */
  readonly deltas?: DeltaSpec<Message>;
  /** Gets every line first. */
  readonly onLine?: (line: string) => void;
  readonly options: Pick<DriverOptions, "maxLineBytes">;
}

interface Retirable {
  readonly fail: (failure: Failure) => void;
  readonly failed: () => boolean;
  readonly redact: (text: string) => string;
}

const mostNotices = 20;
const longestQuote = 500;

/**
 * Sorts an agent's output into messages and noise. After a failure, its lines are only reported as `raw`.
 *
 * @param parse - Gives undefined for a line that is not a message.
 */
export function readMessages<Message>(
  { name, opening: { raw, strict }, emit, onMessage, deltas, onLine, options }: MessageSpec<Message>,
  agent: Retirable,
  parse: (line: string) => Message | undefined,
): LineSplitter {
  let lineNumber = 0;
  let notices = 0;

  function notice(message: string): void {
    emit({ type: "notice", level: "warning", message, line: lineNumber });
  }

  function noise(line: string): void {
    if (!strict && ++notices > mostNotices) {
      if (notices === mostNotices + 1)
        notice(`${name} keeps writing lines that are not messages. No more are reported.`);
      return;
    }
    // Redacting comes first, because the cut could leave half a secret.
    const quote = truncate(agent.redact(line), longestQuote);
    const message = `Line ${lineNumber} from ${name} is not a protocol message: ${quote}`;
    if (strict) agent.fail({ code: "protocol", message });
    else notice(message);
  }

  /** @param count - How many of the agent's lines this one stands for. */
  function read(line: string, terminated: boolean, count = 1): void {
    lineNumber += count;
    onLine?.(line);
    try {
      if (raw) emit({ type: "raw", line });
      if (agent.failed()) return;
      const message = parse(line);
      if (message !== undefined) {
        runs?.begin(message, line);
        return onMessage(message, line);
      }
      if (line.trim() === "") return;
      if (terminated) noise(line);
      // The exit is the cause here, also under `strict`. The fragment may end inside a secret, so it is not quoted.
      else notice(`The output of ${name} ended in the middle of a line.`);
    } catch (error) {
      const cause = truncate(agent.redact(messageOf(error)), longestQuote);
      const message = `Line ${lineNumber} from ${name} could not be handled: ${cause}`;
      agent.fail({ code: "protocol", message });
    }
  }

  const runs = deltas && !raw && !onLine ? new DeltaRuns(deltas, (line, count) => read(line, true, count)) : undefined;
  const lines = splitLines((line, terminated) => runs?.take(line) || read(line, terminated), options.maxLineBytes);
  return {
    push(chunk) {
      try {
        lines.push(chunk);
      } finally {
        runs?.flush();
      }
    },
    end: () => lines.end(),
  };
}

/** The JSON object on a line, or undefined if it holds anything else. */
export function parseObject(line: string): Record<string, unknown> | undefined {
  // A failed parse is slow, and this keeps a flood of plain text away from it.
  if (line.charCodeAt(0) !== 0x7b && !line.trimStart().startsWith("{")) return undefined;
  try {
    const value: unknown = JSON.parse(line);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
