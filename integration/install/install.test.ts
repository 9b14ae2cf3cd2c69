// Installs Drover outside the checkout, as a user would. It needs the npm registry, and tests what is committed.
import { readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { offlineModel, workspace } from "@drover/testing";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { packageNames, root } from "../support/checkout.ts";

// The default install leaves this one unbuilt.
const builtNames = packageNames.filter((name) => name !== "temporal");
const tool = (name) => join(root, "node_modules/.bin", name);
const program = (scope) => `
  import { run } from "${scope}/backend";
  import { claude } from "${scope}/driver-claude";
  const { status, text } = await run(claude(), "Say hello");
  console.log(status, text);
`;

let model, env, tarballs;
const tarball = (name) => tarballs.path(`${name}.tgz`);

beforeAll(async () => {
  model = await offlineModel();
  model.on("Say hello", { text: "Hello." });
  ({ env } = await model.agent("claude"));
  tarballs = await workspace();
  for (const name of builtNames)
    await execa("pnpm", ["pack", "--out", tarball(name)], { cwd: join(root, "packages", name) });
});
afterAll(() => Promise.all([model.close(), tarballs.close()]));

async function projectWith(...specs) {
  const project = await workspace({ files: { "package.json": '{ "private": true, "type": "module" }' } });
  await execa("npm", ["install", "--no-audit", "--no-fund", ...specs], { cwd: project.cwd });
  return project;
}
const offline = (project) => execa({ cwd: project.cwd, env, extendEnv: false });

test.each(builtNames)("%s passes publint and attw", async (name) => {
  const checks = [
    [tool("publint"), ["run", tarball(name), "--strict"]],
    [tool("attw"), [tarball(name), "--profile", "esm-only"]],
  ];
  for (const [command, args] of checks) {
    const { exitCode, all } = await execa(command, args, { all: true, reject: false });
    expect(exitCode, all).toBe(0);
  }
});

test("tarballs of the backend and one driver run a real turn", async () => {
  const names = ["backend", "core", "driver-claude", "process"];
  await using project = await projectWith(...names.map(tarball));
  expect(await readdir(project.path("node_modules/@drover"))).toEqual(names);
  await writeFile(project.path("main.js"), program("@drover"));
  expect((await offline(project)`node main.js`).stdout).toBe("completed Hello.");
});

test("a git URL gives the library, its types and the command", { timeout: 300_000 }, async () => {
  await using project = await projectWith(`git+file://${root}`, "@types/node@20");
  expect(await readdir(project.path("node_modules"))).not.toContain("@temporalio");
  await writeFile(project.path("main.ts"), program("drover"));
  await execa({ cwd: project.cwd })`${tool("tsc")} main.ts --strict --module nodenext --target es2023 --types node`;
  expect((await offline(project)`node main.js`).stdout).toBe("completed Hello.");
  expect((await offline(project)`node_modules/.bin/drover run claude ${"Say hello"}`).stdout).toBe("Hello.");
});
