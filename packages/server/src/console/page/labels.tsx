import type { Usage } from "@drover/core";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** Tokens and cost in a few words, leaving out what the agent does not report. */
export function usageText({ inputTokens, outputTokens, costUsd }: Usage = {}): string {
  return dotted(
    inputTokens !== undefined && `${compact.format(inputTokens)} in`,
    outputTokens !== undefined && `${compact.format(outputTokens)} out`,
    costUsd !== undefined && `$${costUsd.toFixed(costUsd < 0.1 ? 3 : 2)}`,
  );
}

/** Joins the parts that are present. */
export function dotted(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

/** The address of a session's view. */
export function sessionLink(id: string): string {
  return `#session=${encodeURIComponent(id)}`;
}

/** The state of a session or a tool call, as a word and a colour. */
export function Status({ status }: { status: string }) {
  return <span class={`status ${status}`}>{status}</span>;
}

/** Leads back to the list, where only one pane fits. */
export function Back() {
  return (
    <a class="button back" href="#" aria-label="All sessions">
      ‹
    </a>
  );
}
