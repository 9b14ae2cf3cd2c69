import { isAbsolute } from "node:path";
import { type Action, headline, type Listener, type ToolSet } from "@drover/core";
import { callTool } from "./host-tools.ts";
import { askUser } from "./questions.ts";
import type { Rpc } from "./rpc.ts";
import { scriptOf, type ToolItem, toolStarted, touchedPaths } from "./tools.ts";
import type { Translator } from "./translate.ts";
import { type Call, commandRequest, editRequest, type Fields, hostToolRequest, read, toolRequest } from "./wire.ts";

/** A request for the host, with the result that each decision becomes. */
interface Approval {
  readonly action: Action;
  readonly allow: Fields;
  readonly deny: Fields;
}

/** The answers to requests that nobody is there to consider. */
const declined = new Map<string, Fields>([
  ["item/tool/requestUserInput", { answers: {} }],
  ["mcpServer/elicitation/request", { action: "decline" }],
  // Such a grant would last for the whole turn.
  ["item/permissions/requestApproval", { permissions: {}, scope: "turn" }],
]);

/** Answers each request from Codex exactly once. */
export class Approvals {
  readonly #rpc: Rpc;
  readonly #pending = new Map<unknown, { turnId: unknown; withdrawal: AbortController }>();
  readonly #tools: ToolSet | undefined;

  constructor(rpc: Rpc, tools?: ToolSet) {
    this.#tools = tools;
    this.#rpc = rpc;
  }

  /** Passes a request on to `listener`. `turn` holds the tool calls that it may be about. */
  ask(call: Call, listener: Listener, turn?: Translator): void {
    const withdrawal = new AbortController();
    const answer = this.#answer(call, listener, withdrawal.signal, turn);
    if (!answer) return decline(call, this.#rpc);
    this.#pending.set(call.id, { turnId: call.params.turnId, withdrawal });
    void answer.then((result) => {
      this.#pending.delete(call.id);
      return this.#rpc.respond(call.id, { result });
    });
  }

  /** Withdraws one request. */
  withdraw(requestId: unknown): void {
    this.#pending.get(requestId)?.withdrawal.abort();
  }

  /** Withdraws the requests of one turn, or all of them. */
  withdrawAll(turnId?: string): void {
    for (const request of this.#pending.values()) {
      if (turnId === undefined || request.turnId === turnId) request.withdrawal.abort();
    }
  }

  #answer(call: Call, listener: Listener, withdrawn: AbortSignal, turn?: Translator): Promise<Fields> | undefined {
    const { method, params } = call;
    if (method === "item/tool/call") {
      return this.#tools && callTool(this.#tools, read(hostToolRequest, params, "tool call"), withdrawn);
    }
    const approval = toApproval(call, turn?.tools ?? new Map());
    if (!approval) return askUser(call, listener, withdrawn);
    return listener.approve(approval.action, withdrawn).then((decision) => {
      const isAllowed = decision === "allow" && !withdrawn.aborted;
      if (!isAllowed && approval.action.toolCallId) turn?.denied.add(approval.action.toolCallId);
      return isAllowed ? approval.allow : approval.deny;
    });
  }
}

/** Declines a request, or answers with an error if its method is unknown. */
export function decline({ id, method }: Call, rpc: Rpc): void {
  const result = declined.get(method);
  rpc.respond(id, result ? { result } : { error: { code: -32601, message: `Drover does not handle ${method}.` } });
}

function toApproval({ method, params }: Call, tools: ReadonlyMap<string, ToolItem>): Approval | undefined {
  const decisions = { allow: { decision: "accept" }, deny: { decision: "decline" } };
  if (method === "item/commandExecution/requestApproval") return { action: commandAction(params), ...decisions };
  if (method === "item/fileChange/requestApproval") return { action: editAction(params, tools), ...decisions };
  const action = method === "mcpServer/elicitation/request" ? toolAction(params, tools) : undefined;
  return action && { action, allow: { action: "accept", content: {} }, deny: { action: "decline" } };
}

function commandAction(params: Fields): Action {
  const { itemId: toolCallId, ...input } = read(commandRequest, params, "approval request");
  const host = input.networkApprovalContext?.host;
  if (host !== undefined) return { kind: "fetch", title: headline(`Connect to ${host}`), input, toolCallId };
  if (!input.command) return { kind: "other", title: headline(input.reason ?? "Run a command"), input, toolCallId };
  const command = scriptOf(input.command);
  return { kind: "command", title: headline(command), command, input, toolCallId };
}

function editAction(params: Fields, tools: ReadonlyMap<string, ToolItem>): Action {
  const { itemId: toolCallId, ...request } = read(editRequest, params, "approval request");
  // The request does not say what the patch changes. Its item, which Codex sends first, does.
  const item = tools.get(toolCallId);
  if (item?.type !== "fileChange") {
    // Nothing else tells this patch from another, and a grant for it must fit no other.
    return { kind: "edit", title: "Edit files", input: { ...request, itemId: toolCallId }, toolCallId };
  }
  const { title = "Edit files" } = toolStarted(item);
  const action = { kind: "edit", title, input: { ...request, changes: item.changes }, toolCallId } as const;
  const paths = [...touchedPaths(item.changes), ...(request.grantRoot ? [request.grantRoot] : [])];
  return paths.length > 0 && paths.every((path) => isAbsolute(path)) ? { ...action, paths } : action;
}

function toolAction(params: Fields, tools: ReadonlyMap<string, ToolItem>): Action | undefined {
  const { data } = toolRequest.safeParse(params);
  if (!data) return undefined;
  const { serverName, message, _meta: meta } = data;
  // Two tools can take the same arguments, and a grant for one must not fit the other.
  const input = { server: serverName, tool: meta.tool_name ?? message, arguments: meta.tool_params ?? {} };
  const action = { kind: "tool", title: headline(message), input } as const;
  const calls = [...tools.values()].filter(
    (item) => item.type === "mcpToolCall" && item.server === serverName && item.tool === meta.tool_name,
  );
  return calls.length === 1 ? { ...action, toolCallId: calls[0]!.id } : action;
}
