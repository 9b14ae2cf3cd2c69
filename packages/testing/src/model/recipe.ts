import type { ModelQuestion } from "./steps.ts";

/** What a recipe is filled in with. */
export interface Site {
  readonly url: string;
  readonly home: string;
  readonly key: string;
  /** Undefined leaves the agent's own default. */
  readonly retries: number | undefined;
}

/** A call of one of an agent's own tools. */
export interface NativeCall {
  readonly tool: string;
  readonly input: object;
}

/** Everything that the offline model knows about one agent. */
export interface Recipe {
  readonly env: (site: Site) => Record<string, string | undefined>;
  /** By path within the home. */
  readonly files: (site: Site) => Record<string, string>;
  /** Tools by which the agent is known. The first recipe with one that is on offer is used. */
  readonly knownBy: readonly string[];
  readonly shell: (command: string, escalate: boolean) => NativeCall;
  readonly write: (path: string, content: string) => NativeCall;
  /** Absent if the agent has no tool for asking the user. */
  readonly question?: (question: ModelQuestion) => NativeCall;
  /** The name under which the model calls an MCP server's tool. */
  readonly mcpTool: (server: string, tool: string) => string;
  /** Text that the agent sends in the user's name. */
  readonly additions: readonly RegExp[];
  /** Text with which the agent closes a cancelled prompt, inside the message that holds the next one. */
  readonly interruptions: readonly RegExp[];
}

/** The input of a question tool. Agents share this form, and differ in the fields that `more` adds. */
export function questionInput({ text, options }: ModelQuestion, more: object = {}): object {
  const choices = options.map((label) => ({ label, description: `Choose ${label}` }));
  return { questions: [{ question: text, header: "Question", options: choices, ...more }] };
}
