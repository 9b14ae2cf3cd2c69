/** The access levels, from least to most. */
export const accessLevels = ["read-only", "workspace-write", "full"] as const;

/**
 * What an agent may do without asking. None of the levels confines reading.
 *
 * - `read-only`: read and search.
 * - `workspace-write`: also edit inside `cwd` and `extraDirs`, and run commands that an OS sandbox confines to them.
 * - `full`: anything.
 */
export type Access = (typeof accessLevels)[number];

/** Something an agent wants to do that needs a decision. */
export interface Action {
  readonly kind: "command" | "edit" | "fetch" | "tool" | "other";
  /** One line for a person. It comes from the agent: show it as text. */
  readonly title: string;
  /** The shell command, for the kind `command`. */
  readonly command?: string;
  /**
   * Absolute paths. For an `edit`, the driver must list every path that it would write, create, move or delete, or
   * leave this out: the host grants an edit whose paths all lie in the workspace.
   */
  readonly paths?: readonly string[];
  /** The arguments, in the agent's own form. It holds no id or time, so the same action gives the same input again. */
  readonly input: unknown;
  /** The tool call that is waiting, if the agent names it. */
  readonly toolCallId?: string;
}

/** An action beyond the session's access, waiting for a decision. */
export interface ApprovalRequest extends Action {
  readonly id: string;
  /** When it is denied if nobody has decided, as an ISO 8601 time. */
  readonly expiresAt?: string;
}

/** The answer to one request. A grant covers that one action. */
export type Decision = "allow" | "deny";
