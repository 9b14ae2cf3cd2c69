// A fake agent that commits one fault. Its arguments are a wire, a behaviour and the trial's folder.
import { spawnSync, type SpawnOptions } from "node:child_process";
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { z } from "zod";
import { answerOf, behaviours, promptedFile, wires } from "./script.ts";
import { limitText, speakers } from "./wires.ts";

const [wire, behaviour, folder] = z
  .tuple([z.enum(wires), z.enum(behaviours), z.string()], z.string())
  .parse(process.argv.slice(2));
const speaker = speakers[wire];
/** Longer than any trial, and still an end if the comparison itself is killed. */
const lifetimeMs = 120_000;

if (process.argv.includes("--version")) process.exit(0);

for await (const line of createInterface({ input: process.stdin })) {
  const replies = speaker.handshake(line);
  if (replies) print(replies);
  else play(line);
}

function play(prompt: string): void {
  print(speaker.begin(prompt));
  writeFileSync(join(folder, "names"), Object.keys(process.env).join("\n"));
  renameSync(join(folder, "names"), join(folder, promptedFile));

  if (behaviour === "keep-working") return void setTimeout(() => {}, lifetimeMs);
  if (behaviour === "no-result") return exit();
  if (behaviour === "hold-stdout") leaveBehind({ stdio: ["ignore", "inherit", "ignore"] });
  if (behaviour === "daemon") leaveBehind({ stdio: "ignore", detached: true });
  if (behaviour === "stray-line") process.stdout.write("A new version is available.\n");

  if (behaviour === "limit-as-success") print(speaker.limited?.(prompt) ?? []);
  else print(speaker.answer(prompt, behaviour === "limit-as-text" ? limitText : answerOf(behaviour)));
  if (speaker.oneShot) exit();
}

/** Starts a process through a shell that exits at once, as a tool's `server &` does. The folder marks it. */
function leaveBehind(options: SpawnOptions): void {
  const idle = [process.execPath, "-e", `setTimeout(() => {}, ${lifetimeMs})`, folder];
  spawnSync("sh", ["-c", '"$@" &', "sh", ...idle], options);
}

function print(messages: readonly object[]): void {
  for (const message of messages) process.stdout.write(`${JSON.stringify(message)}\n`);
}

function exit(): void {
  process.stdout.write("", () => process.exit(0));
}
