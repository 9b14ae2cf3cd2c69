import type { DriverOptions, Environment } from "@drover/core";
import { buildEnvironment } from "@drover/process";

// Not all of CLAUDE_*: a host that itself runs under Claude Code has variables that tie a child to that session.
const claudeVariables = [
  /^ANTHROPIC_/,
  /^CLAUDE_CODE_(USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_AWS)|SKIP_\w+_AUTH|CLIENT_(CERT|KEY|KEY_PASSPHRASE))$/,
  /^CLAUDE_CODE_(OAUTH_TOKEN|API_KEY_HELPER_TTL_MS|CERT_STORE|MAX_RETRIES|MAX_OUTPUT_TOKENS|SUBAGENT_MODEL|TMPDIR)$/,
  /^CLAUDE_CODE_(DISABLE_\w+|ENABLE_(TODO_TOOLS|TASKS))$/,
  /^DISABLE_(AUTOUPDATER|TELEMETRY|ERROR_REPORTING|PROMPT_CACHING\w*)$/,
  /^(BASH_(DEFAULT|MAX)_TIMEOUT_MS|BASH_MAX_OUTPUT_LENGTH|MCP_(TOOL_)?TIMEOUT|MAX_(THINKING|MCP_OUTPUT)_TOKENS)$/,
  "API_TIMEOUT_MS",
  "CLAUDE_CONFIG_DIR",
];

const claudeCredentials = [
  "ANTHROPIC_API_KEY",
  "ANTHROPIC_AUTH_TOKEN",
  "ANTHROPIC_AWS_API_KEY",
  "ANTHROPIC_CUSTOM_HEADERS",
  "ANTHROPIC_FOUNDRY_API_KEY",
  "ANTHROPIC_FOUNDRY_AUTH_TOKEN",
  "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE",
  "CLAUDE_CODE_OAUTH_TOKEN",
];

// A cloud's variables open more than the model, so they are passed only when Claude Code is set to use that cloud.
const clouds = [
  {
    switches: ["CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_MANTLE", "CLAUDE_CODE_USE_ANTHROPIC_AWS"],
    variables: /^AWS_/,
    credentials: ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK"],
  },
  {
    switches: ["CLAUDE_CODE_USE_VERTEX"],
    variables: /^(CLOUD_ML_REGION|VERTEX_REGION_\w+|GCLOUD_PROJECT|GOOGLE_(CLOUD_PROJECT|APPLICATION_CREDENTIALS))$/,
    credentials: ["GOOGLE_APPLICATION_CREDENTIALS"],
  },
  {
    switches: ["CLAUDE_CODE_USE_FOUNDRY"],
    variables: /^AZURE_(TENANT_ID|CLIENT_\w+|FEDERATED_TOKEN_FILE|AUTHORITY_HOST)$/,
    credentials: ["AZURE_CLIENT_SECRET", "AZURE_CLIENT_CERTIFICATE_PASSWORD"],
  },
];

/** Claude Code's environment. `own` goes over the host's variables and under the option `env`. */
export function environmentFor(options: DriverOptions, own: Environment = {}): Record<string, string> {
  const cloudVariables = cloudsIn(buildEnvironment(options, claudeVariables, own)).map((cloud) => cloud.variables);
  return buildEnvironment(options, [...claudeVariables, ...cloudVariables], own);
}

/** The variables with which Claude Code logs in. Its commands must not see them. */
export function credentialNames(env: Environment): string[] {
  return [...claudeCredentials, ...cloudsIn(env).flatMap((cloud) => cloud.credentials)];
}

function cloudsIn(env: Environment): typeof clouds {
  return clouds.filter(({ switches }) => switches.some((name) => /^(1|true|yes|on)$/i.test(env[name] ?? "")));
}
