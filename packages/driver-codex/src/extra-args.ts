import { featuresBelowFull } from "./access.ts";

const ownKeys = [
  "approval_policy",
  "approvals_reviewer",
  "bypass_hook_trust",
  "default_permissions",
  "developer_instructions",
  "mcp_servers",
  "model",
  "model_reasoning_effort",
  "permissions",
  "profile",
  "profiles",
  "project_root_markers",
  "projects",
  "sandbox_mode",
  "sandbox_workspace_write",
  "shell_environment_policy",
  "tools.web_search",
  "web_search",
  ...[
    ...featuresBelowFull,
    "hooks",
    "skill_mcp_dependency_install",
    "unbounded_connection_retries",
    // Other names that Codex accepts for the same switches.
    "codex_hooks",
    "connectors",
    "web_search",
    "web_search_cached",
    "web_search_request",
  ].map((feature) => `features.${feature}`),
];

/** Flags that take the protocol off stdio, or print something and exit, or sign the user out. */
const ownFlags = /^(-h|--|--help|--listen|--stdio|--print-startup-config|--startup-oauth|--startup-sign-out|--ws-.*)$/;
const subcommands = /^(daemon|proxy|help|generate-.*)$/;

/** The first flag or configuration key in `args` that the driver owns. A value is never returned: it may be secret. */
export function findConflict(args: readonly string[]): string | undefined {
  for (let index = 0; index < args.length; index++) {
    const [flag, attached] = splitFlag(args[index]!);
    if (ownFlags.test(flag) || subcommands.test(flag)) return flag;
    const isFeature = flag === "--enable" || flag === "--disable";
    if (!isFeature && flag !== "-c" && flag !== "--config") continue;
    const value = attached ?? args[++index] ?? "";
    const key = (isFeature ? `features.${value}` : value).split("=")[0]!.replaceAll(/[\s"']/g, "");
    if (ownKeys.some((own) => `${key}.`.startsWith(`${own}.`) || own.startsWith(`${key}.`))) return key;
  }
  return undefined;
}

/** Takes apart `--flag=value`, `-fvalue` and `-f=value`. */
function splitFlag(arg: string): [flag: string, value?: string] {
  const match = /^(--[^=]+)=(.*)$/s.exec(arg) ?? /^(-[^-])=?(.+)$/s.exec(arg);
  return match ? [match[1]!, match[2]] : [arg];
}
