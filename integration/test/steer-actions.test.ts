// A grant that outlives its host is matched against the action that a resumed agent asks for.
import { offlineModel, workspace } from "@drover/testing";
import { expect, test } from "vitest";
import { defaultAgents } from "../support/agents.ts";

test.each(defaultAgents.filter(({ name }) => name === "claude" || name === "codex"))(
  "$name describes an action alike after a resume, and another action differently",
  async ({ name, factory }) => {
    await using model = await offlineModel();
    await using space = await workspace();
    const driver = factory((await model.agent(name)).options);
    const shell = (file) => ({ shell: `touch ${space.path(file)}`, escalate: true });
    const write = (content) => ({ write: { path: space.path("note"), content } });
    let resume;
    let turns = 0;

    async function actionsFor(...calls) {
      const actions = [];
      const listener = {
        emit: (event) => (resume = event.agentSessionId ?? resume),
        async approve({ kind, command, paths, input }) {
          actions.push({ kind, command, paths, input });
          return "deny";
        },
      };
      const connection = await driver.open({ cwd: space.cwd, access: "read-only", resume, listener });
      try {
        for (const call of calls) {
          model.on(`Try ${++turns}`, call);
          await connection.prompt(`Try ${turns}`);
        }
      } finally {
        await connection.close();
      }
      expect(actions).toHaveLength(calls.length);
      return actions;
    }

    const before = await actionsFor(shell("a"), write("a\n"));
    const after = await actionsFor(shell("a"), write("a\n"), shell("b"), write("b\n"));
    expect(after.slice(0, 2)).toEqual(before);
    expect(after[2]).not.toEqual(before[0]);
    expect(after[3]).not.toEqual(before[1]);
  },
);
