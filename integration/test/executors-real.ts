import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { AgentEvent } from "@drover/core";
import { executor, type ExecutorName } from "@drover/driver-agentproc";
import { type AgentName, offlineModel, workspace } from "@drover/testing";
import { expect, test } from "vitest";

/** Runs an executor's real CLI three times. `files` is a repository whose configuration would create `ran`. */
export function testExecutor(name: ExecutorName, agent: AgentName, files: Record<string, string> = {}) {
  test(`${name} runs a tool, resumes, fails on a 401 and reports a lost conversation`, async () => {
    await using model = await offlineModel();
    await using work = await workspace({ git: true, files });
    const { options } = await model.agent(agent, { retries: 0 });
    const driver = executor(name, options);
    const settings = { cwd: work.cwd, access: "full" } as const;
    const events: AgentEvent[] = [];

    const prompt = '--version "is" only\ntext é';
    model.on("--version", { shell: "echo made > made.txt" }, { text: "Made it." });
    const first = await driver.open({ ...settings, listener: { emit: (event) => events.push(event) } });
    expect(await first.prompt(prompt)).toEqual({ status: "completed", text: "Made it." });
    await first.close();
    expect(model.requests[0]?.prompt).toContain(prompt);
    expect(await readFile(join(work.cwd, "made.txt"), "utf8")).toBe("made\n");
    expect(existsSync(join(work.cwd, "ran"))).toBe(false);

    const resume = events.find((event) => event.type === "session.bound")?.agentSessionId;
    model.on("/clear", { error: 401 });
    const second = await driver.open({ ...settings, resume, listener: { emit: (event) => events.push(event) } });
    if (name === "gemini-cli" || name === "qwen-code") {
      await second.prompt("Once more");
      const counts = events.map((event) => (event.type === "usage" ? event.usage.inputTokens! : 0));
      expect(counts.reduce((sum, count) => sum + count)).toBe(model.served.inputTokens);
    }
    expect(await second.prompt("/clear")).toEqual({
      status: "failed",
      error: { code: "auth", message: expect.any(String) },
    });
    await second.close();
    expect(model.requests.at(-1)?.prompt).toContain("/clear");
    expect(JSON.stringify(model.requests.at(-1)?.messages)).toContain("Made it.");

    const lost = await driver.open({ ...settings, resume: agent === "opencode" ? "ses_lost" : randomUUID() });
    expect(await lost.prompt("Hello")).toEqual({
      status: "failed",
      error: { code: "resume_failed", message: expect.any(String) },
    });
    await lost.close();
  });
}
