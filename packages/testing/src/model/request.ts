import type { IncomingHttpHeaders } from "node:http";
import type { ChatCompletionRequest, ChatMessage } from "@copilotkit/aimock";
import { recipes } from "./agents.ts";
import { isRecord, recordsIn, rewriteJson } from "./json.ts";

/** What the model received, in the same form for every agent. */
export interface ModelRequest {
  readonly model: string;
  /** The system and developer messages. */
  readonly system: string;
  /** The rest of the conversation, with whatever the agent added to it. */
  readonly messages: readonly { readonly role: "user" | "assistant" | "tool"; readonly text: string }[];
  /** The latest prompt, without what the agent added to it. */
  readonly prompt: string;
  /** How many times the model has called tools since that prompt. */
  readonly round: number;
  /** What those tools gave back. */
  readonly toolResults: readonly string[];
  /** The names of the tools on offer. One inside a namespace is `namespace.name`. */
  readonly tools: readonly string[];
  /** Tells the sessions of one agent apart, where its requests do. */
  readonly conversation: string;
  readonly headers: IncomingHttpHeaders;
  /** The body as it was sent. Look here for images and settings. */
  readonly body: string;
}

const blockEnd = "\u001e\u001f";
const additions = Object.values(recipes).flatMap((recipe) => recipe.additions);
const interruptions = Object.values(recipes).flatMap((recipe) => recipe.interruptions);

/** Marks where each text block ends. aimock joins the blocks of a message, and one message can hold several prompts. */
export function markBlocks(body: string): string {
  return rewriteJson(body, (value) =>
    (value.type ?? "text") === "text" && typeof value.text === "string"
      ? { ...value, text: value.text + blockEnd }
      : value,
  );
}

/**
 * Describes a request that aimock has read from a body with marked blocks.
 *
 * @param unanswered - Prompts that never got a reply. Claude Code sends them again in front of the next one.
 */
export function describeRequest(
  chat: ChatCompletionRequest,
  { body, headers }: Pick<ModelRequest, "body" | "headers">,
  unanswered: ReadonlySet<string>,
): ModelRequest {
  const parsed: unknown = JSON.parse(body);
  const fields = isRecord(parsed) ? parsed : {};
  const start = chat.messages.findLastIndex((message) => message.role === "user" && ownBlocks(message).length > 0);
  // aimock puts a prompt in front of the previous turn's tool results, when one message holds both.
  const firstReply = chat.messages.findIndex(({ role }, index) => index > start && role === "assistant");
  const turn = firstReply === -1 ? [] : chat.messages.slice(firstReply);
  return {
    model: chat.model,
    system: chat.messages.flatMap((message) => (message.role === "system" ? textOf(message) : [])).join("\n"),
    messages: chat.messages.flatMap((message) =>
      message.role === "system" ? [] : { role: message.role, text: textOf(message) },
    ),
    prompt: start === -1 ? "" : latestPrompt(ownBlocks(chat.messages[start]!), unanswered),
    round: turn.filter(({ role }, index) => role === "assistant" && turn[index + 1]?.role === "tool").length,
    toolResults: turn.filter(({ role }) => role === "tool").map(textOf),
    tools: [
      ...(chat.tools ?? []).map((tool) => tool.function.name),
      ...namespacedTools(fields.tools),
      ...toolsInInput(fields),
    ],
    conversation: JSON.stringify(fields.prompt_cache_key ?? fields.metadata ?? null),
    headers,
    body,
  };
}

function latestPrompt(blocks: readonly string[], unanswered: ReadonlySet<string>): string {
  let start = 0;
  for (let end = 1; end < blocks.length; end++) {
    // An addition to a prompt, such as the request to answer in a shape.
    if (blocks[end]!.startsWith("\n\n")) continue;
    const earlier = blocks.slice(start, end).join("\n").trim();
    if (unanswered.has(earlier) || interruptions.some((mark) => mark.test(blocks[end - 1]!))) start = end;
  }
  return blocks.slice(start).join("\n").trim();
}

function ownBlocks(message: ChatMessage): string[] {
  return blocksOf(message).filter((block) => block.trim() !== "" && !additions.some((mark) => mark.test(block)));
}

function textOf(message: ChatMessage): string {
  return blocksOf(message).join("\n");
}

function blocksOf({ content }: ChatMessage): string[] {
  const text = Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : content;
  return (text ?? "").split(blockEnd).filter((block) => block !== "");
}

function namespacedTools(tools: unknown): string[] {
  return recordsIn(tools)
    .filter((tool) => tool.type === "namespace")
    .flatMap((space) => recordsIn(space.tools).map((tool) => `${String(space.name)}.${String(tool.name)}`));
}

/** Codex offers tools to its newer models inside the conversation. Its request for a title has them too, and a format. */
function toolsInInput({ input, text }: Record<string, unknown>): string[] {
  if (isRecord(text) && text.format !== undefined) return [];
  return recordsIn(input)
    .filter((item) => item.type === "additional_tools")
    .flatMap((item) => recordsIn(item.tools).map((tool) => String(tool.name)));
}
