import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["packages/*/test/**/*.test.ts", "integration/test/**/*.test.ts"],
    // Tests start real agents, which take seconds on a small, busy machine.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    maxWorkers: "100%",
  },
});
