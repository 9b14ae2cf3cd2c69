import { type SessionInfo, truncate } from "@drover/core";
import { exitCodes } from "../exit-codes.ts";
import type { HostFlags } from "../flags.ts";
import { openHost } from "../host.ts";
import { untilSignal } from "../signals.ts";
import { jsonLine, printable } from "../terminal/printable.ts";
import { table } from "../terminal/table.ts";

/** The flags of `drover ls`. `since` and `olderThan` are ages in milliseconds. */
export interface LsFlags extends HostFlags {
  readonly agent?: string;
  readonly cwd?: string;
  readonly status?: SessionInfo["status"][];
  readonly since?: number;
  readonly olderThan?: number;
  readonly limit?: number;
  readonly cursor?: string;
}

/** `drover ls` */
export async function lsCommand(flags: LsFlags): Promise<number> {
  const { agent: driver, cwd, status, limit, cursor, json } = flags;
  const query = {
    driver,
    cwd,
    status,
    updatedAfter: ago(flags.since),
    updatedBefore: ago(flags.olderThan),
    limit,
    cursor,
  };
  const host = await openHost(flags);
  return untilSignal(host, async () => {
    const page = await host.list(query);
    const heading = ["SESSION", "AGENT", "STATUS", "UPDATED", "TITLE"];
    process.stdout.write(json ? page.sessions.map(jsonLine).join("") : table([heading, ...page.sessions.map(row)]));
    if (page.cursor) process.stderr.write(`For more, add: --cursor ${printable(page.cursor)}\n`);
    return exitCodes.completed;
  });
}

function ago(ms: number | undefined): string | undefined {
  return ms === undefined ? undefined : new Date(Math.max(0, Date.now() - ms)).toISOString();
}

function row({ id, driver, status, lastStatus = "completed", updatedAt, title = "" }: SessionInfo): string[] {
  const ended = status === "running" || status === "waiting" || lastStatus === "completed" ? "" : ` (${lastStatus})`;
  return [id, driver, status + ended, describeAge(Date.now() - Date.parse(updatedAt)), truncate(title, 50)];
}

function describeAge(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes}m ago`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / 60 / 24)}d ago`;
}
