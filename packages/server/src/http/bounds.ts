import { realpath } from "node:fs/promises";
import { join, resolve, sep } from "node:path";
import type { Host, Session } from "@drover/backend";
import { type Access, accessLevels, DroverError, type SessionInfo } from "@drover/core";
import type { HandlerConfig } from "./options.ts";
import { Refusal } from "./refusal.ts";
import type { OpenBody } from "./schemas.ts";

/** A stored session that requests may use. */
export interface Reached {
  readonly session: Session;
  readonly info: SessionInfo;
}

/** The operator's drivers, roots and highest access. They hold for what a request names, and for what is stored. */
export class Bounds {
  readonly drivers: readonly string[];
  readonly roots: readonly string[];
  readonly access: readonly Access[];
  readonly #host: Host;

  constructor(host: Host, { drivers, roots, access }: HandlerConfig) {
    this.#host = host;
    this.drivers = drivers ?? host.drivers;
    this.roots = roots;
    this.access = accessLevels.slice(0, accessLevels.indexOf(access) + 1);
  }

  /** Looks a session up. Other programs share the store, so it may hold sessions that are beyond the bounds. */
  async find(id: string): Promise<Reached | "missing" | "beyond"> {
    try {
      const session = await this.#host.session(id);
      const info = await session.info();
      const fits = this.#hasDriver(info.driver) && this.access.includes(info.access) && (await this.#holds(info.cwd));
      if (!fits) return "beyond";
      const others = await Promise.all((info.extraDirs ?? []).map((path) => this.#holds(path)));
      others.push(...(info.fallback ?? []).map((name) => this.#hasDriver(name)));
      return others.every(Boolean) ? { session, info } : "beyond";
    } catch (error) {
      if (error instanceof DroverError && error.code === "session_not_found") return "missing";
      throw error;
    }
  }

  /** Refuses options that go beyond the bounds, and gives the rest with their folders' links resolved. */
  async confine(options: OpenBody): Promise<OpenBody> {
    const { driver, access, cwd, extraDirs, fallback = [], prices = {} } = options;
    for (const name of [driver ?? [], fallback, Object.keys(prices)].flat()) this.assertDriver(name);
    if (access !== undefined && !this.access.includes(access)) {
      throw new Refusal("forbidden", `The highest access here is ${this.access.at(-1)}, so ${access} is refused.`);
    }
    return {
      ...options,
      cwd: cwd && (await this.#folder(cwd)),
      extraDirs: extraDirs && (await Promise.all(extraDirs.map((path) => this.#folder(path)))),
    };
  }

  assertDriver(name: string): void {
    if (this.#hasDriver(name)) return;
    throw new Refusal(
      "forbidden",
      `The driver "${name}" is not offered here. Choose from: ${this.drivers.join(", ")}.`,
    );
  }

  #hasDriver(name: string): boolean {
    return this.drivers.includes(name);
  }

  /** One message serves both faults, so that it tells nothing of what exists outside the roots. */
  async #folder(path: string): Promise<string> {
    const real = await realpath(resolve(this.roots[0]!, path)).catch(() => undefined);
    if (real !== undefined && this.#isInside(real)) return real;
    throw new Refusal("forbidden", `"${path}" is not an existing folder within the roots: ${this.roots.join(", ")}.`);
  }

  /** A stored folder may since have been deleted, or replaced with a link. */
  async #holds(path: string): Promise<boolean> {
    return this.#isInside(await realpath(path).catch(() => path));
  }

  #isInside(path: string): boolean {
    return this.roots.some((root) => join(path, sep).startsWith(join(root, sep)));
  }
}
