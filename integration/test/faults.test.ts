import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createHost, run } from "@drover/backend";
import { agentproc } from "@drover/driver-agentproc";
import { claude } from "@drover/driver-claude";
import { sqliteStore } from "@drover/store-sqlite";
import { scriptedDriver, workspace } from "@drover/testing";
import { execa } from "execa";
import { expect, test } from "vitest";

const full = { access: "full" };

/** An AgentProc agent whose `body` has the prompt as `message`, and `print`. */
function program(body, ...args) {
  const source = `
    const print = (line) => console.log(JSON.stringify(line));
    require("node:readline").createInterface({ input: process.stdin }).once("line", (line) => {
      const { message } = JSON.parse(line);
      ${body}
    });`;
  return agentproc({ command: process.execPath, args: ["-e", source, ...args] });
}

/** Runs a module in a process of its own, and gives what it prints. */
async function printedBy(source, ...flags) {
  const args = [...flags, "--input-type=module", "-e", source];
  return (await execa(process.execPath, args, { cwd: import.meta.dirname })).stdout;
}

test("F3, F4: a prompt of 2 MiB arrives whole, and no shell reads an argument", async () => {
  const prompt = "prompt ".repeat(300_000);
  const args = ["a b", "x & echo y", "%PATH%", "$(echo z)"];
  const body = `
    const hash = require("node:crypto").createHash("sha256").update(message).digest("hex");
    print({ type: "result", text: JSON.stringify([hash, ...process.argv.slice(1)]) });`;
  const { text } = await run(program(body, ...args), prompt, full);
  expect(JSON.parse(text)).toEqual([createHash("sha256").update(prompt).digest("hex"), ...args]);
});

test("F4: on Windows a session is refused, with the way out", async () => {
  const printed = await printedBy(`
    import { run } from "@drover/backend";
    import { acp } from "@drover/driver-acp";
    Object.defineProperty(process, "platform", { value: "win32" });
    const error = await run(acp({ command: "agent.cmd" }), "Go", { access: "full" }).catch((error) => error);
    console.log(error.code, error.message);`);
  expect(printed).toMatch(/^unsupported .*WSL/);
});

test("F7, F8: separators and emoji come back from the stored log as they went in", async () => {
  await using work = await workspace();
  const text = "a\u2028b\u2029c 😀";
  const hostOn = () =>
    createHost({ drivers: { main: scriptedDriver(text) }, store: sqliteStore(join(work.outside, "store.db")) });
  const first = await hostOn();
  const session = await first.open({ cwd: work.cwd });
  await (
    await session.send("Go")
  ).result;
  await first.close();

  await using second = await hostOn();
  const texts = [];
  for await (const event of (await second.session(session.id)).events()) {
    if (event.type === "message.completed") texts.push(event.text);
  }
  expect(texts).toEqual([text]);
});

test("F22: an agent that writes only to stderr is idle", async () => {
  const driver = program(`setInterval(() => console.error("still here"), 10);`);
  const { status, error } = await run(driver, "Go", { ...full, limits: { idleTimeoutMs: 1000 } });
  expect([status, error.code]).toEqual(["failed", "timeout"]);
  expect(error.message).toContain("limits.idleTimeoutMs");
});

test("F32: an MCP server's token is in no event and no file of the store", async () => {
  await using work = await workspace();
  const executable = join(import.meta.dirname, "../../packages/driver-claude/test/fakes/claude.mjs");
  const driver = claude({ executable, baseEnv: { PATH: process.env.PATH, HOME: work.cwd } });
  const host = await createHost({ drivers: { driver }, store: sqliteStore(join(work.outside, "store.db")) });
  const mcpServers = { docs: { url: "http://127.0.0.1:1/", headers: { authorization: "canary-token" } } };
  const session = await host.open({ cwd: work.cwd, mcpServers });
  const events = [];
  for await (const event of await session.send('[{"exit":1},"canary-prompt"]')) events.push(event);
  await host.close();

  const files = readdirSync(work.outside, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1")).join("");
  for (const kept of [stored, JSON.stringify(events)]) {
    expect(["canary-prompt", "canary-token"].filter((canary) => kept.includes(canary))).toEqual(["canary-prompt"]);
  }
});

test("F38: a history larger than the heap is written past a stalled reader, reopened and read", async () => {
  await using work = await workspace();
  const source = `
    import { createHost } from "@drover/backend";
    import { sqliteStore } from "@drover/store-sqlite";
    import { scriptedDriver } from "@drover/testing";
    // The scripted driver remembers each turn's last message, so that one is short.
    const main = scriptedDriver((_, turn) => (turn.say(Buffer.alloc(499_996, "x").toString()), "Done"));
    const hostOn = () => createHost({ drivers: { main }, store: sqliteStore(${JSON.stringify(join(work.outside, "store.db"))}) });

    const first = await hostOn();
    const session = await first.open({ cwd: ${JSON.stringify(work.cwd)} });
    await session.events({ follow: true })[Symbol.asyncIterator]().next();
    for (let turn = 0; turn < 128; turn++) await (await session.send("More")).result;
    await first.close();

    const second = await hostOn();
    let bytes = 0;
    for await (const event of (await second.session(session.id)).events()) {
      if (event.type === "message.completed") bytes += event.text.length;
    }
    await second.close();
    console.log(bytes);`;
  expect(await printedBy(source, "--max-old-space-size=56")).toBe("64000000");
});
