import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { runProfile } from "@drover/agentproc";
import { liveProcesses, offlineModel, workspace } from "@drover/testing";
import { expect, test } from "vitest";

test("an agent written with the npm package's SDK streams, asks and resumes", async () => {
  const agent = `require(${JSON.stringify(createRequire(import.meta.url).resolve("agentproc"))}).createProfile(async (turn) => {
    await turn.sendPartial("Hm.", "thinking");
    turn.sendPermissionRequest({ request_id: "1", tool_name: "Bash", input: { command: turn.message } });
    const { behavior, updated_input } = turn.readPermissionResponse();
    return { response: [behavior, updated_input?.command].join(), sessionId: turn.sessionId + "x" };
  });`;
  const profile = { command: process.execPath, args: ["-e", agent], permission: true };
  const partials = [];
  const first = await runProfile(profile, { message: "ls", onPartial: (...partial) => partials.push(partial) });
  expect(first).toMatchObject({ exitCode: 0, reply: "", sessionId: "x" });
  expect(partials).toEqual([["Hm.", "thinking"]]);

  const options = { message: "ls", sessionId: first.sessionId };
  expect(await runProfile(profile, options)).toMatchObject({ reply: "deny,", sessionId: "xx" });
  const onPermission = ({ input }) => ({ behavior: "allow", updated_input: { command: `${input.command} -l` } });
  expect(await runProfile(profile, { ...options, onPermission })).toMatchObject({ reply: "allow,ls -l" });
});

test.for([
  ["claude-code", "claude", "CLAUDE_MODEL", "claude-haiku-4-5"],
  ["codex", "codex", "CODEX_MODEL", "gpt-5.4"],
])("the executor %s acts unasked, and resumes with permission: true to ask", async ([executor, name, knob, chosen]) => {
  await using model = await offlineModel();
  await using work = await workspace({ git: true });
  const agent = await model.agent(name);
  const options = { cwd: work.cwd, env: agent.env };
  const files = ["allowed", "denied", "changed"];
  model.on("First", { shell: "touch unasked" }, { text: "Made." });
  model.on("Second", ...files.map((file) => ({ shell: `touch ${file}`, escalate: true })), { text: "Tried." });

  const first = await runProfile({ executor, env: { [knob]: chosen } }, { ...options, message: "First" });
  expect(first).toMatchObject({
    exitCode: 0,
    error: "",
    reply: "Made.",
    usage: { output_tokens: model.served.outputTokens },
  });
  expect(existsSync(work.path("unasked"))).toBe(true);
  expect(model.requests[0].model).toContain(chosen);

  const [asked, partials] = [[], []];
  const answers = [true, { behavior: "deny" }, { behavior: "allow", updated_input: { command: "true" } }];
  const second = await runProfile(
    { executor, permission: true },
    {
      ...options,
      message: "Second",
      sessionId: first.sessionId,
      onPartial: (text) => partials.push(text),
      onPermission: (request) => answers[asked.push(request) - 1],
    },
  );
  expect(second).toMatchObject({ exitCode: 0, reply: "", sessionId: first.sessionId });
  expect(partials).toEqual(["Tried."]);
  expect(asked.map(({ input }) => input.command)).toEqual(
    files.map((file) => expect.stringContaining(`touch ${file}`)),
  );
  if (name === "claude") expect(asked[0].tool_name).toBe("Bash");
  expect(files.filter((file) => existsSync(work.path(file)))).toEqual(["allowed"]);
  expect(model.requests.at(-1).body).toContain("Made.");
  expect(await liveProcesses(agent.home)).toEqual([]);
});
