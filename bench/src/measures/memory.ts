import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createHost } from "@drover/backend";
import { deferred } from "@drover/core";
import { codex } from "@drover/driver-codex";
import { sqliteStore } from "@drover/store-sqlite";
import { liveProcesses, type OfflineModel, processesGone } from "@drover/testing";
import { readUntil, startChild } from "../floor/child.ts";
import type { Figures, Measure } from "../harness/measure.ts";
import { codexSdk } from "../routes/codex-sdk.ts";
import { drover } from "../routes/drover.ts";
import { recordDrover } from "../routes/floor.ts";
import type { Chat, Client, Route } from "../routes/route.ts";

const count = 32;
const column = "Agent processes, MB of PSS";

/** What the agent's processes hold while every session waits for the model, the only time that codex-sdk has any. */
export const measures: Measure[] = [
  {
    name: "memory-codex",
    title: `${count} live Codex sessions`,
    warmUp: 0,
    rounds: 1,
    targets: [{ column, contender: "Drover, shared", atMost: 0.5, of: "codex-sdk" }],
    async contenders(stage) {
      const contenders = [];
      for (const route of [sharedFloor, sharedDrover, drover("codex"), codexSdk]) {
        const site = await stage.site("codex");
        const client = await route.prepare(site);
        stage.defer(async () => client.close?.());
        contenders.push({ name: route.name, sample: () => weigh(client, stage.model, site.env.HOME!) });
      }
      return contenders;
    },
  },
];

async function weigh(client: Client, model: OfflineModel, home: string): Promise<Figures> {
  const weighed = deferred();
  const chats: Chat[] = [];
  const turns: Promise<void>[] = [];
  async function add(): Promise<void> {
    const [prompt, text] = [randomUUID(), randomUUID()];
    model.on(prompt, { text, hold: weighed.promise });
    const chat = await client.open();
    const turn = chat
      .send(prompt, () => {})
      .then((answer) => (answer === text ? undefined : Promise.reject(new Error(`wrong answer: "${answer}"`))));
    chats.push(chat);
    turns.push(turn);
    await Promise.race([model.received(prompt), turn]);
  }
  // The first goes alone, since processes that start together race to set up the home's SQLite files.
  await add();
  while (chats.length < count) await Promise.all(Array.from({ length: Math.min(8, count - chats.length) }, add));
  const sizes = (await liveProcesses(home)).map(({ pid }) => pssKb(pid));
  weighed.resolve();
  await Promise.all(turns);
  await Promise.all(chats.map(async (chat) => (await chat.settle?.(), chat.close?.())));
  await processesGone(home);
  return { [column]: sizes.reduce((sum, size) => sum + size, 0) / 1024, Processes: sizes.length };
}

function pssKb(pid: number): number {
  try {
    return Number(/^Pss: +(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))?.[1] ?? 0);
  } catch (error) {
    // A helper of the agent's has exited since it was listed.
    if (error instanceof Error && /ENOENT|ESRCH/.test(error.message)) return 0;
    throw error;
  }
}

const sharedDrover: Route = {
  name: "Drover, shared",
  async prepare({ executable, env, cwd, scratch }) {
    const drivers = { codex: codex({ executable, baseEnv: env, share: true }) };
    const host = await createHost({ drivers, store: sqliteStore(join(scratch, "store.db")) });
    return {
      async open() {
        const session = await host.open({ cwd });
        return {
          send: async (prompt) => (await (await session.send(prompt)).result).text,
          close: () => session.close(),
        };
      },
      close: () => host.close(),
    };
  },
};

interface Message {
  readonly id?: string;
  readonly method?: string;
  readonly result?: { readonly thread?: { readonly id: string } };
  readonly params?: { readonly threadId?: string; readonly item?: { readonly type: string; readonly text?: string } };
}

/** One server with a thread for each session, configured as Drover configures it. */
const sharedFloor: Route = {
  name: "floor, shared",
  async prepare(site) {
    const { command, sent } = await recordDrover("codex", site);
    let server: Promise<ReturnType<typeof start>> | undefined;

    function start() {
      const child = startChild<Message>(command);
      const waiting = new Map<unknown, (message: Message) => void>();
      void readUntil(child.messages, (message) => {
        const isAnswer = message.method === "item/completed" && message.params?.item?.type === "agentMessage";
        waiting.get(isAnswer ? message.params?.threadId : message.id)?.(message);
        return false;
      }).catch(() => {});
      const next = (key: unknown): Promise<Message> => new Promise((resolve) => void waiting.set(key, resolve));
      const request = (method: string, changes = {}): Promise<Message> => {
        const id = randomUUID();
        const recorded = sent.find((message) => message.method === method)?.params;
        child.write({ id, method, params: Object.assign({}, recorded, changes) });
        return next(id);
      };
      return { child, next, request };
    }

    return {
      async open() {
        server ??= Promise.resolve(start()).then(async (started) => {
          await started.request("initialize");
          started.child.write({ method: "initialized" });
          return started;
        });
        const { child, next, request } = await server;
        const threadId = (await request("thread/start")).result?.thread?.id;
        return {
          async send(text) {
            void request("turn/start", { threadId, input: [{ type: "text", text }] });
            return (await next(threadId)).params?.item?.text ?? "";
          },
          close: () => ((server = undefined), child.close()),
        };
      },
    };
  },
};
