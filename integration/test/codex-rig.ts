import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { codex } from "@drover/driver-codex";
import { offlineModel, workspace } from "@drover/testing";
import { onTestFinished } from "vitest";

/** A model, a home and a git workspace for the real Codex, all removed when the test ends. */
export async function codexRig(files = {}) {
  const model = await offlineModel();
  const space = await workspace({ files, git: true });
  const agent = await model.agent("codex");
  const connections = [];
  const events = [];
  onTestFinished(async () => {
    await Promise.all(connections.map((connection) => connection.close()));
    await Promise.all([model.close(), space.close()]);
  });

  const configFile = join(agent.home, ".codex/config.toml");
  const config = () => readFile(configFile, "utf8");
  let prompts = 0;

  async function open(settings = {}, options = {}) {
    const listener = { emit: (event) => events.push(event), ...settings.listener };
    const connection = await codex({ ...agent.options, ...options }).open({ cwd: space.cwd, ...settings, listener });
    connections.push(connection);
    /** Runs one turn in which the model takes `steps`, and every request gets `decision`. */
    async function play(steps, decision = "deny") {
      const prompt = `task ${++prompts}.`;
      const asked = [];
      model.on(prompt, ...steps);
      const outcome = await connection.prompt(prompt, { approve: async (action) => (asked.push(action), decision) });
      return { outcome, asked, request: model.requests.at(-1) };
    }
    return { connection, play, id: events.findLast(({ type }) => type === "session.bound").agentSessionId };
  }

  return {
    model,
    space,
    agent,
    events,
    open,
    config,
    configure: async (change) => writeFile(configFile, change(await config())),
  };
}
