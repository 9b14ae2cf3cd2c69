import type { AgentEvent } from "@drover/core";
import { decline } from "../approvals.ts";
import { type Rpc, toCall } from "../rpc.ts";
import { threadsGivenWork } from "../subagents.ts";
import { type Call, type Fields, isFields, itemReport } from "../wire.ts";
import { LoadedThread } from "./loaded-thread.ts";

/** A session, as its shared server sees it. */
export interface Tenant {
  /** Whether it is still waiting for its thread. */
  isOpening: boolean;
  /** Takes a line that is meant for it, and the message on that line. It never throws. */
  readonly deliver: (line: string, message?: Fields) => void;
  readonly emit: (event: AgentEvent) => void;
  readonly backPressure: () => Promise<void> | undefined;
}

interface Sent {
  readonly tenant: Tenant;
  readonly method: string;
  readonly threadId: unknown;
}

type Line = readonly [line: string, message: Fields];

const opensThread = new Set(["thread/start", "thread/resume", "thread/fork"]);

/** Sends each line from a shared server to the session whose request it answers, or whose thread it is about. */
export class Switchboard {
  /** The sessions that have not left. */
  readonly tenants = new Set<Tenant>();
  /** The warnings that the server gave as it started, which concern every later session too. */
  readonly greeting: Line[] = [];

  readonly #sent = new Map<unknown, Sent>();
  readonly #threads = new Map<unknown, { readonly tenant: Tenant; readonly thread: LoadedThread }>();
  /** A thread can speak before the answer or the tool call that names it. */
  readonly #unclaimed = new Map<unknown, Line[]>();
  readonly #served = new Set<Tenant>();
  /** The server's own client, once a session has sent something. */
  #rpc?: Rpc;
  #lastLine = "";

  /** Notes a message that `tenant` is about to send. `rpc` is the server's own client. */
  sending(tenant: Tenant, message: Fields, rpc: Rpc): void {
    this.#rpc = rpc;
    const call = toCall(message);
    if (call?.id === undefined) return;
    const { threadId } = call.params;
    this.#sent.set(call.id, { tenant, method: call.method, threadId });
    if (call.method === "turn/start") this.#threads.get(threadId)?.thread.expectTurn();
  }

  /** Passes a message on. It is false for one that is left to the server's own client. */
  route(message: Fields, line: string): boolean {
    const call = toCall(message);
    if (!call) return this.#answer(message, line);
    const threadId = call.params.threadId ?? idOf(call.params.thread);
    if (typeof threadId !== "string") return this.#broadcast(call, [line, message]);
    const owned = this.#threads.get(threadId);
    if (!owned) return this.#hold(threadId, call, [line, message]);
    owned.thread.note(call);
    if (call.method === "thread/closed") this.#threads.delete(threadId);
    const isHeard = this.#deliver(owned.tenant, line, message);
    for (const child of childrenIn(call)) this.claim(child, owned.tenant);
    return isHeard;
  }

  /** Takes what `route` left. Nobody is there to consider a request. */
  receive(call: Call, rpc: Rpc): void {
    if (call.id !== undefined) decline(call, rpc);
  }

  /** Takes every raw line, and the notices about those that are not messages, which nobody can attribute. */
  emit(event: AgentEvent): void {
    if (event.type === "raw") return void (this.#lastLine = event.line);
    for (const tenant of this.tenants) {
      this.#deliver(tenant, this.#lastLine);
      tenant.emit(event);
    }
  }

  /** Gives a thread to `tenant`, unless it is somebody's already. It says whether it did. */
  claim(threadId: string, tenant: Tenant): boolean {
    if (this.#threads.has(threadId)) return false;
    const owned = { tenant, thread: new LoadedThread(threadId) };
    this.#threads.set(threadId, owned);
    void owned.thread.closed.then(() => this.#threads.get(threadId) === owned && this.#threads.delete(threadId));
    const held = this.#unclaimed.get(threadId) ?? [];
    this.#unclaimed.delete(threadId);
    for (const [line, message] of held) this.route(message, line);
    if (this.#rpc && !this.tenants.has(tenant)) owned.thread.unload(this.#rpc);
    return true;
  }

  holdsThreads(tenant: Tenant): boolean {
    return this.#threadsOf(tenant).length > 0;
  }

  /** Unloads the threads of a session that has left, and the subagents that they start meanwhile. */
  async unload(tenant: Tenant, rpc: Rpc): Promise<void> {
    for (let threads; (threads = this.#threadsOf(tenant)).length > 0;) {
      for (const thread of threads) thread.unload(rpc);
      await Promise.all(threads.map(({ closed }) => closed));
    }
  }

  /** The sessions that were given a line since the last call. */
  takeServed(): Tenant[] {
    const served = [...this.#served];
    this.#served.clear();
    return served;
  }

  #answer(message: Fields, line: string): boolean {
    const sent = this.#sent.get(message.id);
    if (!sent) return false;
    this.#sent.delete(message.id);
    const { tenant, method, threadId } = sent;
    if (method === "turn/start" && message.error) this.#threads.get(threadId)?.thread.expectNoTurn();
    const opened = opensThread.has(method) && isFields(message.result) ? idOf(message.result.thread) : undefined;
    if (opened !== undefined) {
      tenant.isOpening = false;
      this.claim(opened, tenant);
    }
    this.#deliver(tenant, line, message);
    return true;
  }

  #broadcast({ id, method }: Call, [line, message]: Line): boolean {
    if (id !== undefined) return false;
    // Such a warning names no thread, but follows from opening one.
    const isWarning = method === "configWarning";
    if (isWarning && !this.#rpc) this.greeting.push([line, message]);
    else for (const tenant of this.tenants) if (!isWarning || tenant.isOpening) this.#deliver(tenant, line, message);
    return true;
  }

  #hold(threadId: string, call: Call, line: Line): boolean {
    // An MCP server that asks a question as it starts would hold up the thread.
    if (call.id !== undefined && !call.params.turnId) return false;
    if (call.method === "thread/closed") this.#unclaimed.delete(threadId);
    else if (!this.#unclaimed.get(threadId)?.push(line)) this.#unclaimed.set(threadId, [line]);
    if (call.method === "turn/started") this.#findParent(threadId);
    return true;
  }

  /** The call that started a subagent never names it if it is interrupted. One whose session has gone is unloaded. */
  #findParent(threadId: string): void {
    this.#rpc?.call("thread/read", { threadId }, (_, result) => {
      const parent = isFields(result) && isFields(result.thread) ? result.thread.parentThreadId : undefined;
      if (typeof parent !== "string" || this.#unclaimed.has(parent)) return;
      this.claim(threadId, this.#threads.get(parent)?.tenant ?? nobody);
    });
  }

  #deliver(tenant: Tenant, line: string, message?: Fields): boolean {
    if (!this.tenants.has(tenant)) return false;
    this.#served.add(tenant);
    tenant.deliver(line, message);
    return true;
  }

  #threadsOf(tenant: Tenant): LoadedThread[] {
    return [...this.#threads.values()].flatMap((owned) => (owned.tenant === tenant ? [owned.thread] : []));
  }
}

const nobody: Tenant = { isOpening: false, deliver() {}, emit() {}, backPressure: () => undefined };

function idOf(thread: unknown): string | undefined {
  return isFields(thread) && typeof thread.id === "string" ? thread.id : undefined;
}

function childrenIn({ method, params }: Call): readonly string[] {
  const item = method === "item/completed" ? itemReport.safeParse(params).data?.item : undefined;
  return (item && threadsGivenWork(item)) ?? [];
}
