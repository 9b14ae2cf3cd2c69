import { storeConformance } from "@drover/testing";
import { test } from "vitest";
import { memoryStore } from "../src/index.ts";

for (const { name, run } of storeConformance({ create: () => memoryStore() }).cases) test(name, run);
