import type { ToolBridge } from "@drover/core";
import type { Endpoint } from "./endpoint.ts";
import type { Listener } from "./listener.ts";
import { serverEntry } from "./server-entry.ts";
import { hashToken, newToken } from "./tokens.ts";

/**
 * Serves host tools to agents that take tools only over MCP: pass it to `createHost` as `toolBridge`. It listens on
 * loopback, and only while a session uses it.
 */
export function mcpBridge(): ToolBridge {
  /** By the hash of their token. */
  const endpoints = new Map<string, Endpoint>();
  let shared: Promise<Listener> | undefined;

  return {
    async serve(tools) {
      // Loaded here, so that a host whose agents carry tools natively never pays for the SDK.
      const [{ toolEndpoint }, { listen }] = await Promise.all([import("./endpoint.ts"), import("./listener.ts")]);
      const token = newToken();
      const hash = hashToken(token);
      const endpoint = toolEndpoint(tools);
      endpoints.set(hash, endpoint);
      const listening = (shared ??= listen(0, (given) => endpoints.get(given)));

      const close = async (): Promise<void> => {
        const isLast = endpoints.delete(hash) && endpoints.size === 0;
        if (isLast) shared = undefined;
        endpoint.close();
        if (isLast) await (await listening).close();
      };
      try {
        return { server: serverEntry((await listening).url, token), close };
      } catch (error) {
        await close();
        throw error;
      }
    },
  };
}
