import { z } from "zod";
import { DroverError } from "./errors.ts";
import { parseOptions } from "./validate.ts";

/** One piece of a prompt. `data` is base64; callers may also give bytes. */
export type Part<Data = string> =
  | { readonly type: "text"; readonly text: string }
  | { readonly type: "image"; readonly mediaType: string; readonly data: Data }
  | { readonly type: "file"; readonly name: string; readonly mediaType: string; readonly data: Data }
  /** A message in the provider's own form, passed unchanged. */
  | { readonly type: "native"; readonly message: unknown };

/** A prompt. It is always taken literally: `/clear` and `@/path` mean nothing special. */
export type Input = string | readonly Part<string | Uint8Array>[];

/** The default size limit of one input: 32 MiB. */
export const defaultMaxInputBytes = 32 * 1024 * 1024;

const data = z.union(
  [z.base64(), z.instanceof(Uint8Array).transform((bytes) => Buffer.from(bytes).toString("base64"))],
  "expected base64 text or bytes",
);

// Agents swap an image that they cannot decode for a note, and go on as if it had arrived.
const signatures: Record<string, string> = {
  "image/png": "\x89PNG",
  "image/jpeg": "\xff\xd8\xff",
  "image/gif": "GIF8",
  "image/webp": "RIFF",
};

const image = z
  .strictObject({ type: z.literal("image"), mediaType: z.enum(Object.keys(signatures)), data })
  .refine(
    (part) => Buffer.from(part.data.slice(0, 8), "base64").toString("latin1").startsWith(signatures[part.mediaType]!),
    "the data is not an image of that media type",
  );

const partsSchema = z.array(
  z.discriminatedUnion("type", [
    // A lone surrogate in an agent's history makes the provider reject every later turn.
    z.strictObject({ type: z.literal("text"), text: z.string().transform((text) => text.toWellFormed()) }),
    image,
    z.strictObject({ type: z.literal("file"), name: z.string().min(1), mediaType: z.string().min(1), data }),
    z.strictObject({ type: z.literal("native"), message: z.json() }),
  ]),
  "expected a string or a list of parts",
);

/** Checks an input and gives it as plain JSON parts. Throws `invalid_options` or `too_large`. */
export function toParts(input: Input, maxBytes = defaultMaxInputBytes): Part[] {
  const parts = parseOptions(partsSchema, typeof input === "string" ? [{ type: "text", text: input }] : input, "input");
  const bytes = parts.reduce((sum, part) => sum + sizeOf(part), 0);
  if (bytes > maxBytes) {
    const remedy = "Put the content in a file in the workspace, or raise maxInputBytes.";
    throw new DroverError("too_large", `The input has ${bytes} bytes, and the limit is ${maxBytes}. ${remedy}`);
  }
  if (parts.every((part) => part.type === "text" && part.text.trim() === "")) {
    throw new DroverError("invalid_options", "The prompt is empty.");
  }
  return parts;
}

/** A file part as prompt text, for agents that take no attachments. Undefined if the file is not text. */
export function fileAsText(file: Extract<Part, { type: "file" }>): string | undefined {
  if (!/^text\/|[/+](json|xml|yaml|toml|javascript)$/.test(file.mediaType)) return undefined;
  const text = new TextDecoder().decode(Buffer.from(file.data, "base64"));
  return `<file name=${JSON.stringify(file.name)}>\n${text}\n</file>`;
}

function sizeOf(part: Part): number {
  if (part.type === "text") return Buffer.byteLength(part.text);
  if (part.type === "native") return Buffer.byteLength(JSON.stringify(part.message));
  return Buffer.byteLength(part.data, "base64");
}
