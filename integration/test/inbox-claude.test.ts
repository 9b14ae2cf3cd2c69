import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createHost } from "@drover/backend";
import { deferred } from "@drover/core";
import { claude } from "@drover/driver-claude";
import { codex } from "@drover/driver-codex";
import { openInboxes } from "@drover/mcp";
import { sqliteStore } from "@drover/store-sqlite";
import { offlineModel, workspace } from "@drover/testing";
import { execa } from "execa";
import { expect, test } from "vitest";

const call = (tool, input = {}) => ({ mcp: "inbox", tool, input });

test("a Claude Code that Drover did not start talks with Drover's sessions", { timeout: 180_000 }, async () => {
  await using model = await offlineModel();
  await using space = await workspace();
  const [inside, outside] = await Promise.all([model.agent("claude", "codex"), model.agent("claude")]);
  const store = sqliteStore(space.path("../store/drover.db"));
  const drivers = { claude: claude(inside.options), codex: codex(inside.options) };
  await using host = await createHost({ drivers, store, approve: () => "allow" });
  await using inboxes = await openInboxes({ store, host });
  const open = async (id, driver) => {
    const { server } = await inboxes.issue(id, { session: id });
    return host.open({ id, driver, cwd: space.cwd, mcpServers: { inbox: server } });
  };
  const [idle, busy] = await Promise.all([open("idle", "codex"), open("busy", "claude")]);
  const firstOf = async (session, type) => {
    for await (const event of session.events({ follow: true })) if (event.type === type) return event;
  };

  const sent = deferred();
  model.on("Keep busy", { ...call("list_agents"), hold: sent.promise });
  model.on(
    "Which animal?",
    ({ prompt }) => call("acknowledge_messages", { ids: [/id ([\da-f-]{36})/.exec(prompt)[1]] }),
    call("send_message", { to: "visitor", text: "An okapi." }),
    call("fetch_messages"),
    { text: "Answered." },
  );
  model.on(
    "Ask around",
    call("register_address", { provider: "claude", session: "outside", socket: space.path("visitor.sock") }),
    call("send_message", { to: "busy", text: "Use pnpm." }),
    () => (sent.resolve(), call("send_message", { to: "idle", text: "Which animal?" })),
    async () => (await firstOf(idle, "turn.ended"), call("fetch_messages")),
    ({ toolResults }) => ({ text: toolResults.at(-1) }),
  );
  const work = await busy.send("Keep busy");
  await model.received("Keep busy");

  const config = join(outside.home, "mcp.json");
  const { server } = await inboxes.issue("visitor");
  await writeFile(config, JSON.stringify({ mcpServers: { inbox: { type: "http", ...server } } }));
  const { stdout } = await execa("claude", ["-p", "--mcp-config", config, "--allowedTools", "mcp__inbox"], {
    input: "Ask around",
    cwd: space.cwd,
    env: outside.env,
    extendEnv: false,
  });

  expect(stdout).toMatch(/"from":"idle".*"text":"An okapi."/);
  expect(await inboxes.agents()).toContainEqual({ name: "visitor", address: expect.stringMatching(/sock\/outside$/) });
  expect(await firstOf(idle, "steer.resolved")).toMatchObject({ delivery: "queued" });
  const answered = model.requests.findLast(({ prompt }) => prompt.includes("Which animal?"));
  expect(answered.prompt).toMatch(/^The agent "visitor".*another agent's words/);
  expect(answered.toolResults.at(-1).replaceAll("\\", "")).toContain('{"messages":[],"more":0}');

  expect(await work.result).toMatchObject({ status: "completed" });
  expect(await firstOf(busy, "steer.resolved")).toMatchObject({ delivery: "injected" });
  const steered = model.requests.findLast(({ body }) => body.includes("Keep busy"));
  expect(steered.body.match(/Use pnpm\./g)).toHaveLength(1);
});
