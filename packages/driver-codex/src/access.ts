import type { AgentSettings } from "@drover/core";
import type { ThreadReport } from "./wire.ts";
import { lineage } from "@drover/process";

/** The settings that decide access. Their paths must have links resolved. */
export type Scope = Pick<AgentSettings, "access" | "cwd" | "extraDirs" | "trustProject">;

/** Features that act outside the sandbox without asking, or grant more than one action. They are off below `full`. */
export const featuresBelowFull = ["apps", "browser_use", "computer_use", "plugins", "request_permissions_tool"];

// Under `on-request`, a command that the sandbox blocks just fails. Under this policy Codex asks to run it again outside.
const approvalPolicy = {
  granular: {
    sandbox_approval: true,
    rules: true,
    skill_approval: true,
    mcp_elicitations: true,
    request_permissions: false,
  },
};

const profile = "drover";

/**
 * The thread parameters that enforce `access`, whatever the user's configuration says.
 *
 * @param ruleFolders - Where the user keeps command rules. Codex runs a command that such a rule allows outside the
 *   sandbox, unless the sandbox hides some path. So the folders themselves are hidden.
 */
export function accessParams(scope: Scope, ruleFolders: readonly string[]) {
  const common = { approvalPolicy, approvalsReviewer: "user", runtimeWorkspaceRoots: rootsOf(scope) };
  const config: Record<string, unknown> = {
    projects: projectTrust(scope),
    bypass_hook_trust: scope.trustProject,
    // It would add MCP servers to the user's config.toml.
    "features.skill_mcp_dependency_install": false,
  };
  if (scope.access === "full") return { ...common, sandbox: "danger-full-access", config };

  const filesystem = Object.fromEntries([
    [":root", "read"],
    // Named one by one, a folder such as `app/[id]` would be taken for a pattern.
    ...(scope.access === "workspace-write" ? [[":workspace_roots", { ".": "write" }]] : []),
    ...ruleFolders.map((folder) => [folder, "deny"]),
  ]);
  config[`permissions.${profile}`] = { filesystem, network: { enabled: false } };
  config.web_search = "disabled";
  for (const feature of featuresBelowFull) config[`features.${feature}`] = false;
  // A hook of the user's can answer approval requests before they reach the host.
  if (!scope.trustProject) config["features.hooks"] = false;
  return { ...common, permissions: profile, config };
}

/**
 * Decides trust for every folder that Codex could take for the project's root. Left undecided, Codex would trust the
 * project and save that in the user's config.toml.
 */
export function projectTrust({ cwd, trustProject }: Scope): Record<string, { trust_level: string }> {
  const trust = { trust_level: trustProject ? "trusted" : "untrusted" };
  return Object.fromEntries(lineage(cwd).map((folder) => [folder, trust]));
}

/** Says how the policy that Codex reports is looser than `access`, if it is. */
export function findExcess(scope: Scope, { sandbox, approvalsReviewer }: ThreadReport): string | undefined {
  if (scope.access === "full") return undefined;
  if (approvalsReviewer !== "user") return `sends approval requests to ${approvalsReviewer}`;
  if (sandbox.type !== "readOnly" && (sandbox.type !== "workspaceWrite" || scope.access === "read-only")) {
    return `uses the sandbox ${sandbox.type}`;
  }
  if (sandbox.networkAccess !== false) return "allows network access";
  if (sandbox.type === "readOnly") return undefined;
  const roots = rootsOf(scope);
  const stranger = sandbox.writableRoots?.find((root) => !roots.includes(root));
  if (stranger !== undefined) return `allows writing to ${stranger}`;
  // Codex reports a root of /tmp through this switch instead of the list.
  const tmpIsClosed = sandbox.excludeSlashTmp === true || roots.includes("/tmp");
  return tmpIsClosed && sandbox.excludeTmpdirEnvVar === true ? undefined : "allows writing to the temporary folder";
}

function rootsOf({ cwd, extraDirs }: Scope): string[] {
  return [cwd, ...extraDirs];
}
