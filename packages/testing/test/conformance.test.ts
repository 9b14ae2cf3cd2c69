import { DroverError } from "@drover/core";
import { expect, test } from "vitest";
import { driverConformance, scriptedDriver } from "../src/index.ts";

const target = (driver, notOffered = []) =>
  ({ agent: "claude", driver: () => driver, otherModel: "m", notOffered }) as const;
const caseOf = (id, driver) => driverConformance(target(driver, [id])).find((each) => each.id === id);

// The scripted driver does refuse an unknown id.
const needModel = driverConformance(target(scriptedDriver())).filter(({ id }) => id !== "resume-unknown");

test.each(needModel)("$id fails a driver that only pretends to work", async ({ run }) => {
  await expect(run()).rejects.toMatchObject({ code: "ERR_ASSERTION" });
});

test("a feature that is not offered must be refused or absent", async () => {
  const refusing = scriptedDriver("", { onOpen: () => Promise.reject(new DroverError("unsupported", "No")) });
  await caseOf("instructions", refusing).run();
  await caseOf("usage", scriptedDriver()).run();
  await expect(caseOf("history", scriptedDriver()).run()).rejects.toThrow("function");
  await expect(caseOf("instructions", scriptedDriver()).run()).rejects.toMatchObject({ code: "ERR_ASSERTION" });
});

test("a required or unknown case cannot be declared as not offered", () => {
  expect(() => caseOf("killed", scriptedDriver())).toThrow('every driver must pass "killed"');
  expect(() => caseOf("flying", scriptedDriver())).toThrow('there is no case "flying"');
});
