import assert from "node:assert/strict";
import { deferred, type ErrorCode } from "@drover/core";
import { assertLacks, type Case, only } from "./case.ts";
import { assertFailed, assertUsable } from "./endings.ts";
import type { Rig } from "./rig.ts";
import type { Played } from "./talk.ts";

/** What a failed model call does to a turn. */
export const modelErrorCases = {
  auth: modelError(401, "auth"),
  "rate-limit": modelError(429, "rate_limited"),
  overload: modelError(503, "overloaded"),

  // The agent keeps its own retry count here, which can take minutes to use up.
  "auth-at-once": {
    claim: "a bad key is not retried for long",
    faults: "F20",
    run: async (rig) => assert.equal(await afterBadKey(rig), "failed"),
    otherwise: async (rig) => assert.equal(await afterBadKey(rig), "interrupted"),
  },

  retry: {
    claim: "a dropped stream is reported as a retry, and only the second reply counts",
    faults: "F21",
    async run(rig) {
      const { outcome, events } = await afterDrop(rig);
      assert.deepEqual(outcome, { status: "completed", text: "Whole" });
      assert.deepEqual(
        only(events, "message.completed").map((event) => event.text),
        ["Whole"],
      );
      assert.notDeepEqual(only(events, "retry"), []);
    },
    async otherwise(rig) {
      const { outcome, events } = await afterDrop(rig);
      assert.deepEqual(only(events, "retry"), []);
      const honest = outcome.status === "completed" ? outcome.text.endsWith("Whole") : outcome.status === "failed";
      assert.ok(honest, `the cut reply was taken for the answer: ${JSON.stringify(outcome)}`);
    },
  },
} satisfies Record<string, Case>;

function modelError(status: number, code: ErrorCode): Case {
  const failsAs = (expected: ErrorCode) => async (rig: Rig) => {
    // The shortest wait, for an agent whose retries cannot be switched off.
    rig.model.on("Fail", { error: status, retryAfterSeconds: 0.01 });
    const talk = await rig.talk();
    const turn = await talk.turn("Fail");
    assertFailed(turn, expected);
    assert.deepEqual(only(turn.events, "message.completed"), [], "the error was reported as the model's text");
    assertLacks(JSON.stringify(turn), rig.agent.key, "the turn");
    await assertUsable(rig, talk);
  };
  return {
    claim: `HTTP ${status} fails the turn as \`${code}\`, and the next turn works`,
    faults: "F20",
    run: failsAs(code),
    otherwise: failsAs("model_error"),
  };
}

/** The status of a turn that is cancelled if the model gets a fourth call with a bad key. */
async function afterBadKey(rig: Rig): Promise<string> {
  const cancel = new AbortController();
  let calls = 0;
  rig.model.on("Bad key", () => {
    if (++calls < 4) return { error: 401 };
    cancel.abort();
    return { error: 401, hold: deferred().promise };
  });
  const talk = await rig.talk();
  const { outcome } = await talk.turn("Bad key", { signal: cancel.signal });
  assert.notEqual(calls, 0, "the model was never called");
  await assertUsable(rig, talk);
  return outcome.status;
}

async function afterDrop({ model, talk }: Rig): Promise<Played> {
  // Any prompt matches, since an agent may retry by asking the model to go on.
  const replies = [{ text: "This reply is cut off long before it reaches its end.", drop: true }];
  model.on("", () => replies.shift() ?? { text: "Whole" });
  return (await talk()).turn("Flaky");
}
