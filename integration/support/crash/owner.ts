import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";

/** Starts `owner.mjs`, a host in a process of its own. A turn's id is its prompt. */
export function startOwner(spec) {
  const args = [join(import.meta.dirname, "owner.mjs"), JSON.stringify(spec)];
  const child = spawn(process.execPath, args, { env: { PATH: process.env.PATH }, stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface({ input: child.stdout });
  const shown = [];
  lines.on("line", (line) => shown.push(JSON.parse(line)));
  const closed = once(child, "close");
  const died = closed.then(() => "died");

  /** The first event of this type, past or future, that `matches`. */
  async function shows(type, matches = (_event) => true) {
    for (;;) {
      const found = shown.find((event) => event.type === type && matches(event));
      if (found) return found;
      if ((await Promise.race([once(lines, "line"), died])) === "died")
        throw new Error(`The host died before ${type}.`);
    }
  }

  async function kill() {
    child.kill("SIGKILL");
    await closed;
  }
  onTestFinished(kill);
  return { pid: child.pid, shown, shows, kill };
}
