import { accessLevels, DroverError, prepareOpen, type Readiness } from "@drover/core";
import { checkProgram, type Findings } from "@drover/process";
import { decline } from "./approvals.ts";
import { launch, providerOf, recipe } from "./launch.ts";
import type { CodexOptions } from "./options.ts";
import { checkSandbox } from "./sandbox.ts";
import { type Server, startServer } from "./server.ts";
import { accountReport } from "./wire.ts";

const loginCommand = "codex login";

/** Whether Codex can run here. It asks a server that has no thread: `codex login status` knows of no other provider. */
export async function check(options: CodexOptions): Promise<Readiness> {
  const opening = prepareOpen("codex", { cwd: "/" });
  const { command, env } = await launch(options, opening);
  let keyName: string | null | undefined;
  const found = await checkProgram({ command, env, options, recipe, loginCommand }, async () => {
    const server = await startServer(options, opening, { emit: () => {}, onCall: ignore });
    keyName = providerOf(server.config)?.env_key;
    try {
      const [loggedIn, levels] = await server.agent.phase("check", Promise.all([askLogin(server), findLevels(server)]));
      return { loggedIn, ...levels };
    } finally {
      await server.agent.close();
    }
  });
  if (!keyName) return found;
  // A provider that takes its key from a variable has no use for Codex's own login.
  const missingKey = { level: "error", message: `Not logged in: Codex's model provider needs ${keyName}.` } as const;
  return { ...found, problems: found.problems.map((problem) => (problem.fix === loginCommand ? missingKey : problem)) };
}

const ignore: typeof decline = (call, rpc) => {
  if (call.id !== undefined) decline(call, rpc);
};

async function askLogin({ rpc, config, env }: Server): Promise<Readiness["loggedIn"]> {
  const keyName = providerOf(config)?.env_key;
  if (keyName) return env[keyName] ? "yes" : "no";
  const { account, requiresOpenaiAuth } = await rpc.request("account/read", {}, accountReport);
  if (!requiresOpenaiAuth) return "unknown";
  return account ? "yes" : "no";
}

async function findLevels(server: Server): Promise<Pick<Findings, "access" | "problems">> {
  try {
    await checkSandbox(server);
    return { access: accessLevels };
  } catch (error) {
    if (!(error instanceof DroverError) || error.code !== "unsupported") throw error;
    return { access: ["full"], problems: [{ level: "warning", message: error.message }] };
  }
}
