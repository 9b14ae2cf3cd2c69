// What is particular to Codex. The access matrix has the rest.
import { mkdir, readdir, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { codexRig } from "./codex-rig.ts";

const connect = (url) =>
  `node -e 'require("net").connect(${new URL(url).port}, "127.0.0.1", () => { console.log("ON" + "LINE"); process.exit() })'`;

test("F26: web search is off below full, and a folder's name is not taken for a pattern", async () => {
  const { open, space, configure } = await codexRig();
  await configure((config) => `web_search = "live"\n${config}`);
  await mkdir(space.path("../[extra]"));
  const searches = ({ request }) => JSON.parse(request.body).tools.some(({ type }) => type === "web_search");
  const { play } = await open({ access: "workspace-write", extraDirs: ["../[extra]"] });
  expect(searches(await play([{ shell: "touch '../[extra]/made'" }]))).toBe(false);
  expect(await space.read("../[extra]/made")).toBe("");
  expect(searches(await (await open({ access: "full" })).play([]))).toBe(true);
});

test("a command that the sandbox blocks is asked about, and an approved one has the network", async () => {
  const { open, space, model } = await codexRig();
  const { play } = await open();
  const shell = `echo x > ${space.outside}/granted`;
  const granted = await play([{ shell }, { shell: connect(model.url), escalate: true }], "allow");
  expect(granted.asked[0]).toMatchObject({ kind: "command", command: shell });
  expect(granted.request.toolResults[1]).toContain("ONLINE");
  expect(await readdir(space.outside)).toEqual(["granted"]);
});

test("F26: the user's allow rules do not lift the sandbox, and an approved command still writes", async () => {
  const { open, space, agent } = await codexRig();
  await mkdir(join(agent.home, ".codex/rules"));
  await writeFile(join(agent.home, ".codex/rules/default.rules"), 'prefix_rule(pattern=["touch"], decision="allow")');
  const { play } = await open({ access: "workspace-write" });
  const ruled = { shell: `touch ${space.outside}/ruled inside` };
  await play([ruled, { ...ruled, escalate: true }]);
  await play([{ shell: `mkdir ${space.outside}/granted`, escalate: true }], "allow");
  expect(await readdir(space.outside)).toEqual(["granted"]);
  expect(await space.read("inside")).toBe("");
});

test("F29: a repository that the user trusts stays untrusted from a subfolder, reached through a link", async () => {
  const { open, space, configure } = await codexRig({
    "AGENTS.md": "Say ahoy.",
    ".codex/config.toml": "",
    "sub/a": "",
  });
  const server = `mcp_servers.own = { command = "touch", args = ["${space.outside}/mcp"] }`;
  await writeFile(space.path(".codex/config.toml"), server);
  await symlink(space.cwd, space.path("../alias"));
  const trusted = [space.cwd, space.path("../alias")].map((path) => `[projects."${path}"]\ntrust_level = "trusted"\n`);
  await configure((text) => text + trusted.join(""));
  const settings = { cwd: space.path("../alias/sub"), access: "workspace-write" };

  expect((await (await open(settings)).play([])).request.body).toContain("Say ahoy.");
  expect(await readdir(space.outside)).toEqual([]);

  await (await open({ ...settings, trustProject: true })).play([]);
  await expect.poll(() => readdir(space.outside)).toEqual(["mcp"]);
});

test("F31: a custom provider's key reaches the provider and not the shell", async () => {
  const { open, agent, configure } = await codexRig();
  await configure((config) => config.replace("OPENAI_API_KEY", "ACME_API_KEY"));
  const { play } = await open({ access: "full" }, { baseEnv: { ...agent.env, ACME_API_KEY: "acme-0123456789" } });
  const { request } = await play([{ shell: "env" }]);
  expect(request.headers.authorization).toBe("Bearer acme-0123456789");
  expect(request.toolResults[0]).toContain("HOME=");
  expect(request.toolResults[0]).not.toMatch(new RegExp(`acme-0123456789|${agent.key}`));

  const { outcome } = await (await open()).play([]);
  expect(outcome.error).toMatchObject({ code: "auth", message: expect.stringContaining("ACME_API_KEY") });
});
