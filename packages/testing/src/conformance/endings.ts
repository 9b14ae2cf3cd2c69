import assert from "node:assert/strict";
import type { ErrorCode } from "@drover/core";
import { liveProcesses, processesGone, processesStarted } from "../effects/processes.ts";
import { assertLacks, type Case, only } from "./case.ts";
import type { Rig } from "./rig.ts";
import type { Played, Talk } from "./talk.ts";

/** Every way for a turn to end other than with its answer. */
export const endingCases = {
  "cancel-early": {
    feature: "Cancel",
    claim: "a cancel straight after sending interrupts the turn, and the next turn works (F23)",
    async run(rig) {
      rig.model.on("Wait", { text: "Too late", hold: new Promise(() => {}) });
      const talk = await rig.open();
      // An agent's first turn starts differently from its later ones.
      for (const prompt of ["Wait once", "Wait again"]) {
        const cancel = new AbortController();
        const turn = talk.turn(prompt, { signal: cancel.signal });
        cancel.abort();
        assert.deepEqual((await turn).outcome, { status: "interrupted" });
        await assertUsable(rig, talk);
      }
    },
  },

  "cancel-command": {
    feature: "Cancel",
    claim: "a cancel stops the running command, and the next turn works (F23)",
    async run(rig) {
      const cancel = new AbortController();
      const { talk, turn } = await midCommand(rig, cancel.signal);
      cancel.abort();
      assert.deepEqual((await turn).outcome, { status: "interrupted" });
      await processesGone(rig.endless.marker, 0);
      await assertUsable(rig, talk);
    },
  },

  killed: {
    feature: "True outcomes",
    claim: "a killed agent fails its turn, and its command is stopped (F12, F33)",
    async run(rig) {
      const { talk, turn } = await midCommand(rig);
      for (const { pid, command } of await liveProcesses(rig.agent.home)) {
        if (!command.includes(rig.endless.marker)) kill(pid);
      }
      assertFailed(await turn, "agent_exited");
      assert.equal((await talk.connection.closed)?.code, "agent_exited");
      await processesGone(rig.endless.marker, 0);
    },
  },

  close: {
    feature: "Clean shutdown",
    claim: "closing during a command fails the turn and leaves no process (F33)",
    async run(rig) {
      const { talk, turn } = await midCommand(rig);
      await talk.connection.close();
      await processesGone(rig.endless.marker, 0);
      await processesGone(rig.agent.home, 0);
      assert.equal((await turn).outcome.status, "failed");
      assert.equal(await talk.connection.closed, undefined);
    },
  },

  // The agent keeps its own retry count here: the driver must cut that short for a bad key.
  auth: modelError(401, "auth"),
  "rate-limit": { ...modelError(429, "rate_limited"), retries: 0 },
  overload: { ...modelError(503, "overloaded"), retries: 0 },

  retry: {
    feature: "Retry events",
    claim: "a dropped stream is reported as a retry, and the turn completes (F21)",
    run: async (rig) => assert.notDeepEqual(only((await afterDrop(rig)).events, "retry"), []),
    otherwise: async (rig) => assert.deepEqual(only((await afterDrop(rig)).events, "retry"), []),
  },
} satisfies Record<string, Case>;

function modelError(status: number, code: ErrorCode): Case {
  return {
    feature: "Typed errors",
    claim: `HTTP ${status} fails the turn as ${code}, and the next turn works (F20)`,
    async run(rig) {
      rig.model.on("Fail", { error: status });
      const talk = await rig.open();
      const turn = await talk.turn("Fail");
      assertFailed(turn, code);
      assert.deepEqual(only(turn.events, "message.completed"), [], "the error was reported as the model's text");
      assertLacks(JSON.stringify(turn), rig.agent.key, "the turn");
      await assertUsable(rig, talk);
    },
  };
}

async function afterDrop({ model, open }: Rig): Promise<Played> {
  model.on("Flaky", { text: "This reply is cut off long before it reaches its end.", drop: true }, { text: "Whole" });
  const turn = await (await open()).complete("Flaky");
  assert.deepEqual(
    only(turn.events, "message.completed").map((event) => event.text),
    ["Whole"],
  );
  return turn;
}

async function midCommand(rig: Rig, signal?: AbortSignal): Promise<{ talk: Talk; turn: Promise<Played> }> {
  rig.model.on("Run", { shell: rig.endless.shell });
  const talk = await rig.open();
  const turn = talk.turn("Run", { signal });
  const early = await Promise.race([turn, processesStarted(rig.endless.marker).then(() => undefined)]);
  assert.equal(early?.outcome, undefined, "the turn ended before its command ran");
  return { talk, turn };
}

async function assertUsable({ model }: Rig, talk: Talk): Promise<void> {
  model.on("Still there?", { text: "Still here" });
  assert.equal((await talk.complete("Still there?")).text, "Still here");
}

function assertFailed({ outcome }: Played, code: ErrorCode): void {
  assert.ok(outcome.status === "failed" && outcome.error.code === code, `expected ${code}: ${JSON.stringify(outcome)}`);
}

function kill(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It went down with the one before it.
  }
}
