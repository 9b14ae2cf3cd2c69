import type { McpServer, NewSessionRequest } from "@agentclientprotocol/sdk";
import { DroverError, type Opening } from "@drover/core";
import { orFail } from "./failures.ts";
import type { Served } from "./host-tools.ts";
import type { Link } from "./link.ts";
import { offers, type SessionReport, sessionReport } from "./wire.ts";

/** A session that the agent has opened. */
export type Attached = SessionReport & { readonly sessionId: string };

/** Creates, resumes or forks the session. One that was asked for by id is never replaced by a new one. */
export async function openSession(link: Link, opening: Opening, isFork: boolean): Promise<Attached> {
  const params = sessionParams(link, opening);
  if (opening.resume === undefined) {
    return named(link, await orFail(link, "protocol", "open a session", link.rpc.request("session/new", params)));
  }
  if (!isFork) return resume(link, params, opening.resume);

  if (!offers(link.greeting, "sessionCapabilities", "fork")) {
    throw new DroverError("unsupported", `${link.profile.name} cannot fork a session.`);
  }
  const forking = link.rpc.request("session/fork", { ...params, sessionId: opening.resume });
  const copy = named(link, await orFail(link, "resume_failed", `fork the session ${opening.resume}`, forking));
  if (copy.sessionId === opening.resume) {
    throw new DroverError("resume_failed", `${link.profile.name} gave the original session in place of a fork.`);
  }
  // An agent that reports nothing of the copy may only have stored it.
  const isLive = copy.modes ?? copy.configOptions ?? !offers(link.greeting, "sessionCapabilities", "resume");
  return isLive ? copy : resume(link, params, copy.sessionId);
}

/** Calls `authenticate` with the caller's method, which the agent must offer, or else with the preset's if it does. */
export async function authenticate(link: Link, chosen: string | undefined): Promise<void> {
  // A terminal method is a program for a person to run, and must not be passed to `authenticate`.
  const offered = link.greeting.authMethods.filter(({ type }) => type !== "terminal").map(({ id }) => id);
  const methodId = chosen ?? link.authMethod;
  if (methodId !== undefined && offered.includes(methodId)) {
    await orFail(link, "auth", "authenticate", link.rpc.request("authenticate", { methodId }));
  } else if (chosen !== undefined) {
    const choices = `It offers: ${offered.join(", ") || "none"}.`;
    throw new DroverError("invalid_options", `${link.profile.name} has no authMethod "${chosen}". ${choices}`);
  }
}

/** What every request that attaches to a session carries. */
export function sessionParams(link: Link, opening: Opening): NewSessionRequest {
  const { greeting, setup, instructions: text } = link;
  const { delivers = [] } = setup;
  // Without the capability the agent asks before it edits there, and the host grants that.
  const takesDirs = !delivers.includes("extraDirs") && offers(greeting, "sessionCapabilities", "additionalDirectories");
  return {
    cwd: opening.cwd,
    mcpServers: delivers.includes("mcpServers") ? [] : toMcpServers(link, opening),
    ...(takesDirs && opening.extraDirs.length > 0 && { additionalDirectories: [...opening.extraDirs] }),
    ...(text &&
      routeOfInstructions(link) === "system" && {
        systemPrompt: { mode: "append", content: [{ type: "text", text }] },
      }),
    _meta: setup.sessionMeta,
  };
}

/** How the instructions reach the model. */
export function routeOfInstructions({ setup, greeting }: Link): "setup" | "system" | "prompt" {
  if (setup.delivers?.includes("instructions")) return "setup";
  return offers(greeting, "sessionCapabilities", "systemPrompt") ? "system" : "prompt";
}

async function resume(link: Link, params: NewSessionRequest, sessionId: string): Promise<Attached> {
  const { name } = link.profile;
  const canResume = offers(link.greeting, "sessionCapabilities", "resume");
  if (!canResume && !offers(link.greeting, "loadSession")) {
    throw new DroverError("resume_failed", `${name} can neither resume nor load a session. Open a new one.`);
  }
  const request = link.rpc.request(canResume ? "session/resume" : "session/load", { ...params, sessionId });
  const report = sessionReport.parse(await orFail(link, "resume_failed", `resume the session ${sessionId}`, request));
  if ((report.sessionId ?? sessionId) === sessionId) return { ...report, sessionId };
  throw new DroverError("resume_failed", `${name} opened the session ${report.sessionId} in place of ${sessionId}.`);
}

function named({ profile }: Link, answer: unknown): Attached {
  const { sessionId, ...report } = sessionReport.parse(answer);
  if (sessionId === undefined) throw new DroverError("protocol", `${profile.name} opened a session without an id.`);
  return { ...report, sessionId };
}

function toMcpServers({ greeting, profile }: Link, { mcpServers, toolServer }: Served): McpServer[] {
  const pairs = (values: Readonly<Record<string, string>> = {}): { name: string; value: string }[] =>
    Object.entries(values).map(([name, value]) => ({ name, value }));
  return Object.entries(mcpServers).map(([name, server]) => {
    if ("command" in server) {
      return { name, command: server.command, args: [...(server.args ?? [])], env: pairs(server.env) };
    }
    if (offers(greeting, "mcpCapabilities", "http")) {
      return { type: "http", name, url: server.url, headers: pairs(server.headers) };
    }
    const need = name === toolServer?.name ? "the host's tools need" : `"${name}" is`;
    throw new DroverError("unsupported", `${profile.name} takes no MCP server over HTTP, which ${need}.`);
  });
}
