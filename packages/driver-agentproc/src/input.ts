import { DroverError, fileAsText, type Input, parseOptions, toParts } from "@drover/core";
import { z } from "zod";
import { type Attachment, attachmentSchema } from "./wire.ts";

/** An input as the wire carries it. */
export interface Prompt {
  readonly message: string;
  readonly attachments: readonly Attachment[];
}

const nativeSchema = z.strictObject({ attachments: z.array(attachmentSchema).min(1) });

/** Text and text files become the message. Other parts become attachments, with their bytes in a `data:` URL. */
export function toPrompt(input: Input): Prompt {
  const texts: string[] = [];
  const attachments: Attachment[] = [];
  // The host has applied its own limit.
  for (const part of toParts(input, Infinity)) {
    if (part.type === "text") {
      texts.push(part.text);
    } else if (part.type === "native") {
      attachments.push(...parseOptions(nativeSchema, part.message, "A native part").attachments);
    } else {
      const file = part.type === "file" ? part : undefined;
      const text = file && fileAsText(file);
      const url = `data:${part.mediaType};base64,${part.data}`;
      if (text === undefined)
        attachments.push({ kind: part.type, url, filename: file?.name, mime_type: part.mediaType });
      else texts.push(text);
    }
  }
  return { message: texts.join("\n\n"), attachments };
}

/** The message of a prompt for a program that takes nothing else. */
export function textOnly(name: string, { message, attachments }: Prompt): string {
  if (attachments.length === 0) return message;
  throw new DroverError("unsupported", `${name} takes only text. Put the file in the workspace, and name it there.`);
}
