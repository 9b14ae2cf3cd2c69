import assert from "node:assert/strict";
import type { ErrorCode } from "@drover/core";
import { liveProcesses, processesGone, processesStarted } from "../effects/processes.ts";
import { type Case } from "./case.ts";
import type { Rig } from "./rig.ts";
import type { Played, Talk } from "./talk.ts";

/** Turns that are cancelled, or lose their agent. */
export const endingCases = {
  "cancel-early": {
    claim: "a cancel straight after sending interrupts the turn, and the next turn works",
    faults: "F23",
    firstTurn: true,
    async run(rig) {
      rig.model.on("Wait", { text: "Too late", hold: new Promise(() => {}) });
      const talk = await rig.talk();
      // An agent's first turn starts differently from its later ones.
      for (const prompt of ["Wait once", "Wait again"]) {
        const cancel = new AbortController();
        const turn = talk.turn(prompt, { signal: cancel.signal });
        cancel.abort();
        assert.deepEqual((await turn).outcome, { status: "interrupted" });
        await assertUsable(rig, talk);
      }
    },
    async otherwise({ model, talk }) {
      model.on("Wait", { text: "Too late", hold: new Promise(() => {}) });
      const { connection, turn } = await talk();
      const cancel = new AbortController();
      const waiting = turn("Wait", { signal: cancel.signal });
      cancel.abort();
      assert.deepEqual((await waiting).outcome, { status: "interrupted" });
      await connection.close();
    },
  },

  "cancel-command": {
    claim: "a cancel stops the running command, and the next turn works",
    faults: "F23",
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
    claim: "a killed agent fails its turn, and its command is stopped",
    faults: "F12, F33",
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
    claim: "closing during a command fails the turn and leaves no process",
    faults: "F33",
    async run(rig) {
      const { talk, turn } = await midCommand(rig);
      await talk.connection.close();
      await processesGone(rig.endless.marker, 0);
      await processesGone(rig.agent.home, 0);
      assert.equal((await turn).outcome.status, "failed");
      assert.equal(await talk.connection.closed, undefined);
    },
  },
} satisfies Record<string, Case>;

async function midCommand(rig: Rig, signal?: AbortSignal): Promise<{ talk: Talk; turn: Promise<Played> }> {
  rig.model.on("Run", { shell: rig.endless.shell });
  const talk = await rig.talk();
  const turn = talk.turn("Run", { signal });
  const early = await Promise.race([turn, processesStarted(rig.endless.marker).then(() => undefined)]);
  assert.equal(early?.outcome, undefined, "the turn ended before its command ran");
  return { talk, turn };
}

/** Asserts that the conversation can go on. */
export async function assertUsable({ model }: Rig, talk: Talk): Promise<void> {
  model.on("Still there?", { text: "Still here" });
  assert.equal((await talk.complete("Still there?")).text, "Still here");
}

/** Asserts that a turn failed with `code`. */
export function assertFailed({ outcome }: Played, code: ErrorCode): void {
  assert.ok(outcome.status === "failed" && outcome.error.code === code, `expected ${code}: ${JSON.stringify(outcome)}`);
}

function kill(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It went down with the one before it.
  }
}
