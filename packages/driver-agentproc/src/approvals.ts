import { isAbsolute } from "node:path";
import { type Action, headline, type Listener } from "@drover/core";
import type { TurnHooks } from "./options.ts";
import {
  type PermissionRequest,
  type PermissionResponse,
  requestIdSchema,
  requestSchema,
  responseSchema,
} from "./wire.ts";

/** The permission requests of one turn. */
export interface Approvals {
  /** Starts deciding a request, and returns at once. */
  readonly ask: (fields: Readonly<Record<string, unknown>>) => void;
  /** Withdraws and denies all that are open, and denies those to come. */
  readonly close: () => void;
}

/** Maps the permission channel to approvals. Each request that can be answered is answered once. */
export function openApprovals(
  { emit, approve }: Listener,
  { onPermission }: TurnHooks,
  send: (message: unknown) => void,
): Approvals {
  const open = new Map<string, AbortController>();
  const warn = (message: string): void => emit({ type: "notice", level: "warning", message });
  const respond = (id: string, response: PermissionResponse): void =>
    send({ type: "permission_response", request_id: id, ...response });
  let closed = false;

  function ask(fields: Readonly<Record<string, unknown>>): void {
    const id = requestIdSchema.safeParse(fields.request_id).data;
    if (id === undefined) return warn("A permission request has no usable request_id, and is ignored.");
    // The answer to either could be taken for the answer to the other.
    if (open.has(id)) {
      warn("Two open permission requests have the same request_id, and are denied.");
      return withdraw(id, "The request_id is in use.");
    }
    if (closed) return respond(id, { behavior: "deny", message: "The turn is ending." });
    const request = requestSchema.safeParse(fields).data;
    if (!request) {
      warn("A permission request lacks a tool_name or an object as its input, and is denied.");
      return respond(id, { behavior: "deny", message: "The request is malformed." });
    }
    const waiting = new AbortController();
    open.set(id, waiting);
    void decide(request, waiting.signal).then((response) => {
      if (waiting.signal.aborted) return;
      open.delete(id);
      respond(id, response);
    });
  }

  async function decide(request: PermissionRequest, withdrawn: AbortSignal): Promise<PermissionResponse> {
    try {
      if (onPermission) return responseSchema.parse(await onPermission(request, withdrawn));
      return { behavior: await approve(toAction(request), withdrawn) };
    } catch {
      return { behavior: "deny", message: "The permission handler failed." };
    }
  }

  function withdraw(id: string, message: string): void {
    open.get(id)?.abort();
    open.delete(id);
    respond(id, { behavior: "deny", message });
  }

  function close(): void {
    closed = true;
    for (const id of open.keys()) withdraw(id, "The turn is ending.");
  }

  return { ask, close };
}

/** The protocol leaves tool names open, and its own examples use Claude Code's. */
function toAction({ tool_name: tool, input, description, tool_use_id: toolCallId }: PermissionRequest): Action {
  const { command, file_path: path } = input;
  const base = { title: headline(description ? `${tool}: ${description}` : tool), input, toolCallId };
  if (tool === "Bash" && typeof command === "string") {
    return { ...base, kind: "command", title: headline(command), command };
  }
  if ((tool === "Write" || tool === "Edit") && typeof path === "string" && isAbsolute(path)) {
    return { ...base, kind: "edit", title: headline(`${tool} ${path}`), paths: [path] };
  }
  if (tool === "WebFetch" || tool === "WebSearch") return { ...base, kind: "fetch" };
  // Without the name, two tools with the same arguments would be the same action.
  return { ...base, kind: "tool", input: { tool, arguments: input } };
}
