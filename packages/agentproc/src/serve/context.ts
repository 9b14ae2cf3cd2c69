import { lineReader, send } from "./stdio.ts";
import { parseLine, type PermissionResponse, responseSchema, type Turn, toTurn } from "./wire.ts";

/** A request to use a tool, in the protocol's own names. */
export interface PermissionAsk {
  /** Unique within the turn, with no whitespace. The response repeats it. */
  readonly request_id: string;
  readonly tool_name: string;
  readonly input: Readonly<Record<string, unknown>>;
  readonly description?: string;
  readonly tool_use_id?: string;
}

/** The turn, and the ways to talk to the host. Each method has finished when it returns. */
export interface AgentContext extends Turn {
  /** Streams a piece of the reply. `role` is `output`, `thinking` or a word of your own. Empty text sends nothing. */
  sendPartial(this: void, text: string, role?: string): void;
  /** Fails the turn. The handler goes on, but hosts drop the text that follows. Empty text sends nothing. */
  sendError(this: void, text: string): void;
  /** Asks to use a tool. Throws unless `permission` is true. */
  sendPermissionRequest(this: void, request: PermissionAsk): void;
  /** Blocks the process until the host's next response. Null, at the end of stdin or for junk, is a denial. */
  readPermissionResponse(this: void): PermissionResponse | null;
}

/** Reads one line only, since stdin stays open while the permission channel is on. */
export function readContext(): AgentContext {
  const readLine = lineReader();
  const turn = toTurn(readLine());
  return {
    ...turn,
    sendPartial(text, role) {
      if (text) send({ type: "partial", text, role: role || undefined });
    },
    sendError(message) {
      if (message) send({ type: "error", message });
    },
    sendPermissionRequest({ request_id, tool_name, input, description, tool_use_id }) {
      if (!turn.permission) throw new Error("sendPermissionRequest(): the profile needs `permission: true`.");
      // A host cannot answer such an id, so the read that follows would never return.
      if (typeof request_id !== "string" || !/^[^\s\p{Cc}]+$/u.test(request_id)) {
        throw new TypeError("sendPermissionRequest(): give a request_id with no whitespace or control characters.");
      }
      send({ type: "permission_request", request_id, tool_name, input, description, tool_use_id });
    },
    readPermissionResponse: () => parseLine(responseSchema, readLine()) ?? null,
  };
}
