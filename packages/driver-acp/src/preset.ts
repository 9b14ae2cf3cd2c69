import type { Access, Action, AgentSettings, Environment, InstallRecipe, Usage } from "@drover/core";

/** A JSON object from an agent. Nothing in it has been checked. */
export type Fields = Readonly<Record<string, unknown>>;

/** What Drover knows about one ACP agent. `fromPreset` makes a driver factory of it. */
export interface Preset extends Quirks {
  /** The driver's id, such as `gemini`. */
  readonly id: string;
  /** Names the agent in messages, such as `Gemini CLI`. */
  readonly name: string;
  readonly command: string;
  /** The arguments that make it speak ACP. Those of `setup` follow, and then the caller's. */
  readonly args: readonly string[];
  /** The arguments that make it print its version. Default: `--version`. */
  readonly versionArgs?: readonly string[];
  readonly install: InstallRecipe;
  /** Its login and configuration variables, which are copied from the host's environment. */
  readonly variables: readonly (string | RegExp)[];
  /** The shell command that logs a user in. */
  readonly login?: string;
  /** The method for `authenticate`, which is then called before the session opens, if the agent offers it. */
  readonly authMethod?: string | ((env: Environment) => string | undefined);
  /**
   * The versions that were run, and the levels that held on them. Any other level is refused. Without this, the agent
   * is unverified: it is refused below `full` unless the caller passes `asksFirst: true`.
   */
  readonly verified?: { readonly versions: readonly string[]; readonly access: readonly Access[] };
  /** Says why the caller's extra arguments cannot be passed on, if they cannot. */
  readonly faultInArgs?: (args: readonly string[]) => string | undefined;
  /**
   * The repository's instruction files, for an agent that does not read them from an untrusted project. Unless
   * `trustProject` is set, the first of these names in each folder, from the git root down, joins the instructions.
   */
  readonly instructionFiles?: readonly string[];
  /**
   * How the agent is made to ask. It is applied to every new process, also on resume and fork. A function may throw a
   * `DroverError` to refuse the settings: nothing has started yet.
   */
  readonly setup?: Partial<Record<Access, Setup>> | ((context: SetupContext) => Setup | Promise<Setup>);
}

/** What `Preset.setup` can go by. */
export interface SetupContext extends AgentSettings {
  /** The repository's instruction files and the session's instructions, joined. */
  readonly instructions?: string;
  /** Which of `mcpServers` holds the host's tools. */
  readonly toolServer?: ToolServer;
  /** Whether a rate limit or an overload should fail the turn within seconds. */
  readonly failFast?: boolean;
  /** The agent's environment, before `Setup.env`. */
  readonly env: Environment;
  /** An empty, private folder, in which `Setup.files` will be. It lasts as long as the agent's process. */
  readonly folder: string;
  /** Runs the agent's program in the workspace, with `env` over its environment, and gives its stdout. */
  readonly run: (args: readonly string[], env?: Environment) => Promise<string>;
}

/** The MCP server that holds the host's tools. */
export interface ToolServer {
  /** Letters and digits, new for each process. */
  readonly name: string;
  readonly tools: readonly string[];
}

/** What one process of an agent is started and opened with. */
export interface Setup {
  /** An undefined value removes a variable. The caller's `env` goes over these. */
  readonly env?: Environment;
  /** Variables that access depends on. They go over the caller's `env`. */
  readonly enforcedEnv?: Environment;
  readonly args?: readonly string[];
  /** Where the process starts, if not in the workspace. The session is opened in the workspace all the same. */
  readonly cwd?: string;
  /** Owner-only files, by their path inside `SetupContext.folder`. */
  readonly files?: Readonly<Record<string, string>>;
  /** The session mode to select. Opening fails if the agent does not offer it, or reports another afterwards. */
  readonly mode?: string;
  /** Values of config options, by id. They are selected and verified like `mode`. */
  readonly config?: Readonly<Record<string, string>>;
  /** The `_meta` of the request that creates, resumes, loads or forks the session. */
  readonly sessionMeta?: Fields;
  /**
   * The settings that this setup has delivered. The rest go through the protocol. Instructions for an agent without
   * the `systemPrompt` capability are put before the first prompt of each process.
   */
  readonly delivers?: readonly ("instructions" | "model" | "effort" | "extraDirs" | "mcpServers")[];
}

/** Where an agent departs from the protocol, or adds to it. */
export interface Quirks {
  /** The `_meta` of the client's capabilities. */
  readonly clientMeta?: Fields;
  /** The values of `agentInfo.version` on which `_session/steering` was seen to honour `promptRequired`. */
  readonly steeringVersions?: readonly string[];
  /** How long after a prompt's response its text may still arrive. Default: 0. */
  readonly settleMs?: number;
  /** How long a command may run on after the agent has answered a cancel. The outcome waits that long. Default: 0. */
  readonly commandLagMs?: number;
  /**
   * Recognises a failed model call in a turn that claims to have ended well, and gives the cause. An empty string means
   * that the turn's last message is the cause. A turn without any text has failed whatever this says.
   */
  readonly failureIn?: (turn: TurnSigns) => string | undefined;
  /** Recognises a chunk of the answer that is really the agent's own warning. It becomes a `notice`. */
  readonly isNotice?: (text: string, update: Fields) => boolean;
  /** Rewrites each text block so that the agent finds no command or mention. Default: hides a leading slash. */
  readonly literal?: (text: string) => string;
  /** Whether an edit's `locations`, diffs and input are known to name every path that it touches. Default: true. */
  readonly listsEditPaths?: (toolCall: Fields) => boolean;
  /** The shell command of a call that has no `rawInput.command`. */
  readonly commandOf?: (toolCall: Fields) => string | undefined;
  /** Mends what a permission request was taken for. `toolCall` holds all that the agent has said of the call. */
  readonly action?: (toolCall: Fields, action: Action) => Action;
  /** Among several `allow_once` options, the ids of those that only allow the action. Otherwise none is chosen. */
  readonly plainAllowIds?: readonly string[];
  /** False for an agent that is known not to fork: its driver then has no `fork`. */
  readonly forks?: boolean;
  /** Whether `session/new` is refused without a login, so that `check()` can tell by opening a session. */
  readonly needsLoginToOpen?: boolean;
  /** Whether the `inputTokens` of a response already counts the cache. Default: told from `totalTokens`. */
  readonly inputIncludesCache?: boolean;
  /** What the agent reports on every model and in every process, so that a budget can rest on it. Default: nothing. */
  readonly meters?: readonly ("tokens" | "cost")[];
  /** Whether `signIn` gives the usage of every model call. The agent's other figures are then passed over. */
  readonly signsUsage?: boolean;
  /** Recognises an update that is news of a model call, and no part of the answer. It runs for every update. */
  readonly signIn?: (update: Fields) => Sign | undefined;
  /** Whether `setup` or `toolNameOf` lets the host's tools, and no others, run unasked. If not, they need `full`. */
  readonly grantsHostTools?: boolean;
  /** A call's tool as `mcp__SERVER__TOOL`, from a field that only the agent can set. A host tool is granted by it. */
  readonly toolNameOf?: (toolCall: Fields) => string | undefined;
  /** The arguments of a call of a host tool, where they are not its `rawInput`. */
  readonly argumentsOf?: (toolCall: Fields) => unknown;
  /** False for an agent that must not be offered elicitation, because it would ask for approvals that way. */
  readonly elicits?: boolean;
}

/** News of a model call. Both `retry` and `restart` withdraw the unfinished message. */
export type Sign =
  | { readonly type: "usage"; readonly usage: Usage }
  | { readonly type: "restart" }
  | {
      readonly type: "retry";
      readonly cause: string;
      readonly attempt?: number;
      readonly maxAttempts?: number;
      readonly delayMs?: number;
    };

/** What a finished turn showed. */
export interface TurnSigns {
  /** The result of `session/prompt`. */
  readonly response: Fields;
  /** The turn's last message. */
  readonly text: string;
  /** The `_meta` of each `session_info_update` in the turn. */
  readonly sessionMeta: readonly Fields[];
}
