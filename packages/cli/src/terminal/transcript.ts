import type { Part, SessionEvent } from "@drover/core";
import { describeRequest } from "./requests.ts";
import { createView, type View } from "./view.ts";

/** What a transcript takes. */
export interface TranscriptOptions {
  readonly json?: boolean;
  /** For a chat, which asks about approvals itself: the prompts that are on the screen already. Each is skipped once. */
  readonly typed?: Set<string>;
}

/** Shows both sides of a conversation on stdout: the prompts, steers and decisions too. */
export function createTranscript({ json, typed }: TranscriptOptions): View {
  const view = createView({ json, whole: true });
  if (json) return view;
  const { screen } = view;
  const { stdout } = process;
  // A prompt is shown where its turn begins, and not in the middle of the turn that it waited for.
  const waiting = new Map<string, string>();

  // A steer that becomes a turn has been shown already.
  let queuedSteer: string | undefined;

  const quote = (text: string | undefined): void => {
    if (text && !typed?.delete(text)) screen.line(stdout, text.trimEnd().replace(/^/gm, "> "), "bold");
  };

  const render = (event: SessionEvent): void => {
    switch (event.type) {
      case "turn.queued":
        if (event.turnId !== queuedSteer) waiting.set(event.turnId, describeInput(event.input));
        return;
      case "turn.started":
      case "turn.ended":
        quote(waiting.get(event.turnId));
        return void waiting.delete(event.turnId);
      case "steer.requested":
        return quote(describeInput(event.input));
      case "steer.resolved":
        queuedSteer = event.steerId;
        return screen.line(stdout, `  steer: ${event.delivery}`, "dim");
      case "approval.requested":
        return typed ? undefined : screen.line(stdout, describeRequest(event.request));
      case "approval.resolved":
        if (event.repeated) return screen.line(stdout, "  approval: given before the restart", "dim");
        return screen.line(stdout, `  approval: ${event.expired ? "expired" : event.decision}`, "dim");
    }
  };

  return {
    screen,
    show(event) {
      render(event);
      return view.show(event);
    },
  };
}

function describeInput(input: readonly Part[]): string {
  return input
    .map((part) => (part.type === "text" ? part.text : `[${part.type === "file" ? part.name : part.type}]`))
    .join("\n");
}
