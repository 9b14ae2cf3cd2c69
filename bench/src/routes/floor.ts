import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Command, Launcher } from "@drover/core";
import type { AgentName } from "../stage/binaries.ts";
import { z } from "zod";
import { openFloor, type Recording } from "../floor/floor.ts";
import type { Site } from "../stage/stage.ts";
import { drover } from "./drover.ts";
import type { Route } from "./route.ts";

/** The least that a host can do, with the agent configured as Drover configures it. */
export function floor(agent: AgentName): Route {
  return {
    name: "floor",
    async prepare(site) {
      const recording = await recordDrover(agent, site);
      return { open: () => openFloor(recording) };
    },
  };
}

/** Runs one turn through Drover and notes what the agent was given, so that the floor follows any change to a driver. */
export async function recordDrover(agent: AgentName, site: Site): Promise<Recording> {
  const log = join(site.scratch, "stdin.jsonl");
  let launched: Command | undefined;
  const launcher: Launcher = (command) => {
    launched = command;
    const script = 'exec "$@" < <(tee "$0")';
    return { ...command, command: "bash", args: ["-c", script, log, command.command, ...command.args] };
  };

  const client = await drover(agent, launcher).prepare(site);
  try {
    await (await client.open()).send("Hello", () => {});
  } finally {
    await client.close?.();
  }

  // Drover clears the processes that carry its tags, and the floor's are not its own.
  const env = Object.fromEntries(Object.entries(launched!.env).filter(([name]) => !name.startsWith("DROVER_")));
  const lines = (await readFile(log, "utf8")).trimEnd().split("\n");
  return {
    agent,
    command: { ...launched!, env },
    sent: lines.map((line) => z.looseObject({}).parse(JSON.parse(line))),
  };
}
