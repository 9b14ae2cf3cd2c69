// `node script.js RECORDING` is the floor of `drover run`: a prompt on stdin, and the answer on stdout.
import { text } from "node:stream/consumers";
import { openFloor } from "./floor.ts";

const chat = await openFloor(JSON.parse(process.argv[2]!));
console.log(await chat.send(await text(process.stdin), () => {}));
await chat.close?.();
