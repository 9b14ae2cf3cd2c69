import { type ConformanceTarget, driverConformance } from "@drover/testing";
import { afterAll, expect, test } from "vitest";
import { agents } from "../support/agents.ts";
import { sameProgram } from "./conformance-program.ts";
import { compareColumn } from "./conformance-table.ts";

/** Declares every test that an agent shares with the others. */
export function conform(target: Omit<ConformanceTarget, "driver">) {
  const { factory } = agents.find(({ name }) => name === target.agent)!;
  const { cases, close } = driverConformance({ ...target, driver: factory });
  afterAll(close);

  const passed = [];
  for (const each of cases) {
    test(each.name, async () => {
      await each.run();
      passed.push(each.id);
    });
  }

  test("the capability table says what was just run (UPDATE_CAPABILITIES=1 rewrites it)", async () => {
    expect(passed, "every case has to pass first").toEqual(cases.map(({ id }) => id));
    const { committed, measured } = await compareColumn(target.agent, cases);
    expect(committed).toBe(measured);
  });

  test("the same program runs by changing only the driver", () =>
    sameProgram(target.agent, factory, target.notOffered?.allow === undefined ? "workspace-write" : "full"));
}

/** What none of the ACP agents offers. */
export const overAcp = {
  verbatim: "The driver puts an invisible character before a leading `/`, so that the agent finds no command.",
  history: "ACP has no request for a session's record, and the driver does not build one from the replay.",
};
