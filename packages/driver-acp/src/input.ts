import type { ContentBlock } from "@agentclientprotocol/sdk";
import { DroverError, fileAsText, type Part } from "@drover/core";
import { z } from "zod";
import type { Link } from "./link.ts";
import { offers, textAt } from "./wire.ts";

// The rest of a native block is for the agent to judge.
const nativeBlocks = z.array(z.custom<ContentBlock>((block) => textAt(block, "type") !== undefined));

/** A prompt as content blocks. A native message is one of ACP's own blocks, or a list of them. */
export function toPrompt(link: Link, parts: readonly Part[]): ContentBlock[] {
  const { name, literal = hideCommand } = link.profile;
  const needs = (capability: string, what: string): void => {
    if (offers(link.greeting, "promptCapabilities", capability)) return;
    const remedy = "Put it in the workspace, and name it in the prompt.";
    throw new DroverError("unsupported", `${name} cannot take ${what}. ${remedy}`);
  };
  return parts.flatMap((part): ContentBlock | ContentBlock[] => {
    if (part.type === "text") return { type: "text", text: literal(part.text) };
    if (part.type === "native") {
      const blocks = nativeBlocks.safeParse([part.message].flat()).data;
      if (blocks) return blocks;
      throw new DroverError("invalid_options", "A native message must be an ACP content block, or a list of them.");
    }
    const { data, mediaType: mimeType } = part;
    if (part.type === "image") {
      needs("image", "an image");
      return { type: "image", data, mimeType };
    }
    const text = fileAsText(part);
    if (text !== undefined) return { type: "text", text: literal(text) };
    const isAudio = mimeType.startsWith("audio/");
    needs(isAudio ? "audio" : "embeddedContext", `"${part.name}", a file of type ${mimeType}`);
    if (isAudio) return { type: "audio", data, mimeType };
    return { type: "resource", resource: { uri: `attachment:${encodeURIComponent(part.name)}`, mimeType, blob: data } };
  });
}

/** Instructions as the start of a prompt, for an agent that has no other way to take them. */
export function asPreface(instructions: string): Part {
  return { type: "text", text: `<session-instructions>\n${instructions}\n</session-instructions>\n\n` };
}

/**
 * Keeps a prompt from being taken for a command. Agents trim a prompt before they look at its first character, so the
 * guard is a word joiner, which is invisible but not white space.
 */
export function hideCommand(text: string): string {
  return /^\s*[/$]/.test(text) ? `\u2060${text}` : text;
}
