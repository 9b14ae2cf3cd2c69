// The ticket bot on a bad day: Claude Code is rate-limited halfway, and the bot is killed while an approval waits.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { setStage } from "./stage.ts";

await using stage = await setStage();

console.log("$ bot T-42 work");
const first = stage.startBot("work");
const ended = once(first, "exit");
first.stdout.pipe(process.stdout);
for await (const line of createInterface(first.stderr)) {
  console.log(line);
  if (line.startsWith("Waiting")) break;
}
first.kill("SIGKILL");
await ended;
if (first.signalCode !== "SIGKILL") throw new Error("The bot ended before it asked for an approval.");
console.log("$ kill -9");

console.log("$ bot T-42 allow");
const second = stage.startBot("allow");
second.stdout.pipe(process.stdout);
second.stderr.pipe(process.stderr);
await once(second, "close");
process.exitCode = second.exitCode ?? 1;

const { inputTokens, outputTokens } = stage.model.served;
console.log(`\nThe model served ${inputTokens} tokens in and ${outputTokens} out. The ticket now reads:\n`);
console.log(await readFile(stage.ticketFile, "utf8"));
