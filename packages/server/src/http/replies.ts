import { accessLevels } from "@drover/core";
import { z } from "zod";
import { refusalCodes } from "./refusal.ts";
import { status } from "./schemas.ts";

// These describe responses. They are loose, since the library's values go out whole.

const text = z.string();
const access = z.enum(accessLevels);
const named = z.looseObject({ id: text });

const event = z.looseObject({ seq: z.int(), at: text, sessionId: text, turnId: text.optional(), type: text });

export const info = z.looseObject({
  id: text,
  status,
  driver: text,
  cwd: text,
  access,
  title: text.optional(),
  createdAt: text,
  updatedAt: text,
  lastSeq: z.int(),
  turns: z.int(),
  runningTurnId: text.optional(),
  queuedTurnIds: z.array(text),
  approvals: z.int(),
});

export const config = z.object({ drivers: z.array(text), roots: z.array(text), access: z.array(access) });
export const page = z.object({ sessions: z.array(info), cursor: text.optional() });
export const history = z.object({ messages: z.array(z.looseObject({ role: text })) });
export const snapshot = z.object({ format: z.literal(1), state: z.unknown(), events: z.array(event) });
export const sent = z.object({ turnId: text });
export const turn = sent.extend({ result: z.looseObject({ status: text }).optional() });
export const continued = sent.partial();
export const steered = continued.extend({ delivery: z.enum(["injected", "queued", "unknown"]) });
export const approvals = z.object({ approvals: z.array(named) });
export const questions = z.object({ questions: z.array(named.extend({ text })) });
export const error = z.object({
  error: z.object({ code: z.enum(refusalCodes), message: text, retryAt: text.optional() }),
});
