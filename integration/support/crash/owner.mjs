// A host that opens a session, sends its prompts and stays. It prints each event that it stores, and decides nothing.
import { createHost } from "@drover/backend";
import { sqliteStore } from "@drover/store-sqlite";

const { store, driver, options, open, prompts, warm } = JSON.parse(process.argv[2]);
const factories = {
  fake: async () => (await import("./fake-driver.mjs")).fakeDriver,
  claude: async () => (await import("@drover/driver-claude")).claude,
  codex: async () => (await import("@drover/driver-codex")).codex,
};
const show = (event) => void process.stdout.write(`${JSON.stringify(event)}\n`);

// It outlives an idle session, but not the test.
process.stdin.on("end", () => process.exit(1)).resume();

const host = await createHost({
  drivers: { [driver]: (await factories[driver]())(options) },
  store: sqliteStore(store),
  approve: () => "wait",
  onEvent: show,
});
if (warm) await host.warm({ access: open.access });
const session = await host.open(open);
for (const prompt of prompts) await session.send(prompt, { id: prompt });
