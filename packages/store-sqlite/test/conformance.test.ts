import { storeConformance } from "@drover/testing";
import { test } from "vitest";
import { module, newPath } from "./setup.ts";

const { cases } = storeConformance({ createShared: () => ({ module, factory: "sqliteStore", args: [newPath()] }) });
for (const { name, run } of cases) test(name, run);
