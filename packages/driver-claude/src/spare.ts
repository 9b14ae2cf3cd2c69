import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Connection, DroverError, messageOf, type Opening, prepareOpen, type Spare } from "@drover/core";
import { claim } from "./claim.ts";
import { connect, establish } from "./connection.ts";
import { hasTools } from "./host-tools.ts";
import type { ClaudeOptions } from "./options.ts";
import { prepare, type Prepared } from "./prepare.ts";
import { spawn, type Spawned } from "./spawn.ts";

/** Starts Claude Code in an empty folder, where it waits to be told its workspace. */
export async function warm(options: ClaudeOptions, given: Opening): Promise<Spare> {
  if (options.launcher) {
    throw new DroverError("unsupported", "Claude Code cannot be warmed through a launcher, which needs the workspace.");
  }
  const { parked, prepared } = await park(options, given);
  let isFree = true;
  const closed = parked.agent.closed.then(async () => {
    if (!isFree) return;
    isFree = false;
    await prepared.cleanUp();
  });

  async function open(opening: Opening): Promise<Connection> {
    if (!isFree || !canServe(given, opening)) return connect(options, opening);
    isFree = false;
    const claimed = parked.reassign(opening);
    try {
      const projectInstructions = await claim(options, opening, prepared, claimed);
      return await establish(options, opening, { ...prepared, projectInstructions }, claimed);
    } catch (error) {
      await parked.agent.close();
      await prepared.cleanUp();
      const message = `Claude Code starts afresh, since its spare could not be used. ${messageOf(error)}`;
      opening.listener.emit({ type: "notice", level: "info", message: parked.agent.redact(message) });
      return connect(options, opening);
    }
  }

  return {
    closed,
    fits: (wanted) => isFree && canServe(given, prepareOpen("claude", wanted)),
    open: async (wanted) => open(prepareOpen("claude", wanted)),
    async close() {
      await Promise.all([parked.agent.close(), closed]);
    },
  };
}

/** Everything named here is fixed when the process starts. */
function canServe({ access }: Opening, wanted: Opening): boolean {
  return (
    wanted.access === access &&
    [wanted.resume, wanted.model, wanted.effort].every((setting) => setting === undefined) &&
    !(wanted.trustProject || wanted.raw || wanted.strict || hasTools(wanted.tools)) &&
    Object.keys(wanted.mcpServers).length === 0
  );
}

async function park(options: ClaudeOptions, given: Opening): Promise<{ parked: Spawned; prepared: Prepared }> {
  // Not the prelude's folder: a sandbox may write where the process started.
  const cwd = await mkdtemp(join(tmpdir(), "drover-spare-")).catch((error: unknown) => {
    throw new DroverError("unsupported", `A spare needs a writable temp folder. Set TMPDIR. ${messageOf(error)}`);
  });
  let plan: Prepared | undefined;
  async function cleanUp(): Promise<void> {
    await Promise.all([plan?.cleanUp(), rm(cwd, { recursive: true, force: true }).catch(() => {})]);
  }
  try {
    const opening = { ...given, cwd };
    plan = await prepare(options, opening);
    return { parked: await spawn(options, opening, { ...plan, isSpare: true }), prepared: { ...plan, cleanUp } };
  } catch (error) {
    await cleanUp();
    throw error;
  }
}
