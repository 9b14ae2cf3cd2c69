// A host that supervises a family and passes its pids on. It stops the family when its own input gives a line.
import { fileURLToPath } from "node:url";
import { supervise } from "../../dist/index.js";

const child = await supervise({
  command: process.execPath,
  args: [fileURLToPath(new URL("family.mjs", import.meta.url)), "stubborn"],
  cwd: "/",
  env: { PATH: process.env.PATH },
  owner: process.argv[2],
  killGraceMs: 20,
  onStdout: (chunk) => void process.stdout.write(chunk),
});

process.stdin.once("data", () => void child.stop());
