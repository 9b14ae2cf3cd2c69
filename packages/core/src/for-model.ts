import { z } from "zod";
import { type ErrorCode, errorCodes } from "./errors.ts";

const explanations: Record<ErrorCode, string> = {
  invalid_options: "The request was not valid. Sending it again unchanged will not help.",
  unsupported: "This agent cannot do what the request needs. Sending it again unchanged will not help.",
  not_installed: "A program that is needed is not installed. A person has to install it.",
  auth: "The agent is not signed in, or its credentials were refused. A person has to fix that.",
  rate_limited: "The agent's provider is limiting requests. Try again later.",
  overloaded: "The agent's provider is overloaded. Try again later.",
  model_error: "The agent's model request failed. Trying again may help.",
  agent_exited: "The agent's process ended unexpectedly. Its work may be partly done.",
  protocol: "The agent sent something that could not be understood. Its work may be partly done.",
  timeout: "The agent ran out of time. Its work may be partly done.",
  budget: "The agent reached a limit on what it may use. Its work may be partly done.",
  invalid_output: "The agent's answer did not have the required form. Its work may be done all the same.",
  too_large: "The input or the output was too large. Try a smaller piece.",
  queue_full: "Too many turns are waiting in the session. Try again when some have finished.",
  session_busy: "The session or its workspace is in use. Try again later.",
  session_not_found: "There is no such session.",
  resume_failed: "The earlier conversation could not be resumed. Start a new session.",
  store: "The session could not be read or saved. Its work may be partly done.",
};

/**
 * Describes a failure, or anything thrown, in at most 512 bytes that are safe to pass to a model. The text is chosen by
 * the failure's code. Its message is never read, since no filter finds every secret or instruction in foreign text.
 */
export function describeForModel(failure: unknown): string {
  const known = recognise(failure);
  if (!known) return "unknown: The agent failed for a reason that cannot be shown. Its work may be partly done.";
  const when = known.retryAt ? ` Requests are taken again at ${new Date(known.retryAt).toISOString()}.` : "";
  return `${known.code}: ${explanations[known.code]}${when}`;
}

function recognise(failure: unknown): { code: ErrorCode; retryAt?: string } | undefined {
  const retryAt = z.iso.datetime({ offset: true }).optional().catch(undefined);
  try {
    return z.object({ code: z.enum(errorCodes), retryAt }).parse(failure);
  } catch {
    // Also reached when a getter throws.
    return undefined;
  }
}
