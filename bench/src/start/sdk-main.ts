// One turn on the Claude Agent SDK, with the prompt on stdin. The argument is the agent's executable.
import { text } from "node:stream/consumers";
import { claudeSdkResume } from "../routes/claude-sdk.ts";
import type { Site } from "../stage/stage.ts";

const env = Object.fromEntries(Object.entries(process.env).map(([name, value = ""]) => [name, value]));
const site: Site = { executable: process.argv[2]!, env, cwd: process.cwd(), scratch: "" };
const chat = await (await claudeSdkResume.prepare(site)).open();
console.log(await chat.send(await text(process.stdin), () => {}));
await chat.settle?.();
