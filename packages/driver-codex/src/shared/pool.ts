import type { Opening } from "@drover/core";
import { requireFolder, serverFolder, serverKey } from "../late-session.ts";
import type { CodexOptions } from "../options.ts";
import type { Server, ServerListener } from "../server.ts";
import { SharedServer } from "./shared-server.ts";
import { moveIn } from "./tenancy.ts";

/** The shared servers of one driver. */
export class ServerPool {
  readonly #options: CodexOptions;
  readonly #servers = new Map<string, SharedServer>();

  constructor(options: CodexOptions) {
    this.#options = options;
  }

  /** Gives a session its place on the server that suits it, which is started if there is none. */
  async join(opening: Opening, listener: ServerListener): Promise<Server> {
    const options = this.#options;
    await requireFolder(opening.cwd);
    const key = serverKey(options, opening);
    const shared =
      this.#servers.get(key) ??
      new SharedServer(options, { ...opening, cwd: serverFolder(options, opening) }, () => this.#servers.delete(key));
    this.#servers.set(key, shared);
    return moveIn(shared, options, opening, listener);
  }
}
