import { codex } from "@drover/driver-codex";
import { driverConformance } from "@drover/testing";
import { afterAll, test } from "vitest";

const { cases, close } = driverConformance({
  agent: "codex",
  otherModel: "gpt-5.4",
  driver: (options) => codex({ ...options, share: true }),
});
afterAll(close);

test.each(cases)("$name", (each) => each.run());
