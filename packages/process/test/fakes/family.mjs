// Starts one descendant of each awkward kind, prints their pids once all are ready, and stays until it is signalled.
// With "leave" it exits when its input ends, with "crash" it exits at once, and with "stubborn" it ignores SIGTERM.
import { spawn } from "node:child_process";
import { once } from "node:events";

const stay = "echo $$; exec sleep 600";
const ignore = `trap '' TERM; ${stay}`;
const bare = { PATH: process.env.PATH };

async function start(script, options) {
  const child = spawn("/bin/sh", ["-c", script], { stdio: ["ignore", "pipe", "inherit"], ...options });
  const exited = once(child, "exit");
  const [pid] = await once(child.stdout, "data");
  if (script.endsWith("&")) await exited;
  return Number(pid);
}

const pids = {
  root: process.pid,
  plain: await start(stay),
  ignoring: await start(ignore),
  ownSession: await start(stay, { detached: true }),
  daemon: await start(`sh -c "${ignore.replace("$$", "\\$\\$")}" &`, { detached: true }),
  untaggedOrphan: await start(`sh -c '${stay}' &`, { env: bare }),
};
if (!process.argv.includes("crash")) pids.untaggedSession = await start(ignore, { env: bare, detached: true });

if (process.argv.includes("stubborn")) process.on("SIGTERM", () => {});
if (process.argv.includes("leave")) process.stdin.on("end", () => process.exit(0)).resume();
console.log(JSON.stringify(pids));
if (process.argv.includes("crash")) process.exit(3);
