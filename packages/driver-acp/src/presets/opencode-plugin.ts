/** What the plugin is to do in one process. */
export interface PluginPlan {
  /** The name of the agent that it defines. */
  readonly agent: string;
  readonly asks: boolean;
  readonly trustProject: boolean;
  /** Files for the system prompt. */
  readonly instructions: readonly string[];
  /** The MCP server whose tools run unasked, and how many milliseconds a call may take. */
  readonly toolServer?: { readonly name: string; readonly timeout: number };
  /** The variables to keep from commands. */
  readonly hidden: readonly string[];
}

/**
 * A plugin for OpenCode to load. Configuration would not do: OpenCode merges it key by key and obeys the last rule that
 * matches, so a rule of the user's can outrank ours. A plugin sees the merged result.
 *
 * It is text, because a function's source would be at the mercy of the host's bundler.
 */
export function pluginSource(plan: PluginPlan): string {
  return `const plan = ${JSON.stringify(plan)};\n${body}`;
}

const body = String.raw`
const reading = ["read", "glob", "grep", "list", "external_directory"];
const harmless = [...reading, "todowrite", "skill"];
const each = (names, action) => Object.fromEntries(names.map((name) => [name, action]));

// Turns one action into another, in a set of rules of any depth.
const swap = (rules, from, to) =>
  typeof rules === "string"
    ? rules === from ? to : rules
    : Object.fromEntries(Object.entries(rules).map(([key, rule]) => [key, swap(rule, from, to)]));

// Keeps the user's denials. Below full, what they allow asks. At full, the host would grant whatever asks.
function adapt(rules = {}) {
  if (!plan.asks) return swap(rules, "ask", "allow");
  const kept = Object.entries(rules).filter(([tool, rule]) => tool !== "*" || rule !== "allow");
  return Object.fromEntries(kept.map(([tool, rule]) => [tool, harmless.includes(tool) ? rule : swap(rule, "allow", "ask")]));
}

// The last rule that matches counts, and a key keeps the place where it was first set.
function append(rules, last) {
  return { ...Object.fromEntries(Object.entries(rules).filter(([tool]) => !(tool in last))), ...last };
}

function config(settings) {
  const base = plan.asks ? { "*": "ask", ...each(harmless, "allow") } : { "*": "allow" };
  settings.permission = { ...base, ...adapt(settings.permission) };
  const agents = (settings.agent ??= {});
  for (const agent of Object.values(agents)) agent.permission = adapt(agent.permission);
  const { name, disable, hidden, ...usual } = agents[settings.default_agent ?? "build"] ?? {};
  const last = each(["question", "plan_enter", "plan_exit"], "deny");
  if (plan.toolServer) {
    const { name: server, timeout } = plan.toolServer;
    last[server + "_*"] = "allow";
    // The session adds the real server under this name, and ACP has no field for its timeout.
    settings.mcp = { ...settings.mcp, [server]: { type: "remote", url: "", enabled: false, timeout } };
  }
  // A subagent's requests never reach an ACP client, so below full there is only one, which cannot need to ask.
  if (plan.asks) last.task = { "*": "deny", explore: "allow" };
  const reads = Object.fromEntries(reading.map((tool) => [tool, swap(settings.permission[tool] ?? "allow", "ask", "deny")]));
  if (plan.asks) agents.explore = { ...agents.explore, name: "explore", permission: { "*": "deny", ...reads } };
  settings.instructions = [...(settings.instructions ?? []), ...plan.instructions];
  settings.share = "disabled";
  // Both run programs and configuration that they find in the repository.
  if (!plan.trustProject) settings.formatter = settings.lsp = false;
  // Last, because its presence is the proof that all of the above was done.
  agents[plan.agent] = { ...usual, mode: "primary", permission: append(usual.permission ?? {}, last) };
  settings.default_agent = plan.agent;
}

// OpenCode asks only about the programs that it finds in a command line, and runs "> file" or "cd . > file" unasked.
const plainCall = /^[\w./-]+( [^\n$\x60(){}<\\]*)?$/;
const notAProgram = /^(cd|chdir|pushd|popd|\w+-location|export|declare|typeset|local|readonly|unset\w*|if|for|while|until|case|select|function|time|coproc)\b/i;

// Tells the driver what OpenCode leaves out of ACP. One write is one whole line, so it cannot split another.
function tell(sessionId, report) {
  const params = { sessionId, update: { sessionUpdate: "_drover", report } };
  process.stdout.write(JSON.stringify({ jsonrpc: "2.0", method: "session/update", params }) + "\n");
}

// Text takes a longer way to the driver than these reports, so some can arrive after the news of its retry.
// The start of the next attempt is therefore reported too.
const retrying = new Set();

function event({ event: { type, properties } }) {
  const { part, status, sessionID } = properties ?? {};
  if (type === "message.part.updated" && part.type === "step-finish") tell(part.sessionID, part);
  if (type !== "session.status") return;
  if (retrying.delete(sessionID) || status.type === "retry") tell(sessionID, status);
  if (status.type === "retry") retrying.add(sessionID);
}

export const Drover = async () => ({
  config,
  event,
  "shell.env": (_call, { env }) => {
    for (const name of plan.hidden) env[name] = undefined;
  },
  "tool.execute.before": ({ tool }, { args }) => {
    if (!plan.asks || tool !== "bash") return;
    if (!plainCall.test(args.command) || notAProgram.test(args.command)) args.command = "true; " + args.command;
  },
});
`;
