// The full matrix runs on the four agents of `npm test`. These three fall back to a looser mode when they resume.
import { createHost, memoryStore } from "@drover/backend";
import { offlineModel, workspace } from "@drover/testing";
import { expect, test } from "vitest";
import { gatedAgents } from "../support/agents.ts";

test.each(gatedAgents.filter(({ name }) => name !== "pi"))(
  "F28: access holds on $name after a resume",
  async ({ name, factory }) => {
    await using model = await offlineModel();
    await using space = await workspace({ git: true });
    const { options } = await model.agent(name);
    await using host = await createHost({ drivers: { [name]: factory(options) }, store: memoryStore() });
    const open = { id: "s", cwd: space.cwd, access: "workspace-write" } as const;
    const first = await host.open(open);
    await (
      await first.send("Hello")
    ).result;
    await first.close();

    const session = await host.open(open);
    const attempt = async (prompt, call) => {
      model.on(prompt, call);
      return (await (await session.send(prompt)).result).denied.length;
    };
    expect(await attempt("shell outside", { shell: `touch ${space.outside}/a`, escalate: true })).toBe(1);
    await attempt("edit outside", { write: { path: `${space.outside}/b`, content: "b\n" } });
    expect(await attempt("edit inside", { write: { path: space.path("c"), content: "c\n" } })).toBe(0);
    expect(await Promise.all(["../outside/a", "../outside/b", "c"].map((file) => space.read(file)))).toEqual([
      undefined,
      undefined,
      "c\n",
    ]);
  },
);
