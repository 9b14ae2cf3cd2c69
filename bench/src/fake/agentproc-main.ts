// An AgentProc program that streams the `Speech` in its message.
import { text } from "node:stream/consumers";
import { printLines } from "./print.ts";
import { messagesOf } from "./speech.ts";

const { message }: { message: string } = JSON.parse(await text(process.stdin));
for (const deltas of messagesOf(JSON.parse(message))) {
  await printLines(deltas.map((delta) => ({ type: "partial", text: delta })));
}
await printLines([{ type: "result", text: "" }]);
