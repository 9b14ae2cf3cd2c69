import { delimiter, join } from "node:path";
import { defineConfig } from "vitest/config";

/** `PATH`, after the programs that are installed in these folders. */
const pathWith = (...folders: string[]) =>
  [...folders.map((folder) => join(import.meta.dirname, folder, "node_modules/.bin")), process.env.PATH].join(
    delimiter,
  );

/** A suite that runs only when it is asked for, with `npm run test:NAME`. */
const gated = (name: string, env = {}) => ({
  extends: true as const,
  test: { name, env, include: [`integration/${name}/*.test.ts`] },
});

export default defineConfig({
  test: {
    env: { PATH: pathWith("integration") },
    // Tests start real agents, which take seconds on a small, busy machine.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 30_000 } },
    maxWorkers: "100%",
    projects: [
      {
        extends: true,
        test: { name: "default", include: ["packages/*/test/**/*.test.ts", "integration/test/**/*.test.ts"] },
      },
      gated("agentproc"),
      gated("agents", { PATH: pathWith("integration", "integration/agents") }),
      gated("browser"),
      gated("fleet"),
      gated("install"),
      gated("live"),
    ],
  },
});
