import { z } from "zod";

/** What the host asks of the agent. A field that is missing or of the wrong type has its default. */
export interface Turn {
  readonly message: string;
  /** Empty for a new conversation. */
  readonly sessionId: string;
  readonly sessionName: string;
  readonly protocolVersion: string;
  /** Each may also have `filename`, `mime_type` and `size`. */
  readonly attachments: readonly { readonly kind: string; readonly url: string; readonly [field: string]: unknown }[];
  /** Whether the host answers permission requests. */
  readonly permission: boolean;
}

/** The host's decision, in the protocol's own names. */
export interface PermissionResponse {
  readonly request_id: string;
  readonly behavior: "allow" | "deny";
  /** Replaces the input that was asked for. */
  readonly updated_input?: Readonly<Record<string, unknown>>;
  readonly message?: string;
}

const attachmentSchema = z.looseObject({ kind: z.string(), url: z.string() });

const turnSchema = z.object({
  message: z.string().catch(""),
  session_id: z.string().catch(""),
  session_name: z.string().catch("default"),
  protocol_version: z.string().catch("0.4"),
  attachments: z.array(attachmentSchema.nullable().catch(null)).catch([]),
  permission: z.boolean().catch(false),
});

export const responseSchema = z.looseObject({
  request_id: z.string(),
  behavior: z.enum(["allow", "deny"]).catch("deny"),
  updated_input: z
    .record(z.string(), z.unknown())
    .nullish()
    .transform((input) => input ?? undefined),
  message: z.string().optional().catch(undefined),
});

/** What a handler may return. */
export const replySchema = z.preprocess(
  (reply) => (typeof reply === "string" ? { response: reply } : (reply ?? {})),
  z.strictObject({ response: z.string().nullish(), sessionId: z.string().nullish() }),
);

export function toTurn(line: string): Turn {
  const turn = parseLine(turnSchema, line) ?? turnSchema.parse({});
  return {
    message: turn.message,
    sessionId: turn.session_id,
    sessionName: turn.session_name,
    protocolVersion: turn.protocol_version,
    attachments: turn.attachments.filter((attachment) => attachment !== null),
    permission: turn.permission,
  };
}

/** Undefined for a line that is not JSON of this shape. */
export function parseLine<Value>(schema: z.ZodType<Value>, line: string): Value | undefined {
  try {
    return schema.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
