import { resolve } from "node:path";
import { type ApprovalRequest, truncate } from "@drover/core";
import { isDatabaseAddress } from "../store.ts";

/** What a person needs to decide. A command is shown whole, since its title may leave out the part that matters. */
export function describeRequest({ kind, title, command, paths, input }: ApprovalRequest): string {
  const details = command ?? paths?.join("\n") ?? truncate(JSON.stringify(input) ?? "", 2000);
  const heading = kind === "command" ? "The agent wants to run:" : `The agent asks for: ${title}`;
  return `${heading}\n${(details || title).replace(/^/gm, "    ")}`;
}

/** The commands that decide a request, ready to paste into a shell in any folder. */
export function howToDecide(sessionId: string, { id }: ApprovalRequest, store: string | undefined): string {
  const words = [
    ...(store === undefined ? [] : ["--store", isDatabaseAddress(store) ? "ADDRESS" : resolve(store)]),
    ...(sessionId.startsWith("-") ? ["--"] : []),
    sessionId,
    id.slice(0, 8),
  ];
  const rest = words.map(shellWord).join(" ");
  return `  To allow it: drover approve ${rest}\n  To deny it:  drover deny ${rest}`;
}

function shellWord(word: string): string {
  return /^[\w./:@-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
