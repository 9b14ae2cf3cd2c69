// Steering and forking on a bare connection, at the moments that a race reaches only by luck.
import { createHost, memoryStore } from "@drover/backend";
import { deferred } from "@drover/core";
import { claude } from "@drover/driver-claude";
import { codex } from "@drover/driver-codex";
import { offlineModel, workspace } from "@drover/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";

const count = (request, text) => request.body.split(text).length - 1;

describe.each([
  ["claude", claude],
  ["codex", codex],
])("%s", (name, factory) => {
  async function rig() {
    const model = await offlineModel();
    const space = await workspace();
    onTestFinished(() => Promise.all([model.close(), space[Symbol.asyncDispose]()]).then(() => {}));
    const driver = factory((await model.agent(name, { retries: 0 })).options);
    async function start(how, settings = {}) {
      const events = [];
      const listener = { emit: (event) => events.push(event), agentTurn: () => events.push({ type: "own turn" }) };
      const connection = await driver[how]({ cwd: space.cwd, access: "full", listener, ...settings });
      onTestFinished(() => connection.close());
      return { connection, all: (type) => events.filter((event) => event.type === type) };
    }
    return { model, start, driver, cwd: space.cwd };
  }

  test("a steer neither cuts off a turn, nor hides its failure, nor becomes a turn of its own", async () => {
    const { model, start } = await rig();
    const { connection, all } = await start("open");

    for (const word of ["okapi", "eland"]) {
      const early = connection.prompt(`Begin ${word.length}`);
      expect(await connection.steer(word)).toBe("injected");
      expect(await early).toMatchObject({ status: "completed" });
      expect(count(model.requests.at(-1), word)).toBe(1);
    }

    /** Steers while the model holds back its reply, then calls `end`. */
    async function steerDuring(prompt, reply, word, end = ({ release }) => release()) {
      const gate = deferred();
      const cancel = new AbortController();
      model.on(prompt, { ...reply, [reply.error ? "hold" : "pause"]: gate.promise });
      const turn = connection.prompt(prompt, { signal: cancel.signal });
      await model.received(prompt);
      const delivery = connection.steer(word);
      await connection.history();
      end({ release: gate.resolve, cancel: () => cancel.abort() });
      return { outcome: await turn, delivery: await delivery };
    }

    const text = "A last message that is long enough to come in several pieces.";
    model.on("tapir", { text: "Noted" });
    expect(await steerDuring("Conclude", { text }, "tapir")).toEqual({
      outcome: { status: "completed", text: "Noted" },
      delivery: "injected",
    });
    expect(all("message.completed").map((event) => event.text)).toContain(text);

    const failed = await steerDuring("Break", { error: 400 }, "quagga");
    expect(failed.outcome).toMatchObject({ status: "failed", error: { code: "model_error" } });
    const cancelled = await steerDuring("Linger", { text }, "numbat", ({ cancel }) => cancel());
    // Codex does not say that it has dropped the message.
    expect(cancelled).toEqual({
      outcome: { status: "interrupted" },
      delivery: name === "claude" ? "rejected" : "unknown",
    });

    expect(await connection.prompt("Afterwards")).toEqual({ status: "completed", text: "OK." });
    const last = model.requests.at(-1);
    expect(count(last, "numbat")).toBe(0);
    expect({ injected: [1], rejected: [0], unknown: [0, 1] }[failed.delivery]).toContain(count(last, "quagga"));
    expect(all("own turn")).toEqual([]);
  });

  test("a fork of a live session has its own id, history and usage, and is resumable when it says so", async () => {
    const { model, start } = await rig();
    const instructions = "Answer like a lighthouse keeper.";
    const original = await start("open", { instructions });
    await original.connection.prompt("okapi");
    const resume = original.all("session.bound")[0].agentSessionId;
    const texts = async ({ connection }) => (await connection.history()).map(({ text }) => text);

    const unused = await start("fork", { resume });
    await unused.connection.close();
    const { agentSessionId, resumable } = unused.all("session.bound").at(-1);
    const reopened = await start("open", { resume: agentSessionId }).then(texts, (error) => error.code);
    expect(reopened).toEqual(resumable ? ["okapi", "OK."] : "resume_failed");

    const copy = await start("fork", { resume, instructions });
    await original.connection.prompt("tapir");
    expect(await texts(copy)).toEqual(["okapi", "OK."]);
    const before = model.served.inputTokens;
    await copy.connection.prompt("quagga");
    const seen = ["okapi", "tapir", instructions].map((text) => count(model.requests.at(-1), text));
    expect(seen).toEqual([1, 0, 1]);
    const used = copy.all("usage").reduce((sum, { usage }) => sum + (usage.inputTokens ?? 0), 0);
    expect(used).toBe(model.served.inputTokens - before);
    expect(copy.all("session.bound").at(-1)).toMatchObject({ resumable: true });
    expect(copy.all("session.bound").at(-1).agentSessionId).not.toBe(resume);
    expect(await texts(copy)).toEqual(["okapi", "OK.", "quagga", "OK."]);
    expect(await texts(original)).toEqual(["okapi", "OK.", "tapir", "OK."]);

    await expect(start("fork", { resume: crypto.randomUUID() })).rejects.toMatchObject({ code: "resume_failed" });
    await expect(start("fork")).rejects.toMatchObject({ code: "invalid_options" });
  });

  test("a fork that is released before its first turn never learns what the original said later", async () => {
    const { model, driver, cwd } = await rig();
    await using host = await createHost({ drivers: { driver }, store: memoryStore() });
    const say = async (session, prompt, options?) => (await session.send(prompt, options)).result;
    const heard = () => ["okapi", "eland", "tapir"].map((word) => count(model.requests.at(-1), word) > 0);
    const output = z.object({ animal: z.string() });
    const original = await host.open({ cwd, access: "full" });
    // Claude Code ends such a turn with a tool's result, and not with a message.
    model.on("okapi", { output: { animal: "eland" } });
    await say(original, "okapi", { output });
    const before = await original.history();
    const fork = await original.fork();
    await fork.release();
    await say(original, "tapir");

    const forkOfFork = await fork.fork();
    expect(await say(forkOfFork, "numbat")).toMatchObject({ status: "completed" });
    expect(heard()).toEqual([true, true, false]);
    expect(await fork.history()).toEqual(before);
    model.on("quagga", { output: { animal: "zebra" } });
    expect(await say(fork, "quagga", { output })).toMatchObject({ output: { animal: "zebra" } });
    expect(heard()).toEqual([true, true, false]);
  });
});
