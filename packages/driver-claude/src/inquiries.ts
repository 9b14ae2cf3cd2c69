import { elicit, type Listener } from "@drover/core";
import { toAction } from "./tools.ts";
import { elicitationSchema, type Frame, permissionSchema, questionsSchema } from "./wire.ts";

/** A request of Claude Code's that the listener has to answer. */
export interface Inquiry {
  /** The answer when nobody gives one. */
  readonly refusal: object;
  /** Asks, and gives the answer in Claude Code's form, or nothing for the refusal. */
  readonly put: (listener: Listener, withdrawn: AbortSignal) => Promise<object | undefined>;
}

const denial = { behavior: "deny", message: "This action was not approved. Do not try to reach it another way." };
const noAnswer = { behavior: "deny", message: "Nobody answered. Go on with your best judgment, and do not ask again." };

/** What a control request asks, if it is an approval, a question or an MCP server's form. */
export function toInquiry(request: Frame): Inquiry | undefined {
  if (request.subtype === "elicitation") {
    const form = elicitationSchema.safeParse(request).data;
    return {
      refusal: { action: "decline" },
      put: async (listener, withdrawn) =>
        form &&
        elicit(
          { server: form.mcp_server_name, message: form.message, schema: form.requested_schema },
          listener,
          withdrawn,
        ),
    };
  }
  if (request.subtype !== "can_use_tool") return undefined;
  const permission = permissionSchema.safeParse(request).data;
  if (permission?.tool_name === "AskUserQuestion") {
    return { refusal: noAnswer, put: (listener, withdrawn) => askQuestions(permission.input, listener, withdrawn) };
  }
  return {
    refusal: denial,
    // No updatedPermissions: a grant covers this one action.
    put: async (listener, withdrawn) =>
      permission && (await listener.approve(toAction(permission), withdrawn)) === "allow"
        ? { behavior: "allow" }
        : undefined,
  };
}

/** The question tool asks for permission to run, and takes the answers as part of its input. */
async function askQuestions(input: Frame, listener: Listener, withdrawn: AbortSignal): Promise<object | undefined> {
  const answers = new Map<string, string>();
  for (const { question: text, options, multiSelect } of questionsSchema.safeParse(input).data?.questions ?? []) {
    if (withdrawn.aborted) return undefined;
    const answer = await listener.question?.({ text, options, ...(multiSelect && { multiple: true }) }, withdrawn);
    if (answer !== undefined) answers.set(text, [answer].flat().join(", "));
  }
  if (answers.size === 0) return undefined;
  return { behavior: "allow", updatedInput: { ...input, answers: Object.fromEntries(answers) } };
}
