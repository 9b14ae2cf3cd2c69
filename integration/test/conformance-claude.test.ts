import { claude } from "@drover/driver-claude";
import { driverConformance } from "@drover/testing";
import { test } from "vitest";

for (const { name, run } of driverConformance({ agent: "claude", driver: claude, otherModel: "claude-sonnet-4-6" }))
  test(name, run);
