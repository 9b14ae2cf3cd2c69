import { join } from "node:path";
import type { Fields, Preset, Setup, SetupContext, Sign } from "../preset.ts";
import { dig, textOf } from "../wire.ts";
import { everyLevelOn, npmInstall, onlyFlags, refuse, unsetScript } from "./common.ts";
import { filesIn } from "./folders.ts";
import { policyFor } from "./gemini-policy.ts";
import { trustFor, userVariables } from "./gemini-trust.ts";

const credentials = ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_ACCESS_TOKEN", "GEMINI_CLI_CUSTOM_HEADERS"];
const systemPolicies =
  process.platform === "darwin" ? "/Library/Application Support/GeminiCli/policies" : "/etc/gemini-cli/policies";

/** Gemini CLI. */
export const geminiPreset: Preset = {
  id: "gemini",
  name: "Gemini CLI",
  command: "gemini",
  args: ["--acp"],
  install: npmInstall("@google/gemini-cli"),
  variables: [
    ...credentials,
    /^GEMINI_(MODEL|API_KEY_AUTH_MECHANISM|CLI_HOME|CLI_USE_COMPUTE_ADC|CLI_SYSTEM_(SETTINGS|DEFAULTS)_PATH)$/,
    /^GOOGLE_(APPLICATION_CREDENTIALS|CLOUD_(PROJECT(_ID)?|LOCATION)|GENAI_\w+|(GEMINI|VERTEX)_BASE_URL)$/,
  ],
  login: "gemini",
  needsLoginToOpen: true,
  verified: everyLevelOn("0.72.0"),
  faultInArgs: onlyFlags("--debug", "--extensions", "--allowed-mcp-server-names"),
  instructionFiles: ["GEMINI.md"],
  setup,
  forks: false,
  meters: ["tokens"],
  signIn,
  grantsHostTools: true,
  action: (call, action) => (dig(call, "_meta", "gemini-cli", "mcp") ? { ...action, kind: "tool" } : action),
  commandOf: ({ kind, title }) => (kind === "execute" && typeof title === "string" ? title : undefined),
};

/** It announces a retry as a thought. The model's own thoughts always start with a heading in bold. */
function signIn(update: Fields): Sign | undefined {
  if (update.sessionUpdate !== "agent_thought_chunk") return undefined;
  if (dig(update, "_meta", "retry") === true) return { type: "restart" };
  const said = /^\[Retry (\d+)\/(\d+)\] (.*)\. Retrying in (\d+)s\.\.\.$/s.exec(textOf(update.content) ?? "");
  if (!said) return undefined;
  const [, attempt, most, cause = "", seconds] = said;
  return { type: "retry", cause, attempt: Number(attempt), maxAttempts: Number(most), delayMs: Number(seconds) * 1000 };
}

async function setup(context: SetupContext): Promise<Setup> {
  const { access, extraDirs, folder } = context;
  if (access !== "full" && (await filesIn(systemPolicies, /\.toml$/)).length > 0) {
    refuse(`Gemini CLI cannot be made to ask here: it ignores Drover's policy while ${systemPolicies} has its own.`);
  }
  const split = [folder, ...extraDirs].find((path) => path.includes(","));
  if (split !== undefined) refuse(`Gemini CLI cannot be given the folder ${split}: it splits paths at commas.`);

  const trusted = await trustFor(context);
  return {
    args: [
      "--approval-mode=default",
      `--admin-policy=${join(folder, "policy.toml")}`,
      ...extraDirs.map((dir) => `--include-directories=${dir}`),
    ],
    files: { "policy.toml": policyFor(access, context.toolServer?.name), "prelude.sh": unsetScript(credentials) },
    env: {
      ...(!trusted && (await userVariables(context.env))),
      // Otherwise it starts a second copy of itself, only to raise the heap limit.
      GEMINI_CLI_NO_RELAUNCH: "true",
      // Its own switch for this is a setting, and it takes settings only from the user's files and from root's.
      BASH_ENV: join(folder, "prelude.sh"),
    },
    enforcedEnv: {
      GEMINI_CLI_TRUST_WORKSPACE: String(trusted),
      // With either of these it loads a repository's agents and skills, whatever the trust.
      GEMINI_CLI_INTEGRATION_TEST: undefined,
      VITEST: undefined,
    },
    mode: "default",
    delivers: ["extraDirs"],
  };
}
