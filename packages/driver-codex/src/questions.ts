import { elicit, type Listener } from "@drover/core";
import { type Call, type Fields, formRequest, type UserQuestion, userInputRequest } from "./wire.ts";

/** Puts a request to the user and gives its result, if it is the model's questions or an MCP server's form. */
export function askUser(
  { method, params }: Call,
  listener: Listener,
  withdrawn: AbortSignal,
): Promise<Fields> | undefined {
  if (method === "item/tool/requestUserInput") {
    return askEach(userInputRequest.safeParse(params).data?.questions ?? [], listener, withdrawn);
  }
  const form = method === "mcpServer/elicitation/request" ? formRequest.safeParse(params).data : undefined;
  return (
    form &&
    elicit({ server: form.serverName, message: form.message, schema: form.requestedSchema }, listener, withdrawn)
  );
}

async function askEach(
  questions: readonly UserQuestion[],
  listener: Listener,
  withdrawn: AbortSignal,
): Promise<Fields> {
  const answers = new Map<string, Fields>();
  for (const { id, question: text, options, isSecret } of questions) {
    // The host records every answer, which a secret must not be.
    if (isSecret || withdrawn.aborted) continue;
    const answer = await listener.question?.({ text, ...(options && { options }) }, withdrawn);
    if (answer !== undefined) answers.set(id, { answers: [answer].flat() });
  }
  return { answers: Object.fromEntries(answers) };
}
