// One turn on Drover, with the prompt on stdin. Arguments: the agent's executable, then the store's file if there is one.
import { text } from "node:stream/consumers";
import { createHost, memoryStore } from "@drover/backend";
import { claude } from "@drover/driver-claude";

const [executable, path] = process.argv.slice(2);
const store = path === undefined ? memoryStore() : (await import("@drover/store-sqlite")).sqliteStore(path);
const host = await createHost({ drivers: { claude: claude({ executable }) }, store });
const session = await host.open({ cwd: process.cwd() });
const turn = await session.send(await text(process.stdin));
console.log((await turn.result).text);
await host.close();
