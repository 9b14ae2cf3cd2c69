import { codex } from "@drover/driver-codex";
import { driverConformance } from "@drover/testing";
import { test } from "vitest";

for (const { name, run } of driverConformance({ agent: "codex", driver: codex, otherModel: "gpt-5.4" }))
  test(name, run);
