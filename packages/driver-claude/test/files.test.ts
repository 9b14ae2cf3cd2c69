import { symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { workspace } from "@drover/testing";
import { expect, test } from "vitest";
import { readProjectInstructions } from "../src/project-instructions.ts";
import { hasRecord, readRecord } from "../src/record.ts";

test("instructions come from the git root down, with imports, and never from outside (F30)", async () => {
  const files = {
    "CLAUDE.md": "Root rule. @AGENTS.md @../outside/secret `@quoted.md`",
    "AGENTS.md": "Imported rule. @CLAUDE.md",
    "quoted.md": "Quoted.",
    "app/.claude/CLAUDE.md": "App rule.",
    "other/CLAUDE.md": "Other.",
  };
  await using work = await workspace({ files, git: true });
  await writeFile(join(work.outside, "secret"), "Secret.");
  await symlink(join(work.outside, "secret"), work.path("app/CLAUDE.md"));
  const text = await readProjectInstructions(work.path("app"));
  expect(text.match(/\w+ rule|Quoted|Other|Secret/g)).toEqual(["Root rule", "Imported rule", "App rule"]);
});

test("history holds what the user and the model said, once, from any folder's record", async () => {
  const row = (uuid, type, content, fields = {}, model?) =>
    JSON.stringify({ uuid, type, message: { content, model }, ...fields });
  const rows = [
    row("1", "user", "Hi"),
    row("2", "assistant", [{ type: "thinking", thinking: "Hm" }]),
    row("3", "assistant", [{ type: "text", text: "Hello" }]),
    row("3", "assistant", [{ type: "text", text: "Hello" }]),
    row("4", "user", [{ type: "tool_result", content: "out" }]),
    row("5", "user", "Summary", { isCompactSummary: true }),
    row("6", "user", "<task-notification>", { origin: { kind: "task-notification" } }),
    row("7", "user", "[Request interrupted by user]", { rowSource: "harness" }),
    row("8", "assistant", "No response requested.", {}, "<synthetic>"),
    '{"uuid":"torn',
    row("9", "user", "Hi"),
  ];
  await using config = await workspace({ files: { "projects/-old-place/id.jsonl": rows.join("\n") } });
  const place = { configDir: config.cwd, cwd: "/new/place", sessionId: "id" };
  expect((await readRecord(place)).messages.map(({ role, text }) => `${role}: ${text}`)).toEqual([
    "user: Hi",
    "assistant: Hello",
    "user: Hi",
  ]);
  expect(await hasRecord({ ...place, cwd: "/old/place" })).toBe(true);
  await expect(readRecord({ ...place, sessionId: "gone" })).rejects.toMatchObject({ code: "session_not_found" });
});
