import { z } from "zod";
import type { Said } from "../transcript.ts";
import { figure, usageSchema } from "../wire.ts";
import type { Decoder } from "./definition.ts";

// No decoder throws: a field of the wrong type counts as absent.
const text = z.string().optional().catch(undefined);
const object = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).optional().catch(undefined);
const problem = object({ message: text });

const claudeLine = z.object({
  type: text,
  subtype: text,
  session_id: text,
  result: text,
  is_error: z.boolean().catch(false),
  error: problem,
  parent_tool_use_id: text,
  message: object({ content: z.array(object({ type: text, text })).catch([]) }),
  usage: usageSchema,
});

/** The `stream-json` of Claude Code, which others imitate. */
export const decodeClaudeStyle: Decoder = (fields) => {
  const { type, subtype, session_id: sessionId, ...line } = claudeLine.parse(fields);
  if (type === "system" && subtype === "init") return { sessionId };
  if (type === "assistant" && !line.parent_tool_use_id) {
    return { partial: line.message?.content.map((block) => (block?.type === "text" ? block.text : "")).join("") };
  }
  if (type !== "result") return undefined;
  const failed = line.is_error || subtype?.startsWith("error");
  const ending = failed ? { error: line.error?.message ?? line.result ?? subtype ?? "" } : { final: line.result };
  return { sessionId, usage: line.usage, ...ending };
};

const qwenLine = z.object({ message: object({ usage: usageSchema }) });

/** Qwen's result counts the whole conversation, so a turn's usage is added up from its messages. */
export function qwenDecoder(): Decoder {
  let used: Record<string, number> | undefined;
  return (fields) => {
    const usage = fields.type === "assistant" ? qwenLine.parse(fields).message?.usage : undefined;
    for (const [name, count] of Object.entries(usage ?? {})) {
      if (typeof count === "number") used = { ...used, [name]: (used?.[name] ?? 0) + count };
    }
    const said = decodeClaudeStyle(fields);
    return fields.type === "result" ? { ...said, usage: used } : said;
  };
}

/** CodeBuddy's first line has an id that cannot be resumed. */
export const decodeCodeBuddy: Decoder = (fields) => (fields.type === "system" ? undefined : decodeClaudeStyle(fields));

/**
 * Cursor streams a message in pieces, and then sends it again whole. A piece has a time and names no model call. Any
 * other line is dropped if its text has been streamed.
 */
export function cursorDecoder(): Decoder {
  let all = "";
  let message = "";
  return (fields) => {
    const said = decodeClaudeStyle(fields);
    if (!said?.partial) return said;
    const isPiece = "timestamp_ms" in fields && !("model_call_id" in fields);
    if (!isPiece && (said.partial === message || said.partial === all)) {
      message = "";
      return undefined;
    }
    all += said.partial;
    message += said.partial;
    return said;
  };
}

const geminiLine = z.object({
  session_id: text,
  content: text,
  message: text,
  error: problem,
  stats: object({ input_tokens: figure, output_tokens: figure, total_tokens: figure, cached: figure }),
});

/** The `stream-json` of Gemini CLI. */
export const decodeGemini: Decoder = (fields) => {
  const { session_id: sessionId, content, message = "", error, stats } = geminiLine.parse(fields);
  if (fields.type === "init") return { sessionId };
  if (fields.type === "message" && fields.role === "assistant") {
    return fields.delta ? { partial: content } : { final: content };
  }
  if (fields.type === "error" && fields.severity === "error") return { error: message };
  if (fields.type !== "result") return undefined;
  const { cached, ...counts } = stats ?? {};
  const usage = stats && { ...counts, cache_read_input_tokens: cached };
  return { usage, error: fields.status === "error" ? (error?.message ?? "") : undefined };
};

const opencodeLine = z.object({
  sessionID: text,
  part: object({ text, message: text }),
  error: object({ name: text, message: text, data: object({ message: text, statusCode: figure }) }),
});

/** The `--format json` of OpenCode. */
export const decodeOpencode: Decoder = (fields) => {
  const { sessionID: sessionId, part, error } = opencodeLine.parse(fields);
  if (fields.type === "text") return { sessionId, partial: part?.text };
  if (fields.type !== "error") return { sessionId };
  const cause = error?.data?.message ?? error?.message ?? part?.message ?? error?.name ?? "";
  const status = error?.data?.statusCode;
  return { sessionId, error: status ? `HTTP ${status}: ${cause}` : cause };
};

/** Kimi prints whole messages, and all but the last come before a tool call. So none of them is the whole answer. */
export const decodeKimi: Decoder = ({ role, content }) =>
  role === "assistant" && typeof content === "string" ? { partial: content } : undefined;

const grokLine = z.object({ data: text, message: text, sessionId: text });

/** Grok streams single tokens, which are gathered into phrases. */
export function grokDecoder(): Decoder {
  let all = "";
  let held = "";
  function flush(): Said {
    const partial = held;
    held = "";
    return { partial };
  }
  return (fields) => {
    const { data = "", message = "", sessionId } = grokLine.parse(fields);
    if (fields.type === "error") return { sessionId, error: message };
    if (fields.type === "end") return { ...flush(), sessionId, final: all };
    if (fields.type !== "text") return undefined;
    all += data;
    held += data;
    const isPhrase = held.length >= 80 || data.includes("\n") || (held.length >= 40 && /[.!?;。！？；]$/.test(held));
    return isPhrase ? flush() : undefined;
  };
}
