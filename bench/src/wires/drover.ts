import { join } from "node:path";
import { createHost } from "@drover/backend";
import type { AgentEvent } from "@drover/core";
import { sqliteStore } from "@drover/store-sqlite";
import type { Reader, Wire } from "./wire.ts";

/** A host on its SQLite store, with a reader on every event of the turn. */
export function throughHost({ driver, access }: Wire): Reader {
  return async (site, stage) => {
    const store = sqliteStore(join(site.scratch, "store.db"));
    const host = await createHost({ drivers: { fake: driver(site) }, store });
    stage.defer(() => host.close());
    return async (prompt, onText) => {
      await using session = await host.open({ cwd: site.cwd, access });
      const turn = await session.send(prompt);
      for await (const event of turn) if (event.type === "text.delta") onText(event.text);
      const { status, error } = await turn.result;
      if (status !== "completed") throw new Error(`the turn ended ${status}: ${error?.message}`);
    };
  };
}

/** The driver with no host. */
export function throughDriver({ driver, access }: Wire): Reader {
  return async (site) => async (prompt, onText) => {
    const connection = await driver(site).open({ cwd: site.cwd, access });
    function emit(event: AgentEvent): void {
      if (event.type === "text.delta") onText(event.text);
    }
    const outcome = await connection.prompt(prompt, { emit }).finally(() => connection.close());
    if (outcome.status !== "completed") throw new Error(`the turn ended as ${JSON.stringify(outcome)}`);
  };
}
