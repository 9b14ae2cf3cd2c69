import { cp, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { workspace } from "@drover/testing";
import { execa } from "execa";
import { expect, test } from "vitest";
import { packageNames, root } from "../support/checkout.ts";

const manifest = async (folder) => JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
const boundaries = (cwd) =>
  execa(join(root, "node_modules/.bin/turbo"), ["boundaries"], {
    cwd,
    all: true,
    reject: false,
    env: { TURBO_TELEMETRY_DISABLED: "1", NO_COLOR: "1" },
  });

test("the layering check passes, and fails on a planted violation", async () => {
  await using copy = await workspace();
  const filter = (path) => !/\/(node_modules|dist|\.turbo)$/.test(path);
  for (const entry of ["package.json", "pnpm-workspace.yaml", "turbo.json", "tsconfig.base.json", "packages"]) {
    await cp(join(root, entry), copy.path(entry), { recursive: true, filter });
  }
  const clean = await boundaries(copy.cwd);
  expect(clean.exitCode, clean.all).toBe(0);

  await writeFile(
    copy.path("packages/driver-claude/src/planted.ts"),
    'export { codex } from "@drover/driver-codex";\n',
  );
  const backend = await manifest(copy.path("packages/backend"));
  backend.dependencies["@drover/driver-claude"] = "workspace:^";
  await writeFile(copy.path("packages/backend/package.json"), JSON.stringify(backend));

  const planted = await boundaries(copy.cwd);
  expect(planted.exitCode).toBe(1);
  expect(planted.all).toMatch(/cannot import package `@drover\/driver-codex`/);
  expect(planted.all).toMatch(/Package `@drover\/driver-claude` found without any tag listed in allowlist/);
});

test("only the process package uses execa, and the root package has what the packages need", async () => {
  const manifests = await Promise.all(packageNames.map((name) => manifest(join(root, "packages", name))));
  const needed = manifests.flatMap(({ dependencies }) =>
    Object.keys(dependencies).filter((name) => !name.startsWith("@drover/")),
  );
  expect(Object.keys((await manifest(root)).dependencies)).toEqual([...new Set(needed)].sort());
  expect(manifests.filter(({ dependencies }) => dependencies.execa).map(({ name }) => name)).toEqual([
    "@drover/process",
  ]);
});
