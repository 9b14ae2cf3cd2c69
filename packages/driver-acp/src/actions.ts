import { isAbsolute, join } from "node:path";
import { type Action, headline } from "@drover/core";
import type { Fields, Quirks } from "./preset.ts";
import { kindOf } from "./tool-calls.ts";
import { dig, listOf, textAt } from "./wire.ts";

/** What a permission request asks for. `toolCall` holds all that the agent has said of the call. */
export function toAction(toolCall: Fields, toolCallId: string | undefined, cwd: string, quirks: Quirks): Action {
  const does = kindOf(toolCall);
  const kind = does === "command" || does === "edit" || does === "fetch" ? does : "other";
  const command = kind === "command" ? (commandIn(toolCall) ?? quirks.commandOf?.(toolCall)) : undefined;
  const paths = kind === "edit" && quirks.listsEditPaths?.(toolCall) !== false ? editPaths(toolCall, cwd) : undefined;
  const action: Action = {
    kind,
    title: headline(textAt(toolCall, "title") || command || "Use a tool"),
    ...(command !== undefined && { command }),
    ...(paths && { paths }),
    input: inputOf(toolCall, kind),
    ...(toolCallId !== undefined && { toolCallId }),
  };
  return quirks.action?.(toolCall, action) ?? action;
}

/** All that defines the action, since a late grant goes by it. Some agents give no input, and none names the tool in it. */
function inputOf(toolCall: Fields, kind: Action["kind"]): unknown {
  const { rawInput, title, content } = toolCall;
  if (kind === "command") return rawInput ?? {};
  if (kind === "edit") return rawInput ?? { content };
  return { tool: title, arguments: rawInput ?? content };
}

function commandIn(toolCall: Fields): string | undefined {
  const command = dig(toolCall, "rawInput", "command");
  if (!Array.isArray(command)) return textAt(command);
  const quote = (word: string): string => (/^[\w./=:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  return command.map(String).map(quote).join(" ");
}

/**
 * Every path of an edit, or nothing where there is a doubt. The host grants an edit whose paths all lie in the
 * workspace, so a path too many costs a question, and a path too few is a hole.
 */
function editPaths(toolCall: Fields, cwd: string): string[] | undefined {
  const diffs = listOf(toolCall.content).filter((item) => dig(item, "type") === "diff");
  const declared = [...listOf(toolCall.locations), ...diffs].map((item) => textAt(item, "path") ?? "");
  if (declared.length === 0 || !declared.every((path) => isAbsolute(path))) return undefined;
  const named = [...pathsIn(toolCall.rawInput, "")];
  if (named.some((path) => !isAbsolute(path) && /^~|^\w+:|(^|\/)\.\.(\/|$)/.test(path))) return undefined;
  const paths = new Set([...declared, ...named.map((path) => (isAbsolute(path) ? path : join(cwd, path)))]);
  return toolCall.kind === "move" && paths.size < 2 ? undefined : [...paths];
}

const pathKey = /paths?$|^(file|filename|destination|dest|target|to|from)$/i;
const contentKey = /(content|string|text)s?$/i;
const patchHeader = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)$/gm;

/** `locations` tends to leave out where a file moves to. The tool's own input has it. */
function* pathsIn(value: unknown, key: string): Generator<string> {
  if (typeof value === "string") {
    if (pathKey.test(key) ? value !== "" : !contentKey.test(key) && /^\/[^\n]*$/.test(value)) yield value;
    for (const [, path = ""] of value.matchAll(patchHeader)) yield path.trim();
  } else if (typeof value === "object" && value !== null) {
    for (const [name, inner] of Object.entries(value)) {
      if (isAbsolute(name)) yield name;
      yield* pathsIn(inner, Array.isArray(value) ? key : name);
    }
  }
}
