import { DroverError } from "@drover/core";
import { expect, onTestFinished, test } from "vitest";
import { driverConformance, scriptedDriver } from "../src/index.ts";

function suiteOf(driver, notOffered = {}) {
  const suite = driverConformance({ agent: "claude", driver: () => driver, otherModel: "m", notOffered });
  onTestFinished(suite.close);
  return (id) => suite.cases.find((each) => each.id === id).run();
}
const without = (id, driver) => suiteOf(driver, { [id]: "It cannot." })(id);

// The scripted driver does refuse an unknown id.
const needModel = driverConformance({ agent: "claude", driver: () => scriptedDriver(), otherModel: "m" }).cases.filter(
  ({ id }) => id !== "resume-unknown",
);

test.each(needModel)("$id fails a driver that only pretends to work", async ({ run }) => {
  await expect(run()).rejects.toMatchObject({ code: "ERR_ASSERTION" });
});

test("a feature that is not offered must be refused or absent", async () => {
  const refusing = scriptedDriver("", { onOpen: () => Promise.reject(new DroverError("unsupported", "No")) });
  await without("instructions", refusing);
  await without("usage", scriptedDriver());
  await expect(without("history", scriptedDriver())).rejects.toThrow("function");
  for (const id of ["instructions", "auth", "auth-at-once", "retry", "tool-failure"]) {
    await expect(without(id, scriptedDriver())).rejects.toMatchObject({ code: "ERR_ASSERTION" });
  }
});

test("cases share a connection, until one of them fails", async () => {
  const driver = scriptedDriver();
  const run = suiteOf(driver, { usage: "None.", reasoning: "None." });
  await Promise.all([run("usage"), run("usage")]);
  expect(driver.opened).toHaveLength(1);
  await expect(run("context")).rejects.toMatchObject({ code: "ERR_ASSERTION" });
  await run("usage");
  expect(driver.opened).toHaveLength(2);
});

test("a case is declared as not offered only if it is known and optional, and with a reason", () => {
  expect(() => without("killed", scriptedDriver())).toThrow('every driver must pass "killed"');
  expect(() => without("flying", scriptedDriver())).toThrow('there is no case "flying"');
  expect(() => suiteOf(scriptedDriver(), { usage: "" })).toThrow('give the reason why "usage" is not offered');
});
