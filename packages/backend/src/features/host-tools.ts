import { randomUUID } from "node:crypto";
import {
  type Action,
  type Decision,
  DroverError,
  type HostTools,
  messageOf,
  type ToolResult,
  type ToolSet,
} from "@drover/core";
import { z } from "zod";
import type { HostConfig } from "../api/host-options.ts";
import type { SessionState } from "../machine/state.ts";
import type { TurnJob } from "../runner/run-turn.ts";

/** What tools need of their session. */
export interface ToolCaller {
  /** The running turn. */
  readonly job: () => TurnJob | undefined;
  /** Asks, whatever the session's access. */
  readonly ask: (action: Action, withdrawn: AbortSignal, turnId?: string) => Promise<Decision>;
}

/** Throws unless the host has every tool that the session names. */
export function requireTools({ tools }: HostConfig, { id, settings }: SessionState): void {
  const missing = settings.tools?.find((name) => !Object.hasOwn(tools, name));
  if (missing === undefined) return;
  const known = Object.keys(tools).join(", ") || "none";
  throw new DroverError("invalid_options", `Session "${id}" names the tool "${missing}". This host has: ${known}.`);
}

/** The session's tools, for one process of its agent. `close` ends their calls and their endpoints. */
export function bindTools(
  config: HostConfig,
  state: SessionState,
  caller: ToolCaller,
): { tools?: HostTools; close: () => Promise<void> } {
  const names = [...new Set(state.settings.tools)];
  const gone = new AbortController();
  const endpoints: { close(): Promise<void> }[] = [];

  async function run(
    { name, input, callId = randomUUID() }: Parameters<ToolSet["call"]>[0],
    signal: AbortSignal,
    turnId?: string,
  ): Promise<string> {
    const tool = names.includes(name) ? config.tools[name] : undefined;
    if (!tool) throw new Error(`There is no tool "${name}".`);
    const parsed = await tool.input.safeParseAsync(input ?? {});
    if (!parsed.success) throw new Error(`Invalid arguments:\n${z.prettifyError(parsed.error)}`);
    const action = { kind: "tool", title: name, input: { tool: name, arguments: input }, toolCallId: callId } as const;
    if (tool.ask && (await caller.ask(action, signal, turnId)) === "deny")
      throw new Error("The user denied this call.");
    signal.throwIfAborted();

    const value = await tool.run(parsed.data, {
      session: config.sessionOf(state.id),
      sessionId: state.id,
      turnId,
      callId,
      signal,
    });
    const text = typeof value === "string" ? value : asJson(value);
    if (Buffer.byteLength(text) > config.maxInputBytes)
      throw new Error(`The tool ran, but its result is over ${config.maxInputBytes} bytes.`);
    return text;
  }

  const set: ToolSet = {
    specs: names.map((name) => ({
      name,
      description: config.tools[name]!.description,
      inputSchema: config.tools[name]!.inputSchema,
    })),
    call(call, withdrawn) {
      const job = caller.job();
      const signal = AbortSignal.any([gone.signal, withdrawn, job?.cancel.signal].filter((each) => each !== undefined));
      const result = run(call, signal, job?.turnId).then(
        (text): ToolResult => ({ text: text.toWellFormed(), isError: false }),
        (error: unknown): ToolResult => ({ text: messageOf(error).toWellFormed(), isError: true }),
      );
      return job?.clock?.pausedFor(result) ?? result;
    },
  };

  const overMcp: HostTools["overMcp"] = async () => {
    if (!config.toolBridge) {
      throw new DroverError(
        "unsupported",
        "This agent takes tools only over MCP. Pass toolBridge: mcpBridge(), from @drover/mcp.",
      );
    }
    const endpoint = await config.toolBridge.serve(set);
    endpoints.push(endpoint);
    if (gone.signal.aborted) await endpoint.close();
    return endpoint.server;
  };

  return {
    tools: names.length > 0 ? { ...set, overMcp } : undefined,
    async close() {
      gone.abort();
      await Promise.allSettled(endpoints.map((endpoint) => endpoint.close()));
    },
  };
}

/** The error says that the tool ran, or the model would call it again. */
function asJson(result: unknown): string {
  const plain = (_key: string, value: unknown): unknown => {
    if (typeof value === "bigint") return value.toString();
    return value instanceof Map ? Object.fromEntries(value) : value instanceof Set ? [...value] : value;
  };
  try {
    return JSON.stringify(result, plain) ?? "Done.";
  } catch (error) {
    throw new Error(`The tool ran, but its result is not JSON: ${messageOf(error)}`);
  }
}
