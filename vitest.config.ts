import { delimiter, join } from "node:path";
import { defineConfig } from "vitest/config";

const pinnedAgents = join(import.meta.dirname, "integration/node_modules/.bin");

export default defineConfig({
  test: {
    include: ["packages/*/test/**/*.test.ts", "integration/test/**/*.test.ts"],
    env: { PATH: `${pinnedAgents}${delimiter}${process.env.PATH}` },
    // Tests start real agents, which take seconds on a small, busy machine.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    maxWorkers: "100%",
  },
});
