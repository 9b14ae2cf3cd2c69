import { randomUUID } from "node:crypto";
import type { FixtureResponse, ToolCall } from "@copilotkit/aimock";
import type { Usage } from "@drover/core";
import { recipes } from "./agents.ts";
import { rewriteJson } from "./json.ts";
import type { NativeCall, Recipe } from "./recipe.ts";
import type { Answer, Call, HttpError, Reply } from "./steps.ts";

/** Errors as the providers word them, since agents go by the type and the code as well as the status. */
const providerErrors: Readonly<Record<number, { type: string; code?: string; message: string }>> = {
  400: { type: "invalid_request_error", message: "Invalid request" },
  401: { type: "authentication_error", code: "invalid_api_key", message: "Invalid API key" },
  403: { type: "permission_error", message: "Permission denied" },
  404: { type: "not_found_error", message: "Not found" },
  429: { type: "rate_limit_error", code: "rate_limit_exceeded", message: "Rate limit reached" },
  503: { type: "overloaded_error", code: "server_is_overloaded", message: "Overloaded" },
  529: { type: "overloaded_error", message: "Overloaded" },
};

/** The tool through which Claude Code takes a typed answer. Other agents take it as text. */
const outputTool = "StructuredOutput";

/** A reply in aimock's terms, for an agent that offers `tools`. Throws if a call needs the agent to be known, and it is not. */
export function toFixture(reply: Reply, tools: readonly string[]): FixtureResponse {
  if ("error" in reply) return errorFixture(reply);
  const { text, reasoning, usage: { inputTokens = 0, outputTokens = 0 } = {} } = reply;
  const usage = {
    prompt_tokens: inputTokens,
    completion_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
  };
  const toolCalls = callsOf(reply, tools).map((call) => toToolCall(call, tools));
  if (toolCalls.length === 0) {
    return { content: "output" in reply ? JSON.stringify(reply.output) : (text ?? ""), reasoning, usage };
  }
  return text === undefined ? { toolCalls, reasoning, usage } : { content: text, toolCalls, reasoning, usage };
}

/** Adds to one JSON event of aimock's what it cannot say: cached and reasoning tokens, and a tool's namespace. */
export function amend(json: string, path: string, usage: Usage = {}): string {
  const { inputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0, reasoningTokens = 0 } = usage;
  return rewriteJson(json, (value, key) => {
    if (value.type === "function_call" && typeof value.name === "string" && value.name.includes(".")) {
      const [namespace, name] = value.name.split(".");
      return { ...value, namespace, name };
    }
    if (key === "usageMetadata") return { ...value, cachedContentTokenCount: cacheReadTokens };
    if (key !== "usage") return value;
    if ("prompt_tokens" in value) return { ...value, prompt_tokens_details: { cached_tokens: cacheReadTokens } };
    if (!("input_tokens" in value)) return value;
    // Anthropic counts cached tokens beside the input, and OpenAI within it.
    return path.includes("/messages")
      ? {
          ...value,
          input_tokens: inputTokens - cacheReadTokens - cacheWriteTokens,
          cache_read_input_tokens: cacheReadTokens,
          cache_creation_input_tokens: cacheWriteTokens,
        }
      : {
          ...value,
          input_tokens_details: { cached_tokens: cacheReadTokens, cache_write_tokens: cacheWriteTokens },
          output_tokens_details: { reasoning_tokens: reasoningTokens },
        };
  });
}

function errorFixture({ error: status, message, retryAfterSeconds }: HttpError): FixtureResponse {
  const known = providerErrors[status] ?? { type: "api_error", message: "Internal server error" };
  return { status, error: { ...known, message: message ?? known.message }, retryAfter: retryAfterSeconds };
}

function callsOf(answer: Answer, tools: readonly string[]): readonly Call[] {
  if ("calls" in answer) return answer.calls;
  if ("output" in answer) return tools.includes(outputTool) ? [{ tool: outputTool, input: answer.output }] : [];
  return "shell" in answer || "write" in answer || "question" in answer || "input" in answer ? [answer] : [];
}

function toToolCall(call: Call, tools: readonly string[]): ToolCall {
  const { tool, input } = nativeCall(call, tools);
  return { id: `call_${randomUUID().replaceAll("-", "")}`, name: tool, arguments: JSON.stringify(input) };
}

function nativeCall(call: Call, tools: readonly string[]): NativeCall {
  if ("shell" in call) return recipeFor(tools).shell(call.shell, call.escalate ?? false);
  if ("write" in call) return recipeFor(tools).write(call.write.path, call.write.content);
  if ("hostTool" in call) return { tool: hostToolName(call.hostTool, tools), input: call.input };
  if ("question" in call) {
    const { question } = recipeFor(tools);
    if (question === undefined) throw new Error("This agent has no tool for asking the user.");
    return question(call.question);
  }
  if (call.mcp !== undefined) return { ...call, tool: recipeFor(tools).mcpTool(call.mcp, call.tool) };
  // A name that is not on offer is called as it stands, as a real model might.
  const prefixed = tools.find((name) => name.endsWith(`__${call.tool}`) || name.endsWith(`.${call.tool}`));
  return tools.includes(call.tool) ? call : { ...call, tool: prefixed ?? call.tool };
}

/** Agents put a prefix of their own before the name. The shortest match keeps `ticket` apart from `close_ticket`. */
function hostToolName(name: string, tools: readonly string[]): string {
  const [shortest] = tools
    .filter((tool) => tool === name || tool.endsWith(`_${name}`) || tool.endsWith(`.${name}`))
    .toSorted((first, second) => first.length - second.length);
  if (shortest === undefined) throw new Error(`The host tool ${name} is not among these tools: ${tools.join(", ")}`);
  return shortest;
}

/** Knows an agent by the tools that it offers. */
function recipeFor(tools: readonly string[]): Recipe {
  const recipe = Object.values(recipes).find(({ knownBy }) => knownBy.some((name) => tools.includes(name)));
  if (recipe === undefined) throw new Error(`No known agent offers these tools: ${tools.join(", ")}`);
  return recipe;
}
