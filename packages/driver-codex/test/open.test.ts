import { workspace } from "@drover/testing";
import { expect, test } from "vitest";
import { cwd, fakeDriver, openFake, report } from "./fake.ts";

const refuses = (message) => [[{ error: { code: -32600, message } }]];

test.each([
  ["resume_failed", "no rollout", refuses("no rollout found for thread id main")],
  ["session_busy", "another process", refuses("thread main already has an active writer")],
  ["resume_failed", "other instead of main", [[report({ thread: { id: "other" } })]]],
  ["agent_exited", "status 0", [["exit"]]],
  ["protocol", "malformed", [[{ result: {} }]]],
])("F36: a resume fails with %s and says %s", async (code, message, replies) => {
  await expect(openFake({ "thread/resume": replies }, { resume: "main" })).rejects.toMatchObject({
    code,
    message: expect.stringContaining(message),
  });
});

const writable = { type: "workspaceWrite", networkAccess: false, excludeSlashTmp: true, excludeTmpdirEnvVar: true };

test.each([
  ["dangerFullAccess", { sandbox: { type: "dangerFullAccess" } }, {}],
  ["workspaceWrite", { sandbox: writable }, {}],
  ["network", { sandbox: { type: "readOnly", networkAccess: true } }, {}],
  ["auto_review", { approvalsReviewer: "auto_review" }, {}],
  ["/etc", { sandbox: { ...writable, writableRoots: [cwd, "/etc"] } }, { access: "workspace-write" }],
  ["temporary", { sandbox: { ...writable, excludeTmpdirEnvVar: false } }, { access: "workspace-write" }],
  ["model m instead of n", {}, { model: "n" }],
  ["effort low instead of high", { reasoningEffort: "low" }, { effort: "high" }],
])("F28: opening fails when Codex reports %s", async (message, changes, settings) => {
  await expect(openFake({ "thread/start": [[report(changes)]] }, settings)).rejects.toMatchObject({
    code: "unsupported",
    message: expect.stringContaining(message),
  });
});

test("F6: a sandbox that cannot start fails the opening, unless access is full", async () => {
  const script = { "command/exec": [[{ result: { exitCode: 1, stderr: "bwrap: No permissions" } }]] };
  await expect(openFake(script)).rejects.toMatchObject({
    code: "unsupported",
    message: expect.stringContaining("bwrap: No permissions"),
  });
  const { between } = await openFake(script, { access: "full" });
  expect(between).toEqual([{ type: "session.bound", agentSessionId: "main", resumable: false }]);
});

test("a driver remembers that its sandbox works, and never that it does not", async () => {
  const driver = fakeDriver({});
  const probes = async () =>
    (await openFake({}, { driver })).received.filter(({ method }) => method === "command/exec");
  expect(await probes()).toHaveLength(1);
  expect(await probes()).toHaveLength(0);

  const broken = fakeDriver({ "command/exec": [[{ result: { exitCode: 1, stderr: "bwrap: No permissions" } }]] });
  await expect(broken.open({ cwd })).rejects.toMatchObject({ code: "unsupported" });
  await expect(broken.open({ cwd })).rejects.toMatchObject({ code: "unsupported" });
});

test("check() offers only full where the sandbox cannot start", async () => {
  const driver = fakeDriver({
    "account/read": [[{ result: { account: { email: "ada@example.com" }, requiresOpenaiAuth: true } }]],
    "command/exec": [[{ result: { exitCode: 1, stderr: "bwrap: No permissions" } }]],
  });
  expect(await driver.check()).toEqual({
    installed: true,
    loggedIn: "yes",
    access: ["full"],
    problems: [{ level: "warning", message: expect.stringContaining("bwrap: No permissions") }],
  });
});

test("F5: a server that lost the race for its home is started again", async () => {
  await using folder = await workspace();
  const { between } = await openFake({}, { env: { FAKE_LOSE_RACE: folder.path("lost") } });
  expect(await folder.read("lost")).toBe("");
  expect(between).toMatchObject([{ type: "session.bound" }]);
});
