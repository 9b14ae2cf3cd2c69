import type { EventOf, SessionEvent, TurnResult, Usage } from "@drover/core";
import { jsonLine } from "./printable.ts";
import { Screen, stdoutDrained } from "./screen.ts";

/** Shows a session's events to whoever runs the command. */
export interface View {
  readonly screen: Screen;
  show(event: SessionEvent): Promise<void>;
}

/**
 * On a terminal, text and tools appear as they happen. In a pipe, stdout gets only each turn's answer, and stderr only
 * what went wrong. With `json`, stdout gets every event and nothing else.
 *
 * @param options.whole - Shows all that a terminal would, and all of it on stdout, whatever that is.
 */
export function createView({ json = false, whole = false }: { json?: boolean; whole?: boolean }): View {
  const { stdout } = process;
  const aside = whole ? stdout : process.stderr;
  const screen = new Screen();
  const titles = new Map<string, string>();
  const liveAnswer = (whole || stdout.isTTY) && !json;
  const progress = (whole || aside.isTTY) && !json;

  const announce = (toolCallId: string, title: string | undefined, nested: boolean): void => {
    if (title === undefined || titles.has(toolCallId)) return;
    titles.set(toolCallId, title);
    if (progress) screen.line(aside, `${nested ? "  " : ""}• ${title}`, "dim");
  };

  const render = (event: SessionEvent): void => {
    switch (event.type) {
      case "text.delta":
        if (event.parentToolCallId !== undefined) return;
        if (liveAnswer) screen.write(stdout, event.text);
        else if (progress) screen.write(aside, event.text, "dim");
        return;
      case "message.completed":
      case "message.discarded":
        return screen.endLine();
      case "tool.started":
        return announce(
          event.toolCallId,
          event.title ?? (event.input ? event.name : undefined),
          !!event.parentToolCallId,
        );
      case "tool.updated":
        return announce(event.toolCallId, event.title, !!event.parentToolCallId);
      case "tool.completed":
        if (progress && event.status === "failed")
          screen.line(aside, `  failed: ${titles.get(event.toolCallId) ?? "a tool"}`, "dim");
        return void titles.delete(event.toolCallId);
      case "retry":
        return screen.line(aside, `drover: ${describeRetry(event)}`, "yellow");
      case "notice":
        if (!json && event.level === "warning") screen.line(aside, `drover: ${event.message}`, "yellow");
        return;
      case "gap":
        return screen.line(aside, `drover: events ${event.from} to ${event.seq} are no longer stored`, "yellow");
      case "turn.ended":
        return conclude(event.result);
    }
  };

  const conclude = ({ text, denied, error, reason, usage }: TurnResult): void => {
    if (!liveAnswer && !json) screen.line(stdout, text);
    screen.endLine();
    for (const { title } of denied) screen.line(aside, `drover: denied: ${title}`, "yellow");
    if (error)
      screen.line(
        aside,
        `drover: ${error.code}: ${error.message.replace(/limits\.(timeoutMs|deadline)/, "--timeout")}`,
        "red",
      );
    if (reason) screen.line(aside, `drover: interrupted: ${reason}`, "yellow");
    if (progress && usage) screen.line(aside, describeUsage(usage), "dim");
  };

  return {
    screen,
    async show(event) {
      if (json) stdout.write(jsonLine(event));
      if (!(json && whole)) render(event);
      await stdoutDrained();
    },
  };
}

/** Usage in a few words. What is unknown is left out. */
export function describeUsage({ inputTokens, outputTokens, costUsd }: Usage): string {
  const figures = [
    inputTokens !== undefined && `${inputTokens} tokens in`,
    outputTokens !== undefined && `${outputTokens} out`,
    costUsd !== undefined && `$${costUsd.toFixed(4)}`,
  ];
  return figures.filter(Boolean).join(", ");
}

function describeRetry({ error, attempt, maxAttempts, delayMs }: EventOf<"retry">): string {
  const count = attempt === undefined ? "" : ` ${attempt}${maxAttempts === undefined ? "" : ` of ${maxAttempts}`}`;
  const delay = delayMs === undefined ? "" : ` in ${Math.ceil(delayMs / 1000)} s`;
  return `retry${count}${delay}, after ${error.code}: ${error.message}`;
}
