import { randomUUID } from "node:crypto";
import { DroverError, fileAsText, type Part } from "@drover/core";
import { type Frame, isFrame } from "./wire.ts";

/** A user message. Claude Code names its `uuid` in the result that answers it. */
export type UserMessage = Frame & { readonly uuid: string };

/** A prompt in Claude Code's form. Throws for a part that it cannot take. */
export function toUserMessage(parts: readonly Part[]): UserMessage {
  const [first] = parts;
  if (parts.length === 1 && first?.type === "native" && isUserMessage(first.message)) {
    const { uuid } = first.message;
    return { ...first.message, uuid: typeof uuid === "string" ? uuid : randomUUID() };
  }
  // The API refuses a blank text block.
  const content = parts.filter((part) => part.type !== "text" || part.text.trim() !== "").map(toBlock);
  // client_composed keeps Claude Code from acting on `/clear` and `@/path`.
  return { type: "user", uuid: randomUUID(), client_composed: true, message: { role: "user", content } };
}

function toBlock(part: Part): unknown {
  if (part.type === "text") return part;
  if (part.type === "native") return nativeBlock(part.message);
  const source = { type: "base64", media_type: part.mediaType, data: part.data };
  if (part.type === "image") return { type: "image", source };
  if (part.mediaType === "application/pdf") return { type: "document", title: part.name, source };
  const text = fileAsText(part);
  if (text !== undefined) return { type: "text", text };
  const remedy = "Send an image as an image part, or put the file in the workspace.";
  throw new DroverError("unsupported", `Claude Code takes text and PDF files, not ${part.mediaType}. ${remedy}`);
}

function nativeBlock(block: unknown): unknown {
  if (isFrame(block) && typeof block.type === "string" && !/^(user|control_\w+)$/.test(block.type)) return block;
  const forms = 'a content block, or a whole { type: "user", message: { role: "user", content } } as the only part';
  throw new DroverError("invalid_options", `Native input for Claude Code must be ${forms}.`);
}

function isUserMessage(value: unknown): value is Frame {
  return isFrame(value) && value.type === "user" && isFrame(value.message) && value.message.role === "user";
}
