// Hosts with different home folders on one store stand for different machines.
import { appendFile, mkdir, readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { createHost, memoryStore } from "@drover/backend";
import { claude } from "@drover/driver-claude";
import { codex } from "@drover/driver-codex";
import { sqliteStore } from "@drover/store-sqlite";
import { offlineModel, scriptedDriver, workspace } from "@drover/testing";
import { describe, expect, onTestFinished, test } from "vitest";

async function rig() {
  const [model, space] = await Promise.all([offlineModel(), workspace()]);
  const store = sqliteStore(join(space.outside, "store.db"));
  const reader = await store.open();
  const hosts = [];
  onTestFinished(async () => {
    await Promise.all([reader, ...hosts].map((each) => each.close()));
    await Promise.all([model.close(), space.close()]);
  });
  model.on(/./, (request) => ({ text: `re-${/word-\w+$/.exec(request.prompt.trim())?.[0]}` }));
  const faults = { isFull: false };
  const warnings = [];
  const onEvent = ({ type, level, message }) => type === "notice" && level === "warning" && warnings.push(message);
  async function stay(home, options) {
    const drivers = { claude: claude(home.options), codex: codex(home.options) };
    hosts.push(await createHost({ drivers, store: withFaults(store, faults), onEvent }));
    const session = await hosts.at(-1).open({ id: "s", cwd: space.cwd, access: "full", portable: true, ...options });
    return { session, leave: hosts.at(-1).close };
  }
  const [a, b] = [await model.agent("claude", "codex"), await model.agent("claude", "codex")];
  const saved = () => reader.readRecord("s");
  const heard = () => model.requests.at(-1).messages.flatMap(({ text }) => text.match(/(re-)?word-\w+/g) ?? []);
  return { a, b, stay, saved, heard, faults, warnings, reader };
}

function withFaults(store, faults) {
  async function open() {
    const connection = await store.open();
    async function claim(...args) {
      const lease = await connection.claim(...args);
      const save = lease.saveRecord.bind(lease);
      lease.saveRecord = (pieces) => (faults.isFull ? Promise.reject(new Error("The disk is full.")) : save(pieces));
      return lease;
    }
    return { ...connection, claim };
  }
  return { open };
}

async function say(session, word) {
  expect(await (await session.send(`word-${word}`)).result).toMatchObject({ status: "completed" });
}

const textOf = (pieces) => Buffer.concat(pieces.map(({ data }) => data)).toString();
const talk = (...words) => words.flatMap((word) => [`word-${word}`, `re-word-${word}`]).slice(0, -1);

describe.each([
  ["claude", ".claude/projects"],
  ["codex", ".codex/sessions"],
])("%s", (driver, folder) => {
  test("a session moves to another home, and back over a stale copy", async () => {
    const { a, b, stay, saved, heard, faults, warnings, reader } = await rig();
    const first = await stay(a, { driver });
    await say(first.session, "one");
    const before = await saved();
    expect(textOf(before)).toContain("re-word-one");
    await say(first.session, "two");
    const after = await saved();
    expect(after.slice(0, -1)).toEqual(before);
    expect(textOf(after.slice(-1))).toMatch(/re-word-two[^]*\n$/);
    expect(textOf(after)).not.toContain(a.key);
    await expect(first.session.fork()).rejects.toMatchObject({ code: "unsupported" });
    faults.isFull = true;
    // It makes the copy that stays behind longer than the one that comes back.
    const unsaved = "unsaved".repeat(3000);
    await say(first.session, unsaved);
    faults.isFull = false;
    expect(warnings.splice(0)).toEqual([expect.stringMatching(/could not be saved.*The disk is full/)]);
    await first.leave();

    const { file } = before[0];
    const strays = [`../${file.split("/").at(-1)}`, "../auth.json", "other.jsonl"];
    const lease = await reader.claim("s", async () => null);
    await lease.saveRecord(strays.map((name) => ({ file: name, offset: 0, data: Buffer.from("stray\n") })));
    await lease.release();

    const second = await stay(b);
    await say(second.session, "three");
    expect(heard()).toEqual(talk("one", "two", "three"));
    for (const stray of strays) await expect(readFile(join(b.home, folder, stray))).rejects.toThrow("ENOENT");
    await second.leave();

    await appendFile(join(a.home, folder, file), '{"torn":');
    const third = await stay(a);
    await say(third.session, "four");
    expect(heard()).toEqual(talk("one", "two", "three", "four"));
    expect((await third.session.history()).map(({ text }) => text)).toEqual([
      ...talk("one", "two", unsaved, "three", "four"),
      "re-word-four",
    ]);
    await third.session.release();
    await say(third.session, "five");
    expect(heard()).toEqual(talk("one", "two", "three", "four", "five"));
    expect(warnings).toEqual([]);
  });

  test("with nothing saved it starts again, and a handoff replaces the record", async () => {
    const { a, b, stay, saved, heard, faults, warnings } = await rig();
    faults.isFull = true;
    const first = await stay(a, { driver });
    await say(first.session, "one");
    await first.leave();
    faults.isFull = false;

    const second = await stay(b);
    await say(second.session, "two");
    expect(heard()).toEqual(talk("two"));
    expect(warnings.at(-1)).toContain("The conversation starts again");
    const [{ file: old }] = await saved();
    await second.session.handoff(driver === "claude" ? "codex" : "claude");
    await say(second.session, "three");
    expect((await saved()).map(({ file }) => file)).not.toContain(old);
    await second.leave();

    await say((await stay(a)).session, "four");
    expect(heard().slice(-3)).toEqual(talk("three", "four"));
  });
});

test("an agent or a fallback that cannot move is refused at open, as is a change of mind", async () => {
  const { cwd, close } = await workspace();
  const host = await createHost({ drivers: { claude: claude(), fixed: scriptedDriver("Hi") }, store: memoryStore() });
  onTestFinished(() => host.close().then(close));
  for (const options of [{ driver: "fixed" }, { driver: "claude", fallback: ["fixed"] }]) {
    const refusal = { code: "unsupported", message: expect.stringContaining('"fixed" cannot move') };
    await expect(host.open({ cwd, portable: true, ...options })).rejects.toMatchObject(refusal);
  }
  await host.open({ id: "s", cwd, driver: "fixed" });
  await expect(host.open({ id: "s", portable: true })).rejects.toMatchObject({ code: "invalid_options" });
});

test("prepare provides the workspace once for each start of the agent, and its failure is named", async () => {
  const { outside, close } = await workspace();
  const cwd = join(outside, "later");
  const calls = [];
  async function prepare(context) {
    if (calls.push(context.sessionId) === 3) throw new Error("The clone failed.");
    await mkdir(context.cwd);
  }
  const host = await createHost({ drivers: { agent: scriptedDriver("Hi") }, store: memoryStore(), prepare });
  onTestFinished(() => host.close().then(close));
  const session = await host.open({ id: "s", cwd });
  await host.open({ id: "s", cwd });
  await say(session, "one");
  expect(calls).toEqual(["s"]);

  await session.release();
  await rm(cwd, { recursive: true });
  await say(session, "two");
  expect(await readdir(outside)).toContain("later");
  await session.release();
  await expect(host.open({ id: "s" })).rejects.toThrow(/prepare hook.*The clone failed/);
});
