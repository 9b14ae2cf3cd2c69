import { offlineModel, workspace } from "@drover/testing";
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
