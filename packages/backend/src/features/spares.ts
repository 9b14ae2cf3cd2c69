import { randomUUID } from "node:crypto";
import {
  type Access,
  accessLevels,
  type Driver,
  DroverError,
  type OpenOptions,
  parseOptions,
  type Spare,
  type StoreConnection,
} from "@drover/core";
import { z } from "zod";
import { driverNamed, onlyDriver, ownerOfSpare } from "../runner/launch.ts";

/** What `host.warm` takes. */
export interface WarmOptions {
  /** Default: the host's only driver. */
  readonly driver?: string;
  /** The access of the sessions to come. Default: `read-only`. */
  readonly access?: Access;
  /** How many should wait, with those that already do. Any more are stopped. Default: 1. */
  readonly count?: number;
}

const warmOptionsSchema = z.strictObject({
  driver: z.string().optional(),
  access: z.enum(accessLevels).default("read-only"),
  count: z.int().nonnegative().default(1),
});

interface Slot {
  readonly id: string;
  readonly driver: Driver;
  readonly access: Access;
  readonly giveUp: AbortController;
  readonly started: Promise<Spare>;
  /** Set once it is ready. */
  spare?: Spare;
}

/** A host's agents that wait for a session. */
export class Spares {
  readonly #drivers: Readonly<Record<string, Driver>>;
  readonly #store: StoreConnection;
  readonly #slots = new Set<Slot>();
  readonly #stopping = new Set<Promise<unknown>>();
  #isClosed = false;

  constructor(drivers: Readonly<Record<string, Driver>>, store: StoreConnection) {
    this.#drivers = drivers;
    this.#store = store;
  }

  /** Brings the number for one driver and access to `count`. If some fail to start, the others stay. */
  async warm(given: WarmOptions = {}): Promise<void> {
    const checked = parseOptions(warmOptionsSchema, given, "warm()");
    const { driver: name = onlyDriver(this.#drivers, "warm()"), access, count } = checked;
    const driver = driverNamed(this.#drivers, name);
    this.#requireOpen();
    if (!driver.warm) throw new DroverError("unsupported", `The driver "${name}" cannot start ahead of a session.`);

    const slots = [...this.#slots].filter((slot) => slot.driver === driver && slot.access === access);
    const surplus = slots.splice(count);
    while (slots.length < count) {
      const [id, giveUp] = [randomUUID(), new AbortController()];
      const started = driver.warm({ access, owner: ownerOfSpare(this.#store, id), signal: giveUp.signal });
      slots.push(this.#keep({ id, driver, access, giveUp, started }));
    }
    // A start that a later call gave up is no failure.
    const ready = slots.map(({ started, giveUp }) =>
      started.catch((error: unknown) => giveUp.signal.aborted || Promise.reject(error)),
    );
    await Promise.allSettled([...ready, this.#stop(surplus)]);
    this.#requireOpen();
    await Promise.all(ready);
  }

  /** Hands over a ready spare that fits, if there is one. The caller must record its id, and open it. */
  take(driver: Driver, options: OpenOptions): { id: string; spare: Spare } | undefined {
    const fitting = [...this.#slots].filter((each) => each.driver === driver && each.spare?.fits(options));
    const slot = fitting.find(({ access }) => access === options.access) ?? fitting[0];
    if (slot) this.#slots.delete(slot);
    return slot?.spare && { id: slot.id, spare: slot.spare };
  }

  /** Resolves once the processes of all that were not taken are gone. */
  close(): Promise<void> {
    this.#isClosed = true;
    return this.#stop([...this.#slots]);
  }

  #keep(slot: Slot): Slot {
    this.#slots.add(slot);
    const forget = (): boolean => this.#slots.delete(slot);
    slot.started.then((spare) => (slot.spare = spare).closed).then(forget, forget);
    return slot;
  }

  async #stop(slots: readonly Slot[]): Promise<void> {
    for (const slot of slots) {
      this.#slots.delete(slot);
      slot.giveUp.abort();
      const gone = slot.started.then((spare) => spare.close()).catch(() => {});
      this.#stopping.add(gone);
      void gone.then(() => this.#stopping.delete(gone));
    }
    await Promise.all(this.#stopping);
  }

  #requireOpen(): void {
    if (this.#isClosed) throw new DroverError("invalid_options", "This host is closed. Create another to warm agents.");
  }
}
