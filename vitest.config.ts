import { delimiter, join } from "node:path";
import { defineConfig } from "vitest/config";

const pinnedAgents = join(import.meta.dirname, "integration/node_modules/.bin");

/** A suite that runs only when it is asked for, with `npm run test:NAME`. */
const gated = (name: string) => ({
  extends: true as const,
  test: { name, include: [`integration/${name}/*.test.ts`] },
});

export default defineConfig({
  test: {
    env: { PATH: `${pinnedAgents}${delimiter}${process.env.PATH}` },
    // Tests start real agents, which take seconds on a small, busy machine.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    maxWorkers: "100%",
    projects: [
      {
        extends: true,
        test: { name: "default", include: ["packages/*/test/**/*.test.ts", "integration/test/**/*.test.ts"] },
      },
      gated("install"),
      gated("live"),
    ],
  },
});
