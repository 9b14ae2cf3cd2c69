import type { Environment, InstallRecipe } from "@drover/core";
import { buildEnvironment } from "@drover/process";
import { projectTrust, type Scope } from "./access.ts";
import { findNativeBinary } from "./native-binary.ts";
import type { CodexOptions } from "./options.ts";
import type { Provider, UserConfig } from "./wire.ts";

const credentials = ["OPENAI_API_KEY", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN"];
const settings = [
  "CODEX_HOME",
  "CODEX_SQLITE_HOME",
  "CODEX_CA_CERTIFICATE",
  "CODEX_OSS_BASE_URL",
  "CODEX_OSS_PORT",
  "OPENAI_BASE_URL",
  "OPENAI_ORGANIZATION",
  "OPENAI_PROJECT",
];
const awsCredentials = ["AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];
const awsSettings = ["AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION"];

/** How Codex is installed. */
export const recipe: InstallRecipe = { command: "npm", args: ["install", "-g", "@openai/codex"] };

/** How to start the server. */
export interface Launch {
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Record<string, string>;
}

/** The command for a session's server. With `config`, the variables of the user's model provider are passed too. */
export async function launch(options: CodexOptions, scope: Scope, config?: UserConfig): Promise<Launch> {
  const executable = options.executable ?? "codex";
  // A launcher may run the command where this machine's paths mean nothing.
  const native = options.launcher ? undefined : await findNativeBinary(executable, environmentOf(options, config).PATH);
  // The server reads the configuration of its working directory before any thread exists, so trust is settled here too.
  const projects = Object.entries(projectTrust(scope)).map(
    ([folder, { trust_level }]) => `${JSON.stringify(folder)}={trust_level="${trust_level}"}`,
  );
  // Codex would keep a thread loaded, and so locked and deaf to new settings, long after its session has closed.
  const unloading = options.share ? ["-c", "thread_unload_delay_secs=0"] : [];
  return {
    command: native?.command ?? executable,
    args: ["app-server", "-c", `projects={${projects.join(",")}}`, ...(options.args ?? []), ...unloading],
    env: environmentOf(options, config, native?.env),
  };
}

/** The environment that a server would get now. */
export function environmentOf(options: CodexOptions, config?: UserConfig, own?: Environment): Record<string, string> {
  const names = [...credentialVariables(config), ...settings, ...(usesBedrock(config) ? awsSettings : [])];
  return buildEnvironment(options, names, own);
}

/** The variables from which Codex takes credentials, under the user's choice of model provider. */
export function credentialVariables(config?: UserConfig): string[] {
  const provider = providerOf(config);
  return [
    ...credentials,
    ...(provider?.env_key ? [provider.env_key] : []),
    ...Object.values(provider?.env_http_headers ?? {}),
    ...(usesBedrock(config) ? awsCredentials : []),
  ];
}

/** The model provider that the user has chosen, if they also defined it. */
export function providerOf(config?: UserConfig): Provider | undefined {
  return config?.model_providers?.[config.model_provider ?? "openai"];
}

/** Whether the provider is Amazon Bedrock, which is built in although the user can give it settings. */
export function usesBedrock(config?: UserConfig): boolean {
  return config?.model_provider?.startsWith("amazon-bedrock") ?? false;
}
