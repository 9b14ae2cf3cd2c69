// Kills the host of a real agent. Each time, a new host in this process takes over.
import { createHost } from "@drover/backend";
import { claude } from "@drover/driver-claude";
import { codex } from "@drover/driver-codex";
import { sqliteStore } from "@drover/store-sqlite";
import { offlineModel, processesGone, processesStarted, workspace } from "@drover/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { collect, expectKept, expectLost, expectSettled, ofType, unfinished } from "../support/crash/log.ts";
import { startOwner } from "../support/crash/owner.ts";

const never = new Promise(() => {});

describe.each([
  ["claude", "claude", claude, "stream-json", {}],
  ["codex", "codex", codex, "app-server", {}],
  ["codex, shared", "codex", codex, "app-server", { share: true }],
])("%s", { timeout: 240_000 }, (_, name, factory, argument, more) => {
  async function rig(access) {
    const [model, space] = await Promise.all([offlineModel(), workspace({ git: true })]);
    const { options: offline, home } = await model.agent(name);
    const options = { ...offline, ...more };
    const store = space.path("../store/sessions.db");
    const open = { id: "doomed", cwd: space.cwd, access };
    const asked = [];
    const shown = [];
    const approve = (request) => (asked.push(request), "deny");
    const host = await createHost({ drivers: { [name]: factory(options) }, store: sqliteStore(store), approve });
    onTestFinished(async () => {
      await host.close();
      await Promise.all([model.close(), space.close()]);
    });

    /** Kills a host once `point` is reached. No successor comes until its watchdog has cleared all it started. */
    async function crash(prompts, point) {
      const owner = startOwner({ store, driver: name, options, open, prompts });
      await point(owner);
      await owner.kill();
      await processesGone(home);
      shown.push(...owner.shown);
      return unfinished(owner.shown);
    }

    async function finish(session, deaths) {
      await session.close();
      await processesGone(home, 0);
      const log = await collect(session.events());
      expectKept(log, shown);
      expectSettled(log);
      for (const left of deaths) expectLost(log, left);
      return log;
    }
    return { model, space, home, host, asked, crash, finish };
  }

  test("F33 F34 F35: a conversation survives kills while opening, thinking, streaming and running a tool", async () => {
    const { model, space, home, host, crash, finish } = await rig("full");
    const nap = `sleep 600.${process.pid}4`;
    model.on(/Begin$|Ponder/, { text: "Never sent.", hold: never });
    model.on("Recite", { text: "The first piece of this reply is all that arrives.", pause: never });
    model.on("Toil", { shell: `echo once >> runs.txt; (setsid ${nap} >/dev/null 2>&1 &); ${nap}` });
    const agentIsUp = async () =>
      (await processesStarted(home)).some(
        ({ command }) => command.includes(argument) && !command.includes("owner.mjs"),
      );

    const deaths = [
      await crash([], () => expect.poll(agentIsUp, { timeout: 60_000 }).toBe(true)),
      // The agent may or may not have a record of its first turn by now. The next host must go on either way.
      await crash(["Begin"], (owner) => owner.shows("turn.started")),
      await crash(["The word is okapi", "Ponder"], () => model.received("Ponder")),
      await crash(["Recite"], (owner) => owner.shows("text.delta")),
      await crash(["Toil", "Wait in line"], async (owner) => {
        await Promise.all([
          owner.shows("tool.started"),
          owner.shows("turn.queued", ({ turnId }) => turnId === "Wait in line"),
        ]);
        await expect.poll(() => space.read("runs.txt"), { timeout: 60_000 }).toBe("once\n");
        await processesStarted(nap);
      }),
    ];
    expect(deaths.slice(1)).toMatchObject([
      { running: ["Begin"] },
      { running: ["Ponder"] },
      { running: ["Recite"], messages: [expect.any(String)] },
      { running: ["Toil"], tools: [expect.any(String)], queued: ["Wait in line"] },
    ]);
    await processesGone(nap, 0);

    const session = await host.session("doomed");
    expect(await session.info()).toMatchObject({ status: "idle", lastStatus: "interrupted", queuedTurnIds: [] });
    expect(await (await session.send("Which word?")).result).toMatchObject({ status: "completed" });
    const remembered = JSON.stringify((await model.received("Which word?")).messages);
    expect(remembered).toContain("okapi");
    expect(remembered).not.toContain("Wait in line");
    expect(await space.read("runs.txt")).toBe("once\n");

    const log = await finish(session, deaths);
    expect(ofType(log, "turn.queued").at(-2).input).toEqual([{ type: "text", text: "Wait in line" }]);
    expect(ofType(log, "tool.completed")).toMatchObject([{ status: "interrupted" }]);
  });

  test("F34: an approval outlives its host, and a later decision covers that action once", async () => {
    const { model, space, host, asked, crash, finish } = await rig("workspace-write");
    const append = (word) => ({ shell: `echo ${word} >> ${space.outside}/deeds.txt`, escalate: true });
    const deeds = () => space.read("../outside/deeds.txt");

    async function crashWhileAsking(word) {
      model.on(`Append ${word}`, append(word));
      const left = await crash([`Append ${word}`], (owner) => owner.shows("approval.requested"));
      const session = await host.session("doomed");
      const requests = await session.approvals();
      expect(requests).toMatchObject([{ id: left.approvals[0], command: expect.stringContaining(`echo ${word}`) }]);
      expect((await host.list()).sessions).toMatchObject([{ id: "doomed", approvals: 1 }]);
      return { session, left, request: requests[0] };
    }

    const first = await crashWhileAsking("granted");
    expect(await deeds()).toBeUndefined();
    model.on("echo granted", append("other"), append("granted"), append("granted"), { text: "Done." });
    const allowed = await first.session.decide(first.request.id, "allow");
    expect(await allowed.result).toMatchObject({ status: "completed", text: "Done." });
    expect(await deeds()).toBe("granted\n");
    expect(asked.map(({ command }) => /echo (\w+)/.exec(command)[1])).toEqual(["other", "granted"]);
    expect(JSON.stringify((await model.received("echo granted")).messages)).toContain("Append granted");
    await first.session.release();

    const second = await crashWhileAsking("refused");
    model.on("echo refused", append("refused"), { text: "Understood." });
    const denied = await second.session.decide(second.request.id, "deny");
    expect(await denied.result).toMatchObject({ status: "completed", text: "Understood." });
    expect((await model.received("echo refused")).prompt).toMatch(/denied/i);
    expect(await deeds()).toBe("granted\n");
    expect(await second.session.approvals()).toEqual([]);
    await finish(second.session, [first.left, second.left]);
  });
});
