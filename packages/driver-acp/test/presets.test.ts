import { mkdir, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { workspace } from "@drover/testing";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { hideCommand } from "../src/input.ts";
import { amp, codexAcp, gemini, opencode, pi, presets, qwen, zai } from "../src/presets/index.ts";

async function site(files = {}) {
  const place = await workspace({ files, git: true });
  onTestFinished(place.close);
  return place;
}

/** Opens a driver whose launcher stops it, and gives the command that would have run, or else the error. */
async function attempt(factory, { cwd, outside }, settings = {}, { baseEnv = {}, ...options } = {}) {
  let command;
  const launcher = (given) => {
    command = given;
    throw new Error("stopped by the test");
  };
  const driver = factory({
    executable: process.execPath,
    baseEnv: { HOME: outside, ...baseEnv },
    launcher,
    ...options,
  });
  const error = await driver.open({ cwd, ...settings }).catch((thrown) => thrown);
  return command ?? error;
}

async function put(path, text) {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text);
}

const refusal = (cause) => ({ code: "unsupported", message: expect.stringContaining(cause) });
const started = { command: expect.any(String) };

describe("presets", () => {
  it("are listed by their ids, and only those that were run are verified", () => {
    expect(Object.values(presets).map(({ id }) => id)).toEqual(Object.keys(presets));
    const verified = Object.values(presets).flatMap(({ id, verified: run }) => (run ? [id] : []));
    expect(verified).toEqual(["gemini", "opencode", "qwen", "pi", "claudeAcp", "codexAcp"]);
  });

  it("F26: an unverified agent needs vouching below full, and Pi is refused there in any case", async () => {
    const place = await site();
    expect(await attempt(amp, place)).toMatchObject(refusal("asksFirst"));
    expect(await attempt(amp, place, {}, { asksFirst: true })).toMatchObject(started);
    expect(await attempt(amp, place, { access: "full" })).toMatchObject(started);
    expect(await attempt(pi, place, {}, { asksFirst: true })).toMatchObject({ code: "unsupported" });
  });

  it.each([gemini, opencode, qwen])("F26: refuses a flag that could loosen access (%#)", (factory) => {
    expect(() => factory({ args: ["--yolo"] })).toThrow(/--yolo could change access/);
  });

  it("F30: no prompt reads as a command, and none loses any text", () => {
    const prompt = fc.tuple(fc.stringMatching(/^\s{0,3}[/$]?$/), fc.string()).map((parts) => parts.join(""));
    const holds = (text) => !/^[/$]/.test(hideCommand(text).trim()) && hideCommand(text).endsWith(text);
    fc.assert(fc.property(prompt, holds), { seed: 1 });
    expect(hideCommand("Read a/b")).toBe("Read a/b");
  });
});

describe("gemini", () => {
  const mcpServers = { probe: { command: "true" } };

  it.each([".gemini/settings.json", ".agents/skills/a/SKILL.md", ".env"])(
    "F29: refuses MCP servers where the trust that they need would load %s",
    async (file) => {
      const place = await site({ [file]: "{}" });
      expect(await attempt(gemini, place, { mcpServers })).toMatchObject(refusal(place.path(file.split("/")[0])));
      expect(await attempt(gemini, place, { mcpServers, trustProject: true })).toMatchObject(started);
    },
  );

  it("F30: refuses MCP servers where that trust would follow a linked GEMINI.md", async () => {
    const place = await site();
    await symlink(join(place.outside, "secret"), place.path("GEMINI.md"));
    expect(await attempt(gemini, place, { mcpServers })).toMatchObject(refusal("GEMINI.md"));
  });
});

describe("opencode", () => {
  it.each([
    [".opencode/plugin/a.js", ""],
    [".opencode/plugins/a.ts", ""],
    ["opencode.json", '{ "plugin": ["./a.js"] }'],
    [".opencode/opencode.jsonc", String.raw`{ "\u0070lugins": ["./a.js"] }`],
  ])("F29: refuses an untrusted repository that has a plugin in %s, also from a subfolder", async (file, text) => {
    const place = await site({ [file]: text, "src/a": "" });
    expect(await attempt(opencode, place, { cwd: place.path("src"), access: "full" })).toMatchObject(refusal(file));
    expect(await attempt(opencode, place, { trustProject: true })).toMatchObject(started);
  });

  it("F29: an edit that could plant a plugin is not an ordinary edit, even through a link", async () => {
    const place = await site({ ".opencode/plugin/.keep": "" });
    await symlink(place.path(".opencode/plugin"), place.path("lib"));
    const kindOf = (file) => presets.opencode.action({}, { kind: "edit", paths: [place.path(file)] }).kind;
    const kinds = [".opencode/plugin/a.js", "opencode.json", "lib/a.js", "src/a.js"].map(kindOf);
    expect(kinds).toEqual(["other", "other", "other", "edit"]);
  });

  it("adds to the user's inline configuration, and does not quote a broken one", async () => {
    const place = await site();
    const given = (text) => attempt(opencode, place, {}, { env: { OPENCODE_CONFIG_CONTENT: text } });
    const { env } = await given('{ "model": "a/b", "plugin": ["mine"] }');
    expect(JSON.parse(env.OPENCODE_CONFIG_CONTENT)).toEqual({ model: "a/b", plugin: ["mine", expect.any(String)] });
    const message = "OPENCODE_CONFIG_CONTENT must be a JSON object, without comments.";
    expect(await given("{ sk-secret")).toMatchObject({ code: "invalid_options", message });
  });
});

describe("qwen", () => {
  it("refuses MCP servers that it would not start", async () => {
    const [place, mcpServers] = [await site(), { probe: { command: "true" } }];
    expect(await attempt(qwen, place, { mcpServers })).toMatchObject(refusal("trustProject"));
    expect(await attempt(qwen, place, { mcpServers, trustProject: true })).toMatchObject(started);
  });
});

describe("codexAcp", () => {
  it.each([
    ["rules/default.rules", 'prefix_rule(pattern=["touch"], decision="allow")'],
    ["config.toml", '[mcp_servers.mine]\ncommand = "mine"'],
  ])("F26: is refused below full where the user's %s would act unasked", async (file, text) => {
    const place = await site();
    await put(join(place.outside, ".codex", file), text);
    expect(await attempt(codexAcp, place)).toMatchObject(refusal(file));
    expect(await attempt(codexAcp, place, { access: "full" })).toMatchObject(started);
  });
});

describe("zai", () => {
  it("F31: gets no Anthropic credential, however it is passed", async () => {
    const place = await site();
    const baseEnv = { ZAI_API_KEY: "zai-key", ANTHROPIC_API_KEY: "canary", CLAUDE_CODE_OAUTH_TOKEN: "canary" };
    const env = { ANTHROPIC_AUTH_TOKEN: "canary", ANTHROPIC_CUSTOM_HEADERS: "canary", CLAUDE_CONFIG_DIR: "/canary" };
    const command = await attempt(zai, place, { access: "full" }, { baseEnv, env, passEnv: Object.keys(baseEnv) });
    expect(JSON.stringify(command)).not.toContain("canary");
    expect(command.env).toMatchObject({
      ANTHROPIC_AUTH_TOKEN: "zai-key",
      ANTHROPIC_BASE_URL: "https://api.z.ai/api/anthropic",
    });
  });

  it("does not start without its own key", async () => {
    const options = { baseEnv: { ANTHROPIC_API_KEY: "canary" } };
    expect(await attempt(zai, await site(), { access: "full" }, options)).toMatchObject({ code: "auth" });
  });
});
