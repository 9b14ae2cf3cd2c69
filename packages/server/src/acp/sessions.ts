import type * as acp from "@agentclientprotocol/sdk";
import type { Host } from "@drover/backend";
import { type Access, accessLevels, DroverError, type SessionInfo } from "@drover/core";
import { type Place, toSettings } from "./from-client.ts";
import { type Peer, Relay } from "./relay.ts";

/** What the operator decides, and a client cannot change. */
export interface SessionPolicy {
  /** One of the names in the host's `drivers`. */
  readonly driver: string;
  /** The access of new sessions, and the most that a stored one may have. Default: `read-only`. */
  readonly access?: Access;
  readonly model?: string;
  /** The drivers on which a turn continues when it meets a rate limit or an overload. */
  readonly fallback?: readonly string[];
}

/** The sessions that one client has open, and the stored ones that it may open. */
export class Sessions {
  readonly #host: Host;
  readonly #peer: Peer;
  readonly #policy: SessionPolicy & { readonly access: Access };
  readonly #relays = new Map<string, Relay>();

  constructor(host: Host, peer: Peer, { driver, access = "read-only", model, fallback }: SessionPolicy) {
    this.#host = host;
    this.#peer = peer;
    this.#policy = { driver, access, model, fallback };
  }

  async create(place: Place, signal: AbortSignal): Promise<acp.NewSessionResponse> {
    const session = await this.#host.open({ ...this.#policy, ...toSettings(place), signal });
    const relay = new Relay(session, this.#peer);
    await relay.start("skip");
    this.#relays.set(session.id, relay);
    return { sessionId: session.id };
  }

  async reopen(request: acp.ResumeSessionRequest, past: "replay" | "skip", signal: AbortSignal): Promise<object> {
    const { sessionId: id } = request;
    const info = await (await this.#host.session(id)).info();
    const refusal = this.#refusalOf(info);
    if (refusal) throw new DroverError("invalid_options", `Session "${id}" ${refusal}.`);

    const { driver, model, fallback } = this.#policy;
    const tuning = info.driver === driver && { model, fallback };
    // A stored `trustProject` or extra folder would give more than this client was given.
    const session = await this.#host.open({ id, ...tuning, ...toSettings(request), trustProject: false, signal });
    const relay = this.#relays.get(id) ?? new Relay(session, this.#peer);
    this.#relays.set(id, relay);
    await relay.start(past);
    return {};
  }

  async list({ cwd, cursor }: acp.ListSessionsRequest): Promise<acp.ListSessionsResponse> {
    const page = await this.#host.list({ cwd: cwd ?? undefined, cursor: cursor ?? undefined });
    const sessions = page.sessions
      .filter((info) => !this.#refusalOf(info))
      .map((info) => ({ sessionId: info.id, cwd: info.cwd, title: info.title, updatedAt: info.updatedAt }));
    // A client may take an empty page for the end.
    if (sessions.length === 0 && page.cursor) return this.list({ cwd, cursor: page.cursor });
    return { sessions, nextCursor: page.cursor };
  }

  async close(id: string): Promise<object> {
    const relay = this.get(id);
    this.#relays.delete(id);
    await relay.close();
    return {};
  }

  get(id: string): Relay {
    const relay = this.#relays.get(id);
    if (relay) return relay;
    throw new DroverError("session_not_found", `Session "${id}" is not open here. Load or resume it first.`);
  }

  #refusalOf(info: SessionInfo): string | undefined {
    const { driver, access, fallback = [] } = this.#policy;
    if (accessLevels.indexOf(info.access) > accessLevels.indexOf(access)) {
      return `has the access "${info.access}", and this agent was started with "${access}"`;
    }
    return [driver, ...fallback].includes(info.driver) ? undefined : `runs on "${info.driver}", not on "${driver}"`;
  }
}
