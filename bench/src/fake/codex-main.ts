// Streams the `Speech` in each prompt as Codex's app-server does or, for codex-sdk, as `codex exec` does.
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { text as readText } from "node:stream/consumers";
import { printLines } from "./print.ts";
import { messagesOf, type Speech } from "./speech.ts";

const threadId = randomUUID();
const sandbox = { type: "readOnly", networkAccess: false };
const results: Record<string, object> = {
  "config/read": { config: {}, layers: [] },
  "command/exec": { exitCode: 0, stderr: "" },
  "fs/readDirectory": { entries: [] },
  "thread/start": { thread: { id: threadId }, cwd: process.cwd(), model: "m", approvalsReviewer: "user", sandbox },
};

if (process.argv.includes("exec")) await exec(JSON.parse(await readText(process.stdin)));
else if (process.argv.includes("app-server")) await serve();

async function serve(): Promise<void> {
  for await (const line of createInterface({ input: process.stdin })) {
    const { id, method, params }: { id?: number; method: string; params: { input: [{ text: string }] } } =
      JSON.parse(line);
    if (method === "turn/start") await speak(id, JSON.parse(params.input[0].text));
    else if (id !== undefined) await printLines([{ id, result: results[method] ?? {} }]);
  }
}

async function speak(id: unknown, speech: Speech): Promise<void> {
  const turn = { id: randomUUID() };
  const note = (method: string, params: object): object => ({
    method,
    params: { threadId, turnId: turn.id, ...params },
    emittedAtMs: Date.now(),
  });
  await printLines([{ id, result: { turn } }, note("turn/started", { turn })]);
  for (const deltas of messagesOf(speech)) {
    const item = { type: "agentMessage", id: randomUUID(), text: "" };
    await printLines([
      note("item/started", { item }),
      ...deltas.map((delta) => note("item/agentMessage/delta", { itemId: item.id, delta })),
      note("item/completed", { item: { ...item, text: deltas.join("") } }),
    ]);
  }
  await printLines([note("turn/completed", { turn: { ...turn, status: "completed" } })]);
}

async function exec(speech: Speech): Promise<void> {
  for (const deltas of messagesOf(speech)) {
    await printLines(
      deltas.map((text) => ({ type: "item.completed", item: { id: "item", type: "agent_message", text } })),
    );
  }
  await printLines([{ type: "turn.completed", usage: {} }]);
}
