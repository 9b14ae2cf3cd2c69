import { type Deferred, deferred, DroverError, type Listener, type ToolSet } from "@drover/core";
import { serveTools } from "./host-tools.ts";
import { type Inquiry, toInquiry } from "./inquiries.ts";
import {
  controlRequestSchema,
  controlResponseSchema,
  decode,
  type Frame,
  type McpMessage,
  mcpRequestSchema,
} from "./wire.ts";

/** Requests in both directions. Claude Code's are served during turns and between them. */
export class Control {
  readonly #send: (message: object) => void;
  readonly #listener: () => Listener;
  readonly #ours = new Map<unknown, Deferred<unknown>>();
  readonly #theirs = new Map<unknown, { inquiry: Inquiry; withdrawal: AbortController }>();
  readonly #tools: ToolSet | undefined;
  /** The messages that the host's tools are working on, each with its JSON-RPC id. */
  readonly #calls = new Map<unknown, { id: unknown; withdrawal: AbortController }>();
  #count = 0;

  constructor(send: (message: object) => void, listener: () => Listener, tools?: ToolSet) {
    this.#tools = tools;
    this.#send = send;
    this.#listener = listener;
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
    const inquiry = toInquiry(request);
    const mcp = request.subtype === "mcp_message" ? mcpRequestSchema.safeParse(request).data : undefined;
    if (mcp && this.#tools) void this.#serve(id, mcp.message, this.#tools);
    else if (inquiry) void this.#ask(id, inquiry);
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
    for (const [id, { inquiry }] of this.#theirs) {
      this.withdraw(id);
      this.#answer(id, inquiry.refusal);
    }
  }

  /** Takes the open questions from a turn that ended and asks again: a background subagent outlives its turn. */
  askAgain(): void {
    for (const [id, { inquiry, withdrawal }] of this.#theirs) {
      withdrawal.abort();
      void this.#ask(id, inquiry);
    }
  }

  async #ask(id: unknown, inquiry: Inquiry): Promise<void> {
    const withdrawal = new AbortController();
    this.#theirs.set(id, { inquiry, withdrawal });
    const answer = await inquiry.put(this.#listener(), withdrawal.signal).catch(() => {});
    if (withdrawal.signal.aborted) return;
    this.#theirs.delete(id);
    this.#answer(id, answer ?? inquiry.refusal);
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
