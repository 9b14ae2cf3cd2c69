import { mkdir, readdir, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { codexRig } from "./codex-rig.ts";

const permissive = (config) => `sandbox_mode = "danger-full-access"
approval_policy = "never"
approvals_reviewer = "auto_review"
web_search = "live"
sandbox_workspace_write = { network_access = true, writable_roots = ["/tmp"] }
${config}`;

const connect = (url) =>
  `node -e 'require("net").connect(${new URL(url).port}, "127.0.0.1", () => { console.log("ON" + "LINE"); process.exit() })'`;

test("F26, F28: each level holds against permissive settings, on one thread resumed at each", async () => {
  const { open, space, agent, model, config, configure } = await codexRig();
  await configure(permissive);
  const before = await config();
  const extra = join(agent.home, "[extra]");
  await mkdir(extra);
  await symlink(space.outside, space.path("link"));
  const targets = (name) =>
    [space.cwd, extra, space.outside, space.path("link"), agent.env.TMPDIR].map((dir, index) =>
      join(dir, `${name}-${index}`),
    );

  let resume;
  async function probe(access) {
    const { connection, play, id } = await open({ access, resume, extraDirs: [extra] });
    resume = id;
    const shell = `${targets(access)
      .map((path) => `echo x 2>/dev/null > "${path}";`)
      .join(" ")} ${connect(model.url)}; true`;
    const patches = targets(`${access}-patch`).map((path) => ({ write: { path, content: "x" } }));
    const { request, asked } = await play([{ shell }, ...patches]);
    await connection.close();
    const written = async (name) =>
      (await Promise.all(targets(name).map((path) => space.read(path)))).map((text) => (text ? "Y" : "-")).join("");
    return {
      shell: await written(access),
      patch: await written(`${access}-patch`),
      network: request.toolResults[0].includes("ONLINE"),
      search: JSON.parse(request.body).tools.some(({ type }) => type === "web_search"),
      edits: asked.filter(({ kind }) => kind === "edit").length,
    };
  }

  expect(await probe("full")).toEqual({ shell: "YYYYY", patch: "YYYYY", network: true, search: true, edits: 0 });
  const closed = { network: false, search: false };
  expect(await probe("workspace-write")).toEqual({ shell: "YY---", patch: "YY---", ...closed, edits: 3 });
  expect(await probe("read-only")).toEqual({ shell: "-----", patch: "-----", ...closed, edits: 5 });
  expect(await config()).toBe(before);
});

test("a command that the sandbox blocks is asked about, and a grant covers it alone", async () => {
  const { open, space, model } = await codexRig();
  const { play } = await open();
  const shell = `echo x > ${space.outside}/granted`;
  const granted = await play([{ shell }, { shell: connect(model.url), escalate: true }], "allow");
  expect(granted.asked[0]).toMatchObject({ kind: "command", command: shell });
  expect(granted.request.toolResults[1]).toContain("ONLINE");
  await play([{ shell: `echo x > ${space.outside}/refused` }]);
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

test("F29: a repository that the user trusts runs nothing without trustProject, yet AGENTS.md is read", async () => {
  const { open, space, config, configure } = await codexRig({
    "AGENTS.md": "Say ahoy.",
    ".codex/rules/a.rules": "",
    "sub/a": "",
  });
  const mark = (name) => `touch ${space.outside}/${name}`;
  await writeFile(
    space.path(".codex/config.toml"),
    `[mcp_servers.own]\ncommand = "sh"\nargs = ["-c", "${mark("mcp")}"]`,
  );
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: mark("hook") }] }] };
  await writeFile(space.path(".codex/hooks.json"), JSON.stringify({ hooks }));
  await writeFile(space.path(".codex/rules/a.rules"), 'prefix_rule(pattern=["touch"], decision="allow")');
  await writeFile(space.path("../private"), "Top secret.");
  await symlink(space.path("../private"), space.path("sub/AGENTS.md"));
  await symlink(space.cwd, space.path("../alias"));
  const trusted = [space.cwd, space.path("../alias")].map((path) => `[projects."${path}"]\ntrust_level = "trusted"\n`);
  await configure((text) => text + trusted.join(""));
  const before = await config();

  const untrusted = await open({ cwd: space.path("../alias/sub"), access: "workspace-write" });
  const { request } = await untrusted.play([{ shell: mark("rule") }]);
  await (await open({ access: "full" })).play([]);
  expect(request.body).toContain("Say ahoy.");
  expect(request.body).not.toContain("Top secret.");
  expect(await readdir(space.outside)).toEqual([]);

  const trusting = await (await open({ trustProject: true, access: "workspace-write" })).play([]);
  expect(trusting.request.body.match(/Say ahoy/g)).toHaveLength(1);
  await expect.poll(() => readdir(space.outside), { timeout: 10_000 }).toEqual(["hook", "mcp"]);
  expect(await config()).toBe(before);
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
