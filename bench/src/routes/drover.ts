import { join } from "node:path";
import { createHost } from "@drover/backend";
import type { Launcher } from "@drover/core";
import { claude } from "@drover/driver-claude";
import { codex } from "@drover/driver-codex";
import { sqliteStore } from "@drover/store-sqlite";
import type { AgentName } from "../stage/binaries.ts";
import type { Route } from "./route.ts";

const drivers = { claude, codex };

/** Drover with its defaults and its SQLite store, and a reader on every event of the turn. */
export function drover(agent: AgentName, launcher?: Launcher): Route {
  return {
    name: "Drover",
    async prepare({ executable, env, cwd, scratch }) {
      const driver = drivers[agent]({ executable, baseEnv: env, launcher });
      const host = await createHost({ drivers: { [agent]: driver }, store: sqliteStore(join(scratch, "store.db")) });
      return {
        async open() {
          const session = await host.open({ cwd });
          return {
            async send(prompt, onText) {
              const turn = await session.send(prompt);
              for await (const event of turn) if (event.type === "text.delta") onText();
              const { status, text, error } = await turn.result;
              if (status !== "completed") throw new Error(`the turn ended ${status}: ${error?.message}`);
              return text;
            },
            close: () => session.close(),
          };
        },
        close: () => host.close(),
      };
    },
  };
}
