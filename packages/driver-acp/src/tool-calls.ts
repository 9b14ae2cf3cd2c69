import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { AgentEvent, ToolKind } from "@drover/core";
import type { Fields, Quirks } from "./preset.ts";
import { dig, listOf, textAt, textOf } from "./wire.ts";

/** One tool call. */
export interface Call {
  /** The id in events. The agent's own may come again, in this turn or in another. */
  readonly id: string;
  /** All that the agent has said of the call. Each update replaces only the fields that it has. */
  fields: Fields;
  /** Kept apart, since the last update often replaces them with the tool's output. */
  diffs: readonly unknown[];
  streamed: string;
  readonly isHostTool: boolean;
  state: "open" | "denied" | "closed";
}

/** What the calls of one turn are reported with. */
export interface CallContext extends Pick<Quirks, "argumentsOf"> {
  readonly emit: (event: AgentEvent) => void;
  readonly cwd: string;
  /** Goes before every id, and keeps it apart from those of other prompts and processes. */
  readonly idPrefix: string;
  /** The plain name of the host tool that a call is of. */
  readonly hostToolIn?: (toolCall: Fields) => string | undefined;
}

const kinds = new Map<unknown, ToolKind>([
  ["execute", "command"],
  ["edit", "edit"],
  ["delete", "edit"],
  ["move", "edit"],
  ["read", "read"],
  ["search", "search"],
  ["fetch", "fetch"],
]);

/** What a call does, in the terms of every agent. */
export function kindOf(toolCall: Fields): ToolKind {
  return kinds.get(toolCall.kind) ?? "other";
}

/** The tool calls of one turn. Each starts once and completes once, in whatever order the agent reports it. */
export class ToolCalls {
  /** Set once the turn is cancelled. Agents report a tool that they stopped as anything from completed to failed. */
  isCancelled = false;

  readonly #emit: (event: AgentEvent) => void;
  readonly #context: CallContext;
  readonly #calls = new Map<string, Call>();
  /** The calls that were closed without the agent, which may yet report on them. */
  readonly #abandoned: Set<string>;
  #reuses = 0;

  constructor(context: CallContext, previous?: ToolCalls) {
    this.#emit = context.emit;
    this.#context = context;
    this.#abandoned = previous ? previous.#abandoned : new Set();
  }

  /** How many calls have begun. */
  get count(): number {
    return this.#calls.size + this.#reuses;
  }

  /** Whether any tool was called. */
  get wereUsed(): boolean {
    return this.#calls.size > 0;
  }

  /** Whether a command may be running. */
  get hasOpenCommand(): boolean {
    return [...this.#calls.values()].some(({ state, fields }) => state === "open" && kindOf(fields) === "command");
  }

  /** Takes news of a call. Unless it `mayBeNew`, news of a call that is over is passed over. */
  update(update: Fields, mayBeNew: boolean): Call | undefined {
    const key = textAt(update, "toolCallId");
    if (key === undefined) return undefined;
    const news = Object.fromEntries(Object.entries(update).filter(([, value]) => value !== null));
    let call = this.#calls.get(key);
    if (call && call.state !== "closed") this.#revise(call, news);
    else if (mayBeNew || !(call ?? this.#abandoned.has(key))) call = this.#start(key, news);
    else return undefined;

    const diffs = listOf(news.content).filter((item) => dig(item, "type") === "diff");
    if (diffs.length > 0) call.diffs = diffs;
    this.#stream(call, news);
    if (news.status === "completed" || news.status === "failed") {
      this.#complete(call, this.isCancelled ? "interrupted" : news.status, news);
    }
    return call;
  }

  /** Closes the calls that the agent left open. */
  end(): void {
    for (const [key, call] of this.#calls) {
      if (call.state === "closed") continue;
      this.#abandoned.add(key);
      this.#complete(call, "interrupted", {});
    }
  }

  #start(key: string, fields: Fields): Call {
    const id = this.#context.idPrefix + (this.#calls.has(key) ? `${key}#${++this.#reuses}` : key);
    const hostTool = this.#context.hostToolIn?.(fields);
    const call: Call = { id, fields, diffs: [], streamed: "", isHostTool: hostTool !== undefined, state: "open" };
    this.#calls.set(key, call);
    if (hostTool !== undefined) {
      const input = this.#context.argumentsOf?.(fields) ?? fields.rawInput;
      this.#emit({ type: "tool.started", toolCallId: id, name: hostTool, kind: "tool", input });
      return call;
    }
    const title = textAt(fields, "title");
    const name = textAt(fields, "name") ?? title ?? textAt(fields, "kind") ?? "tool";
    this.#emit({ type: "tool.started", toolCallId: id, name, kind: kindOf(fields), title, input: fields.rawInput });
    return call;
  }

  #revise(call: Call, news: Fields): void {
    const changed = (key: string): unknown =>
      key in news && !isDeepStrictEqual(news[key], call.fields[key]) ? news[key] : undefined;
    const title = call.isHostTool ? undefined : textAt(changed("title"));
    let input = changed("rawInput");
    if (call.isHostTool && input !== undefined) input = this.#context.argumentsOf?.(news) ?? input;
    call.fields = { ...call.fields, ...news };
    if (title !== undefined || input !== undefined)
      this.#emit({ type: "tool.updated", toolCallId: call.id, title, input });
  }

  #stream(call: Call, news: Fields): void {
    let text =
      textAt(news, "_meta", "terminal_output_delta", "data") ?? textAt(news, "_meta", "terminal_output", "data");
    // The content of a running call is all of its output so far. That of a new call only describes it.
    if (text === undefined && news.sessionUpdate === "tool_call_update" && news.status === "in_progress") {
      const soFar = contentText(news);
      if (soFar.startsWith(call.streamed)) text = soFar.slice(call.streamed.length);
    }
    if (!text) return;
    call.streamed += text;
    this.#emit({ type: "tool.output.delta", toolCallId: call.id, text });
  }

  #complete(call: Call, reported: "completed" | "failed" | "interrupted", last: Fields): void {
    const { rawOutput } = call.fields;
    const output = contentText(last) || call.streamed || (textAt(rawOutput) ?? JSON.stringify(rawOutput));
    const exitCode = [
      dig(last, "_meta", "terminal_exit", "exit_code"),
      dig(rawOutput, "exit_code"),
      dig(rawOutput, "metadata", "exit"),
    ].find((code) => typeof code === "number");
    // Some agents call a command completed whatever its exit status.
    const status = call.state === "denied" ? "denied" : reported === "completed" && exitCode ? "failed" : reported;
    if (call.state === "open" && last.status === "completed") this.#reportChanges(call);
    this.#emit({ type: "tool.completed", toolCallId: call.id, status, output, exitCode });
    Object.assign(call, { state: "closed", fields: {}, diffs: [], streamed: "" });
  }

  // An agent's old and new texts may be fragments of the file, so no line numbers, and no hunks, can be made of them.
  #reportChanges({ id, fields, diffs }: Call): void {
    const changes = new Map<string, "added" | "modified" | "deleted">();
    for (const item of diffs.length > 0 || kindOf(fields) !== "edit" ? diffs : listOf(fields.locations)) {
      const path = textAt(item, "path");
      const isDeleted = fields.kind === "delete" || dig(item, "_meta", "kind") === "delete";
      const isAdded = diffs.length > 0 && !textAt(item, "oldText");
      if (path) changes.set(resolve(this.#context.cwd, path), isDeleted ? "deleted" : isAdded ? "added" : "modified");
    }
    for (const [path, change] of changes) this.#emit({ type: "file.changed", path, change, toolCallId: id });
  }
}

function contentText({ content }: Fields): string {
  return listOf(content)
    .flatMap((item) => textOf(dig(item, "content")) ?? [])
    .join("\n");
}
