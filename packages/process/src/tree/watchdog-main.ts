// The program that the watchdog becomes when its host has gone. Arguments: the host's tag, then PID:START for each
// child. Agents run unsupervised while it loads, so nothing that it imports may import a package.
import { clearTree } from "./clear.ts";
import { trackTree } from "./track.ts";

/** Long enough for an agent to save its transcript, and well inside the promised two seconds. */
const graceMs = 500;

const [tag, ...children] = process.argv.slice(2);
const roots = children.map((child) => {
  const [pid, start] = child.split(":");
  return { pid: Number(pid), start: Number(start) };
});

if (tag) await clearTree(trackTree(tag, roots), graceMs);
