// A backend's life: it runs a turn, saves the session as JSON and stops. Another restores it, and the agent remembers.
import { createHost, type Host, memoryStore } from "@drover/backend";
import { codex } from "@drover/driver-codex";
import { offlineModel, workspace } from "@drover/testing";

await using model = await offlineModel();
await using repository = await workspace({ git: true });
const { options } = await model.agent("codex");
model.on("What is the release called?", ({ messages }) => ({
  text: messages.some(({ text }) => text.includes("Okapi")) ? "It is called Okapi." : "I was never told.",
}));

// The agent's own memory is in its home folder, so both hosts need the same one.
const startHost = (): Promise<Host> => createHost({ drivers: { codex: codex(options) }, store: memoryStore() });

const saved = await firstLife();
console.log(`Saved ${saved.length} characters of JSON, and stopped the host.`);
await secondLife(saved);

async function firstLife(): Promise<string> {
  await using host = await startHost();
  const session = await host.open({ id: "release", cwd: repository.cwd });
  const turn = await session.send("Remember that the release is called Okapi.");
  console.log(`First host: ${(await turn.result).text}`);
  return JSON.stringify(await session.snapshot());
}

async function secondLife(json: string): Promise<void> {
  await using host = await startHost();
  const session = await host.restore(JSON.parse(json));
  const turn = await session.send("What is the release called?");
  console.log(`Second host: ${(await turn.result).text}`);
}
