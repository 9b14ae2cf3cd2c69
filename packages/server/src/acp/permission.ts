import type { AgentContext, PermissionOption } from "@agentclientprotocol/sdk";
import type { ApprovalRequest, Decision } from "@drover/core";
import { z } from "zod";
import { textContent, toolKinds } from "./tool-content.ts";

// A grant covers one action, so there is no "always".
const options: PermissionOption[] = [
  { optionId: "allow", name: "Allow", kind: "allow_once" },
  { optionId: "deny", name: "Deny", kind: "reject_once" },
];

// The SDK does not check responses.
const allowSchema = z.object({ outcome: z.object({ outcome: z.literal("selected"), optionId: z.literal("allow") }) });

/** Puts a request to the client. Anything but a plain allow is a denial, an error too. */
export async function askPermission(
  client: AgentContext,
  sessionId: string,
  { id, toolCallId = id, kind, title, command, paths, input }: ApprovalRequest,
  withdrawn: AbortSignal,
): Promise<Decision> {
  const toolCall = {
    toolCallId,
    title,
    kind: toolKinds[kind],
    rawInput: input,
    locations: paths?.map((path) => ({ path })),
    // The title is one line, and the person must see all that would run.
    content: command === undefined ? undefined : [textContent(command)],
  };
  const response = await client
    .request(
      "session/request_permission",
      { sessionId, toolCall, options },
      { cancellationSignal: withdrawn, stopWaitingOnCancel: true },
    )
    .catch(() => undefined);
  return allowSchema.safeParse(response).success ? "allow" : "deny";
}
