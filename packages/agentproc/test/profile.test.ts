import { workspace } from "@drover/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { loadProfile } from "../src/index.ts";
import { launchOf } from "../src/launch.ts";
import { parseProfile } from "../src/profile.ts";

async function load(source, name = "profile.yaml") {
  await using work = await workspace({ files: { [name]: source } });
  const { file, ...profile } = await loadProfile(work.path(name));
  expect(file).toBe(work.path(name));
  return profile;
}

test("a profile as people save it equals a clean one", async () => {
  const clean = await load("command: node\nargs: [a.js, 3.10, 007, true]\ntimeout_secs: 30\nbudget_secs: 1.5\n");
  expect(clean).toMatchObject({
    args: ["a.js", "3.10", "007", "true"],
    timeout_secs: 30,
    budget_secs: 1.5,
    warnings: [],
  });
  const saved = [
    "\uFEFF# Ours",
    "name: echo",
    "agentproc:",
    "  command: node # the runtime",
    '  args: [a.js, "3.10", 007, true]',
    "  env:",
    '  timeout_secs: "30"',
    "  budget_secs: '1.5'",
  ];
  expect(await load(saved.join("\r\n"), "café crème/profil.yaml")).toEqual(clean);
});

test.for([
  ["args: [a]", /"command": is required/],
  ["command: a\nargs: -v", /"args": expected a list/],
  ["command: a\nargs:\n  - {{SESSION_ID}}", /"args.0": expected text; put quotes/],
  ["command: a\nenv: [A=1]", /"env": expected a map/],
  ["command: a\nenv_allowlist: KEY", /"env_allowlist": expected a list/],
  ["command: a\ndeadline: 2030-01-01T10:00:00", /"deadline": .*with a zone/],
  ["command: a\nbudget_secs: soon", /"budget_secs": expected a number/],
  ["command: a\nkill_grace_secs: -1", /"kill_grace_secs": expected a number/],
  ["agentproc: node", /"agentproc": expected a map/],
  ["command: a\ncommand: secret", /unique at line 2, column 1$/],
  ["", /expected a map/],
])("%j names the file, the field and the cause", async ([source, cause]) => {
  const error = await load(source, "bad.yaml").catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "invalid_options", message: expect.stringMatching(cause) });
  expect(error.message).toContain("bad.yaml");
});

test.for(["2030-01-02T10:00:00Z", "2030-01-02 12:00:00+02:00", "2030-01-02T08:30:00-0130"])(
  "the deadline %s is read",
  async (time) => {
    expect(await load(`command: a\ndeadline: ${time}`)).toMatchObject({ deadline: "2030-01-02T10:00:00.000Z" });
  },
);

test("what the protocol passes over is warned about", async () => {
  const profile = await load("command: a\ntimeout_secs: 10m\nstreaming: no\npermission: maybe");
  expect(profile).toMatchObject({ timeout_secs: 1800, streaming: true, permission: false });
  expect(profile.warnings).toEqual(
    ["timeout_secs", "streaming", "permission"].map((field) => expect.stringContaining(field)),
  );
});

test("any arguments survive YAML, and checking a profile again changes nothing", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.string()), async (args) => {
      const profile = await load(stringify({ command: "a", args }));
      expect(profile.args).toEqual(args);
      expect(parseProfile(profile)).toEqual(profile);
    }),
    { seed: 1, numRuns: 30 },
  );
});

test("a value that was filled in is never expanded again", () => {
  const tricky = fc
    .array(fc.constantFrom("${KEY}", "{{SESSION_ID}}", "$&", "$", "{KEY}", "a"), { minLength: 1 })
    .map((parts) => parts.join(""));
  const profile = parseProfile({
    command: "a",
    args: ["${KEY}{{SESSION_NAME}}"],
    env: { A: "{{SESSION_NAME}}|${VALUE}${constructor}" },
  });
  fc.assert(
    fc.property(tricky, tricky, (sessionName, VALUE) => {
      const { args, driverOptions } = launchOf(profile, { message: "hi", sessionName }, { KEY: "secret", VALUE });
      expect([args[0], driverOptions.env.A]).toEqual([`\${KEY}${sessionName}`, `${sessionName}|${VALUE}`]);
    }),
    { seed: 1 },
  );
});
