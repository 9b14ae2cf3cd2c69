import { randomUUID } from "node:crypto";
import {
  type Action,
  type AgentEvent,
  type Answer,
  type Decision,
  DroverError,
  type ErrorCode,
  type Message,
  messageOf,
  type Opening,
  type Part,
  type Question,
  type ToolKind,
  type ToolResult,
  type TurnContext,
  type Usage,
} from "@drover/core";

/** One turn: the reply, or a function that plays the turn. A string that it returns is said last. */
export type TurnScript = string | ((prompt: string, turn: ScriptedTurn) => string | void | Promise<string | void>);

/** A tool call to act out. Nothing is run, unless `output` is a function. */
export interface ScriptedTool {
  readonly name: string;
  /** Default: `tool`. */
  readonly kind?: ToolKind;
  readonly input?: unknown;
  /** Asks first. A denied call ends as `denied`. */
  readonly ask?: Omit<Action, "input" | "toolCallId">;
  /** A function runs once the call is allowed. If it throws, the call ends as `failed`. */
  readonly output?: string | (() => string | void | Promise<string | void>);
}

/** What a script can see and do. Once the turn has ended, nothing that it does is reported. */
export interface ScriptedTurn {
  readonly parts: readonly Part[];
  /** What the connection was opened with. */
  readonly settings: Opening;
  /** The conversation before this prompt, also from before a resume. */
  readonly history: readonly Message[];
  /** Aborts when the turn is cancelled. */
  readonly signal: AbortSignal;
  /** Says one whole message, in one delta for each piece. */
  say(...pieces: string[]): void;
  /** Adds to a message. The next `say`, tool call or the script's end completes it. */
  stream(text: string): void;
  think(text: string): void;
  tool(call: ScriptedTool): Promise<"completed" | "failed" | "denied">;
  /** Calls one of the host's tools, and gives what the model would get. Fails the turn if the session has no tools. */
  callTool(name: string, input?: unknown): Promise<ToolResult>;
  /** Asks the user. Undefined means declined. The question is withdrawn if the turn ends first. */
  question(question: Omit<Question, "id" | "expiresAt">): Promise<Answer | undefined>;
  /** Asks for approval. The question is withdrawn if the turn ends first. */
  ask(action: Omit<Action, "input"> & { readonly input?: unknown }): Promise<Decision>;
  usage(usage: Usage): void;
  /** Reports any event as it stands. */
  emit(event: AgentEvent): void;
  /** Fails the turn. The connection stays usable. */
  fail(code: ErrorCode, message?: string, options?: { readonly retryAt?: string }): never;
  /** Never settles, so the turn lasts until it is cancelled or its connection ends. */
  hang(): Promise<never>;
  /** From now on a cancel does not end the turn, as with an agent that is stuck. */
  ignoreCancel(): void;
  /** Ends the connection as a dead process would, with `agent_exited`. */
  die(message?: string): never;
}

/** What a turn needs from its connection. */
export type Stage = Pick<ScriptedTurn, "parts" | "settings" | "history" | "ignoreCancel"> & {
  readonly context: TurnContext;
  readonly die: (message?: string) => void;
};

/** A script's controls, and how its connection ends the turn. */
export interface Performance {
  readonly turn: ScriptedTurn;
  /** Completes the open message, and gives the last one that was said. */
  readonly answer: () => string;
  /** Closes what is still open. Nothing is reported afterwards. */
  readonly end: () => void;
}

/** Makes the controls for one turn. They keep the order of events that the contract asks for. */
export function perform({ context, die, ...given }: Stage): Performance {
  const ended = new AbortController();
  const openTools = new Set<string>();
  let message: { messageId: string; text: string } | undefined;
  let lastSaid = "";

  const emit = (event: AgentEvent): void => {
    if (!ended.signal.aborted) context.emit(event);
  };
  const hang = (): Promise<never> => new Promise(() => {});
  const answer = (): string => {
    if (message !== undefined) emit({ type: "message.completed", ...message });
    lastSaid = message?.text ?? lastSaid;
    message = undefined;
    return lastSaid;
  };
  const stream = (text: string): void => {
    message ??= { messageId: randomUUID(), text: "" };
    message.text += text;
    emit({ type: "text.delta", messageId: message.messageId, text });
  };
  const ask: ScriptedTurn["ask"] = async (action) =>
    ended.signal.aborted ? "deny" : context.approve({ input: {}, ...action }, ended.signal);

  const startTool = (name: string, kind: ToolKind, input: unknown) => {
    const toolCallId = randomUUID();
    const complete = <Status extends "completed" | "failed" | "denied">(
      status: Status,
      text?: string | void,
    ): Status => {
      openTools.delete(toolCallId);
      emit({ type: "tool.completed", toolCallId, status, ...(text === undefined ? {} : { output: text }) });
      return status;
    };
    answer();
    openTools.add(toolCallId);
    emit({ type: "tool.started", toolCallId, name, kind, input });
    return { toolCallId, complete };
  };

  const callTool: ScriptedTurn["callTool"] = async (name, input = {}) => {
    const { tools } = given.settings;
    if (!tools) throw new DroverError("model_error", `The script calls ${name}, but the session has no host tools.`);
    if (ended.signal.aborted) return hang();
    const { toolCallId, complete } = startTool(name, "tool", input);
    const result = await tools.call({ name, input, callId: toolCallId }, ended.signal);
    complete(result.isError ? "failed" : "completed", result.text);
    return result;
  };

  const tool: ScriptedTurn["tool"] = async ({ name, kind = "tool", input = {}, ask: question, output }) => {
    const { toolCallId, complete } = startTool(name, kind, input);
    if (question && (await ask({ ...question, input, toolCallId })) === "deny") return complete("denied");
    // A tool must have no effect after its turn.
    if (ended.signal.aborted) return hang();
    try {
      return complete("completed", typeof output === "function" ? await output() : output);
    } catch (error) {
      return complete("failed", messageOf(error));
    }
  };

  const turn: ScriptedTurn = {
    ...given,
    signal: context.signal,
    stream,
    tool,
    callTool,
    ask,
    question: async (question) => (ended.signal.aborted ? undefined : context.question?.(question, ended.signal)),
    emit,
    hang,
    say(...pieces) {
      answer();
      pieces.forEach(stream);
      answer();
    },
    think: (text) => emit({ type: "reasoning.delta", messageId: randomUUID(), text }),
    usage: (usage) => emit({ type: "usage", usage }),
    fail(code, text = `The script failed the turn with ${code}.`, options) {
      throw new DroverError(code, text, options);
    },
    die(text) {
      die(text);
      throw new DroverError("agent_exited", "The scripted agent is gone.");
    },
  };

  const end = (): void => {
    for (const toolCallId of openTools) emit({ type: "tool.completed", toolCallId, status: "interrupted" });
    ended.abort();
  };
  return { turn, answer, end };
}
