import type { Access } from "@drover/core";

const beyondReading = [
  "write_file",
  "replace",
  "save_memory",
  "web_fetch",
  "google_web_search",
  "activate_skill",
  "read_mcp_resource",
  "mcp_*",
  "discovered_tool_*",
];

/** Gemini CLI's policy file. It is loaded as an administrator's, which outranks every rule and setting of the user's. */
export function policyFor(access: Access, toolServer: string | undefined): string {
  // Nobody answers a question or reviews a plan, and leaving plan mode would change the approval mode.
  const always = rule("deny", ["ask_user", "enter_plan_mode"]);
  // A rule with a pattern is exempt from the lists of commands that Gemini takes to be safe, or dangerous.
  const anyCommand = 'argsPattern = "command"';
  if (access === "full") {
    const unrestricted = [anyCommand, "allowRedirection = true", "allowCommandSubstitution = true"];
    return always + rule("allow", ["run_shell_command"], ...unrestricted) + rule("allow", beyondReading);
  }
  return [
    always,
    rule("ask_user", ["run_shell_command"], anyCommand),
    rule("ask_user", beyondReading),
    // It outranks the rule above, and matches the server that a tool came from, whatever the tool is called.
    toolServer === undefined ? "" : rule("allow", ["*"], `mcpName = "${toolServer}"`),
    // A subagent's requests never reach an ACP client.
    rule("deny", ["invoke_agent"]),
  ].join("");
}

function rule(decision: string, tools: readonly string[], ...more: string[]): string {
  const priority = tools.includes("mcp_*") ? 998 : 999;
  const fields = [`toolName = ${JSON.stringify(tools)}`, `decision = "${decision}"`, `priority = ${priority}`, ...more];
  return `[[rule]]\n${fields.join("\n")}\n\n`;
}
