import { liveProcesses, offlineModel, processesGone, workspace } from "@drover/testing";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { droverBin } from "./checkout.ts";

/** The `drover` command in a throw-away home and workspace, with these agents led to an offline model. */
export async function commandFor(...agents) {
  const model = await offlineModel();
  const space = await workspace();
  onTestFinished(() => model.close());
  onTestFinished(() => space.close());
  const { env, home, key } = await model.agent(...agents);
  // A test that fails halfway must not leave a detached worker waiting.
  onTestFinished(async () => {
    for (const { pid, command } of await liveProcesses(home)) if (command.includes("worker-main")) process.kill(pid);
    await processesGone(home);
  });
  const drover = (args, options = {}) =>
    execa(process.execPath, [droverBin, ...args], {
      cwd: space.cwd,
      extendEnv: false,
      reject: false,
      ...(!("input" in options) && { stdin: "ignore" }),
      ...options,
      env: { ...env, ...options.env },
    });
  return { drover, model, space, env, home, key };
}

/** What a finished command printed with `--json`. */
export function jsonLines({ stdout, stderr }) {
  if (stdout === "") throw new Error(`The command printed nothing. ${stderr}`);
  return stdout.split("\n").map((line) => JSON.parse(line));
}

/** Resolves with the match, once a running command has printed `pattern`. */
export function printed(running, pattern) {
  let text = "";
  return new Promise<RegExpExecArray>((resolve, reject) => {
    running.stdout.on("data", (chunk) => {
      const match = pattern.exec((text += chunk));
      if (match) resolve(match);
    });
    running.then(({ stderr }) => reject(new Error(`The command ended without ${pattern}:\n${text}\n${stderr}`)));
  });
}
