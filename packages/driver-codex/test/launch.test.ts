import { chmod, symlink } from "node:fs/promises";
import { workspace } from "@drover/testing";
import { expect, test } from "vitest";
import { codex } from "../src/index.ts";
import { findNativeBinary } from "../src/native-binary.ts";

test.each([
  "-c sandbox_mode=x",
  "-csandbox_mode=x",
  "-c=approval_policy=never",
  "--config projects.a.trust_level=trusted",
  '--config="web_search"=live',
  "-c features={}",
  "--enable plugins",
  "--disable=hooks",
  "--listen unix://",
  "--listen=off",
  "daemon",
])("the arguments %s are refused", (args) => {
  expect(() => codex({ args: args.split(" ") })).toThrow(/repeats or undoes/);
});

test("other arguments pass, and a refusal does not quote a value", () => {
  const args = ["-c", "model_provider=model", "--enable", "memories", "-cfeatures.goals=false", "--strict-config"];
  expect(codex({ args }).id).toBe("codex");
  expect(() => codex({ args: ["-c", "mcp_servers.a.env.KEY=hunter2"] })).toThrow(/"mcp_servers.a.env.KEY" repeats/);
  expect(() => codex({ sandbox: true })).toThrow('unknown option "sandbox"');
});

test("the npm launcher is skipped, and any other script is started as it is", async () => {
  const scope = "lib/node_modules/@openai";
  const platformPackage = `${scope}/codex-${process.platform}-${process.arch}`;
  const processor = process.arch === "x64" ? "x86_64" : "aarch64";
  const system = process.platform === "linux" ? "unknown-linux-musl" : "apple-darwin";
  const [binary, script] = [
    `${platformPackage}/vendor/${processor}-${system}/bin/codex`,
    `${scope}/codex/bin/codex.js`,
  ];
  const wrapper = `#!/bin/sh\nexec firejail node ${script} "$@"\n`;
  await using folder = await workspace({
    files: { [binary]: "", [script]: "", [`${platformPackage}/package.json`]: "{}", wrapper },
  });
  for (const file of [binary, script, "wrapper"]) await chmod(folder.path(file), 0o755);
  await symlink(script, folder.path("codex"));

  expect(await findNativeBinary("codex", `${folder.outside}:${folder.cwd}`)).toEqual({
    command: folder.path(binary),
    env: { CODEX_MANAGED_BY_NPM: "1", CODEX_MANAGED_PACKAGE_ROOT: folder.path(`${scope}/codex`) },
  });
  expect(await findNativeBinary("wrapper", folder.cwd)).toBeUndefined();
  expect(await findNativeBinary("codex", folder.outside)).toBeUndefined();
});
