import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";
import { deferred, onAbort, prepareOpen, prepareTurn, toParts } from "@drover/core";
import { startAgent } from "@drover/process";

const script = fileURLToPath(new URL("agent.sh", import.meta.url));

/** Drives `agent.sh` under the real supervisor. `marker` is in the environment of the agent and all that it starts. */
export function fakeDriver({ marker, stubborn = false }) {
  const open = (options) => connect(prepareOpen("fake", options), marker, stubborn);
  // The script needs its folder from the start. So it starts late, but with the marks that a real spare would have.
  const warm = async ({ owner }) => ({
    fits: () => true,
    open: (options) => open({ ...options, owner }),
    closed: deferred().promise,
    close: async () => {},
  });
  return { id: "fake", open, warm };
}

async function connect(opening, marker, stubborn) {
  const ready = deferred();
  const steers = [];
  let turn;

  const agent = await startAgent({
    name: "The fake agent",
    command: "/bin/sh",
    args: [script, opening.cwd, opening.resume ?? randomUUID(), stubborn ? "stubborn" : "meek"],
    env: { PATH: process.env.PATH, MARKER: marker },
    options: { killGraceMs: 50 },
    opening,
    emit: opening.listener.emit,
    onMessage(message) {
      const { type, ...rest } = message;
      if (type === "done") turn.outcome.resolve(rest);
      else if (type === "steered") steers.shift()(rest.delivery);
      else if (type === "ask") void ask(turn, rest.command);
      else (turn ?? opening.listener).emit(message);
      ready.resolve();
    },
  });
  await agent.phase("start", ready.promise);
  void agent.closed.then((cause) => {
    turn?.outcome.resolve({ status: "failed", error: cause ?? { code: "agent_exited", message: "It was closed." } });
    for (const settle of steers.splice(0)) settle("unknown");
  });

  async function ask({ approve, signal }, command) {
    const decision = await approve({ kind: "command", title: command, command, input: { command } }, signal);
    if (!signal.aborted) agent.send(decision);
  }

  return {
    closed: agent.closed,
    close: agent.close,
    async prompt(input, context) {
      turn = { ...prepareTurn(opening.listener, context), outcome: deferred() };
      agent.send(toLine(input));
      const unlisten = onAbort(turn.signal, () => agent.send("cancel"));
      const outcome = await turn.outcome.promise;
      unlisten();
      turn = undefined;
      return outcome;
    },
    steer(input) {
      agent.send(`steer ${toLine(input).split(" ")[1]}`);
      return new Promise((resolve) => steers.push(resolve));
    },
  };
}

/** A prompt is a verb and a word, unless it is the host's own, which tells of a decision on a command. */
function toLine(input) {
  const [{ text }] = toParts(input);
  return /^(recall|work|big) \S+$/.test(text) ? text : `told ${/run (w[\w-]+)/.exec(text)[1]}`;
}
