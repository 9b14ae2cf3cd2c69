import { type Action, type Deferred, deferred, DroverError, type Listener, type ToolSet } from "@drover/core";
import { serveTools } from "./host-tools.ts";
import { toAction } from "./tools.ts";
import {
  controlRequestSchema,
  controlResponseSchema,
  decode,
  type Frame,
  type McpMessage,
  mcpRequestSchema,
  permissionSchema,
} from "./wire.ts";

const denial = { behavior: "deny", message: "This action was not approved. Do not try to reach it another way." };

/** Requests in both directions. Claude Code's are served during turns and between them. */
export class Control {
  readonly #send: (message: object) => void;
  readonly #approve: Listener["approve"];
  readonly #ours = new Map<unknown, Deferred<unknown>>();
  readonly #theirs = new Map<unknown, { action: Action; withdrawal: AbortController }>();
  readonly #tools: ToolSet | undefined;
  /** The messages that the host's tools are working on, each with its JSON-RPC id. */
  readonly #calls = new Map<unknown, { id: unknown; withdrawal: AbortController }>();
  #count = 0;

  constructor(send: (message: object) => void, approve: Listener["approve"], tools?: ToolSet) {
    this.#tools = tools;
    this.#send = send;
    this.#approve = approve;
  }

  /** Sends a request and gives its answer. It stays pending if Claude Code exits, so race it against that. */
  request(request: object): Promise<unknown> {
    const answer = deferred<unknown>();
    this.#ours.set(this.notify(request), answer);
    return answer.promise;
  }

  /** Sends a request whose answer does not matter, and gives its id. */
  notify(request: object): string {
    const id = `drover-${++this.#count}`;
    this.#send({ type: "control_request", request_id: id, request });
    return id;
  }

  /** Takes a `control_response`. */
  onResponse(frame: Frame): void {
    const {
      subtype,
      request_id: id,
      response,
      error,
    } = decode(controlResponseSchema, frame, "control_response").response;
    if (subtype === "success") this.#ours.get(id)?.resolve(response);
    else this.#ours.get(id)?.reject(new DroverError("protocol", `Claude Code refused a request: ${error ?? subtype}`));
    this.#ours.delete(id);
  }

  /** Takes a `control_request`. Each gets an answer, since Claude Code would wait for ever. */
  onRequest(frame: Frame): void {
    const { request_id: id, request } = decode(controlRequestSchema, frame, "control_request");
    const permission = request.subtype === "can_use_tool" ? permissionSchema.safeParse(request) : undefined;
    const mcp = request.subtype === "mcp_message" ? mcpRequestSchema.safeParse(request).data : undefined;
    if (mcp && this.#tools) void this.#serve(id, mcp.message, this.#tools);
    else if (permission?.success) void this.#ask(id, toAction(permission.data));
    else if (permission) this.#answer(id, denial);
    else if (request.subtype === "elicitation") this.#answer(id, { action: "decline" });
    else {
      const response = { subtype: "error", request_id: id, error: `Unsupported request: ${request.subtype}` };
      this.#send({ type: "control_response", response });
    }
  }

  /** Claude Code no longer waits for this answer. */
  withdraw(id: unknown): void {
    this.#theirs.get(id)?.withdrawal.abort();
    this.#theirs.delete(id);
    this.#calls.get(id)?.withdrawal.abort();
  }

  /** Withdraws every open question and tool call. Any question that Claude Code still waits for is denied. */
  withdrawAll(): void {
    for (const { withdrawal } of this.#calls.values()) withdrawal.abort();
    for (const id of this.#theirs.keys()) {
      this.withdraw(id);
      this.#answer(id, denial);
    }
  }

  /** Takes the open questions from a turn that ended and asks again: a background subagent outlives its turn. */
  askAgain(): void {
    for (const [id, { action, withdrawal }] of this.#theirs) {
      withdrawal.abort();
      void this.#ask(id, action);
    }
  }

  async #ask(id: unknown, action: Action): Promise<void> {
    const withdrawal = new AbortController();
    this.#theirs.set(id, { action, withdrawal });
    const decision = await this.#approve(action, withdrawal.signal).catch(() => "deny");
    if (withdrawal.signal.aborted) return;
    this.#theirs.delete(id);
    // No updatedPermissions: a grant covers this one action.
    this.#answer(id, decision === "allow" ? { behavior: "allow" } : denial);
  }

  async #serve(id: unknown, message: McpMessage, tools: ToolSet): Promise<void> {
    if (message.method === "notifications/cancelled") {
      for (const call of this.#calls.values()) if (call.id === message.params?.requestId) call.withdrawal.abort();
    }
    const withdrawal = new AbortController();
    this.#calls.set(id, { id: message.id, withdrawal });
    const reply = await serveTools(tools, message, withdrawal.signal);
    this.#calls.delete(id);
    this.#answer(id, { mcp_response: reply });
  }

  #answer(id: unknown, response: object): void {
    this.#send({ type: "control_response", response: { subtype: "success", request_id: id, response } });
  }
}
