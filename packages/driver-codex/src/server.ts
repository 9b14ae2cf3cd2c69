import { setTimeout as delay } from "node:timers/promises";
import { type AgentEvent, describeRecipe, DroverError, type Failure, type Opening } from "@drover/core";
import { type AgentProcess, startAgent } from "@drover/process";
import { z } from "zod";
import { type Launch, launch, recipe } from "./launch.ts";
import type { CodexOptions } from "./options.ts";
import { Rpc } from "./rpc.ts";
import { deltas } from "./translate.ts";
import { type Call, configReport, type Fields, type UserConfig } from "./wire.ts";

/** A running app-server that has shaken hands. It has no thread yet. */
export interface Server {
  readonly agent: Omit<AgentProcess, "send">;
  readonly rpc: Rpc;
  readonly env: Launch["env"];
  readonly config: UserConfig;
  /** The files that the user's and the machine's configuration come from. */
  readonly configFiles: readonly string[];
  /** Variables that mark the session's commands, where the server's own environment cannot. */
  readonly marks?: Readonly<Record<string, string>>;
}

/** Where a server's output goes. */
export interface ServerListener {
  readonly emit: (event: AgentEvent) => void;
  readonly onCall: (call: Call, rpc: Rpc) => void;
  /** Sees each message first, and says whether it has dealt with it. */
  readonly divert?: (message: Fields, line: string) => boolean;
  /** The thread that `resume` names will only be copied. */
  readonly forks?: boolean;
}

/** Gives a session its server: a new one, a spare, or a place on a shared one. */
export type ServerSource = (opening: Opening, listener: ServerListener) => Promise<Server>;

/** A whole server, as opposed to one session's view of it. */
export interface ServerProcess extends Server {
  readonly agent: AgentProcess;
}

/** Why what was still waiting fails after `close()`. */
export const closedByHost: Failure = { code: "agent_exited", message: "The connection to Codex was closed." };

const handshake = {
  clientInfo: { name: "drover", title: "Drover", version: "1" },
  capabilities: {
    // Permission profiles and the stopping of commands are marked as experimental.
    experimentalApi: true,
    // Of the raw events, only the usage is read. These would repeat the whole conversation.
    optOutNotificationMethods: ["rawResponseItem/completed"],
  },
};

// Servers that share a home race to set up its SQLite files, and the losers exit.
const lostRace = /sqlite|database is locked/i;
const maxStarts = 8;

/** Starts `codex app-server`. */
export async function startServer(
  options: CodexOptions,
  opening: Opening,
  listener: ServerListener,
): Promise<ServerProcess> {
  const start = async (command: Launch, attempt = 1): Promise<ServerProcess> => {
    try {
      return await startOnce(command, options, opening, listener);
    } catch (error) {
      const lost = error instanceof DroverError && error.code === "agent_exited" && lostRace.test(error.message);
      if (!lost || attempt === maxStarts) throw error;
      await delay(attempt * (50 + 100 * Math.random()));
      return start(command, attempt + 1);
    }
  };
  const server = await start(await launch(options, opening));
  // Only Codex can say which variables the user's provider reads. If the host has one of them, start again with it.
  const informed = await launch(options, opening, server.config);
  if (Object.keys(informed.env).every((name) => name in server.env)) return server;
  await server.agent.close();
  return start(informed);
}

async function startOnce(
  command: Launch,
  options: CodexOptions,
  opening: Opening,
  { emit, onCall, divert }: ServerListener,
): Promise<ServerProcess> {
  const rpc = new Rpc(
    (message) => agent.send(message),
    (text) => agent.redact(text),
  );
  const agent = await startAgent({
    name: "Codex",
    ...command,
    installHint: describeRecipe(recipe),
    options,
    opening,
    deltas,
    emit,
    onMessage(message, line) {
      if (divert?.(message, line)) return;
      const call = rpc.receive(message);
      if (call) onCall(call, rpc);
    },
  });
  void agent.closed.then((failure) => rpc.end(failure ?? closedByHost));

  await agent.phase("initialize", rpc.request("initialize", handshake, z.unknown()));
  rpc.notify("initialized");
  return { agent, rpc, env: command.env, ...(await agent.phase("config/read", readConfig(rpc, opening.cwd))) };
}

/** Asks for the configuration as it is now. `cwd` must be the server's own, the only folder whose trust it was told. */
export async function readConfig(rpc: Rpc, cwd: string): Promise<Pick<Server, "config" | "configFiles">> {
  const { config, layers } = await rpc.request("config/read", { cwd, includeLayers: true }, configReport);
  const configFiles = layers.flatMap(({ name }) => (name.type !== "packagedDefaults" && name.file ? [name.file] : []));
  return { config, configFiles };
}
