/** Flags that callers may not pass, by the reason. Each pattern is tried on the flag's name without its dashes. */
const reserved: readonly (readonly [pattern: RegExp, reason: string])[] = [
  [/^(r|c|continue|from-pr|teleport)$|resume|session|^rewind/, "chooses the conversation: use the option `resume`"],
  [/^model$/, "repeats the option `model`"],
  [/^effort$/, "repeats the option `effort`"],
  [/system-prompt(-file|-snapshot)?$/, "would replace the option `instructions`"],
  [/mcp-config$/, "repeats the option `mcpServers`"],
  [/^json-schema$/, "repeats the option `output` of a turn"],
  [/^add-dir/, "repeats the option `extraDirs`"],
  [
    /permission|dangerously|sandbox|setting|auto-mode|^allowed-?tools$|^plugin|^agents?$|channels$|^(chrome|ide|file)$/,
    "could widen access: use the options `access` and `trustProject`",
  ],
  [
    /^(w|worktree|tmux|bg|background|cloud|desktop|environment|rc|sdk-url|project-config-root)$|^remote/,
    "would move the work out of the driver's sight",
  ],
  [
    /^(p|print|h|help|v|version|verbose|init-only|(in|out)put-format|include-partial-messages|forward-subagent-text)$/,
    "belongs to the protocol that the driver speaks",
  ],
  [
    /^(await-|initialize-|replay-user-messages$|args-from-env$|safe-mode$)/,
    "would undo how the driver starts Claude Code",
  ],
];

/** Why these extra arguments are refused, or nothing if they may pass. */
export function faultInArgs(args: readonly string[]): string | undefined {
  if (args.includes("--")) return "a bare -- would turn what follows into a prompt";
  if (args[0]?.startsWith("-") === false) return `${JSON.stringify(args[0])} would be taken as a prompt or a command`;
  for (const flag of args.flatMap(flagsIn)) {
    const name = flag.replace(/^--?/, "").toLowerCase();
    const reason = reserved.find(([pattern]) => pattern.test(name))?.[1];
    if (reason !== undefined) return `${flag} ${reason}`;
  }
  return undefined;
}

/** The flags in one argument, without their values, which may be secret. */
function flagsIn(arg: string): string[] {
  if (arg.startsWith("--")) return arg.split("=", 1);
  // In a cluster, whatever follows -d or -n is that flag's value.
  const cluster = /^-([^dn]*)/.exec(arg)?.[1] ?? "";
  return Array.from(cluster, (letter) => `-${letter}`);
}
