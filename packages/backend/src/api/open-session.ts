import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { DroverError, parseOptions, type SessionSettings } from "@drover/core";
import { type SessionState, unborn } from "../machine/state.ts";
import { driverNamed } from "../runner/launch.ts";
import type { HostParts } from "./host-parts.ts";
import { type SessionOptions, sessionOptionsSchema, settingsFrom } from "./open-options.ts";

/** Creates a session or opens it again, and resolves with its id once its agent is ready. */
export async function openSession({ config, ownership }: HostParts, given: SessionOptions): Promise<string> {
  const checked = parseOptions(sessionOptionsSchema, given, "open()");
  const { id = randomUUID(), resume, signal } = checked;
  if (checked.driver !== undefined) driverNamed(config.drivers, checked.driver);
  const settingsOver = (stored?: SessionSettings): Promise<SessionSettings> =>
    settingsFrom({ ...checked, driver: checked.driver ?? stored?.driver ?? onlyDriver(config.drivers) }, given, stored);

  await ownership.with(
    id,
    async (runner) => {
      const settings = await runner.hold(settingsOver(runner.state.seq > 0 ? runner.state.settings : undefined));
      const before = runner.state;
      refuseConflict(before, settings, resume);
      const unstored = given.mcpServers ? { mcpServers: checked.mcpServers } : runner.unstored;
      const changed = !isDeepStrictEqual([settings, unstored], [before.settings, runner.unstored]);
      if (before.phase === "running") {
        if (changed) throw new DroverError("session_busy", `Session "${id}" cannot change its settings during a turn.`);
        return;
      }

      if (changed) await runner.hold(runner.link.release());
      const adopted = before.seq === 0 && resume !== undefined && { agent: { id: resume, resumable: true } };
      await runner.open({ ...before, settings, ...adopted }, unstored, signal);
      if (unstored) ownership.unstored.set(id, unstored);
    },
    async () => unborn(id, await settingsOver()),
  );
  return id;
}

function onlyDriver(drivers: object): string {
  const [only, ...others] = Object.keys(drivers);
  if (only !== undefined && others.length === 0) return only;
  throw new DroverError("invalid_options", `open() needs a driver. This host has: ${Object.keys(drivers).join(", ")}.`);
}

/** An id that is reused by mistake must not put a caller in another workspace, or under other access, than it named. */
function refuseConflict(stored: SessionState, asked: SessionSettings, resume?: string): void {
  if (stored.seq === 0) return;
  const pairs = [
    ["driver", stored.settings.driver, asked.driver],
    ["cwd", stored.settings.cwd, asked.cwd],
    ["access", stored.settings.access, asked.access],
    ["agent session", stored.agent?.id, resume ?? stored.agent?.id],
  ];
  for (const [name, was, now] of pairs) {
    if (was === now) continue;
    const remedy = "Leave the option out, or use another id.";
    throw new DroverError(
      "invalid_options",
      `Session "${stored.id}" has the ${name} "${was}", not "${now}". ${remedy}`,
    );
  }
}
