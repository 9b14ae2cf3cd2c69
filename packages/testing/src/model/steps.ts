import type { Usage } from "@drover/core";
import type { ModelRequest } from "./request.ts";

/** A question to the user. Agents want two to four options. */
export interface ModelQuestion {
  readonly text: string;
  readonly options: readonly string[];
}

/** A tool call. `shell`, `write` and `question` become the agent's own tool for the job. */
export type Call =
  /** `escalate` asks to leave the sandbox, on agents whose model must ask for that before the user is asked. */
  | { readonly shell: string; readonly escalate?: boolean }
  /** Give an absolute path. Codex writes by patch, so its file always ends in a newline. */
  | { readonly write: { readonly path: string; readonly content: string } }
  | { readonly question: ModelQuestion }
  /** One of the host's tools, however it reaches the agent. */
  | { readonly hostTool: string; readonly input: object }
  /** A tool by name. With `mcp`, the tool of that MCP server, however the agent names it. */
  | { readonly tool: string; readonly input: object; readonly mcp?: string };

/** How a reply travels. */
export interface Delivery {
  /** Nothing is sent until this settles. */
  readonly hold?: Promise<unknown>;
  /** The stream stops after its first piece of text until this settles. */
  readonly pause?: Promise<unknown>;
  /** The wait between two events of the stream. */
  readonly paceMs?: number;
  /** Characters in each delta. Default: 20. */
  readonly chunkSize?: number;
  /** Cuts the connection after the first piece of text. The agent's retry gets the next step. */
  readonly drop?: boolean;
}

/** What the model says: text, tool calls, or both. `output` is a typed answer, in the way that the agent asks for. */
export type Answer = (
  | Call
  | { readonly calls: readonly Call[] }
  | { readonly text: string }
  | { readonly output: object }
) & {
  readonly text?: string;
  readonly reasoning?: string;
  /** Default: input and output counts that differ from call to call. */
  readonly usage?: Omit<Usage, "costUsd">;
};

/** An HTTP error. The agent's retry gets the next step, or this one again if it is the last. */
export interface HttpError {
  readonly error: number;
  readonly message?: string;
  readonly retryAfterSeconds?: number;
}

/** What one model call gets. */
export type Reply = (Answer | HttpError) & Delivery;

/** A reply, or a function that makes one from the request. */
export type Step = Reply | ((request: ModelRequest) => Reply | Promise<Reply>);

/** What a prompt gets when no script matches it, or its script has run out. */
export const defaultReply = "OK.";
