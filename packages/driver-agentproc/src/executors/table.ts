import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { DroverError, type InstallRecipe, providerKeys } from "@drover/core";
import {
  cursorDecoder,
  decodeCodeBuddy,
  decodeGemini,
  decodeKimi,
  decodeOpencode,
  grokDecoder,
  qwenDecoder,
} from "./decoders.ts";
import type { Executor } from "./definition.ts";

/** The built-in executors. Those without `verified` follow AgentProc's description, and have never been run. */
export const executors = byName({
  "gemini-cli": {
    command: "gemini",
    install: npm("@google/gemini-cli"),
    verified: "0.72.0",
    variables: [
      /^GEMINI_(API_KEY|SANDBOX|CLI_HOME)$/,
      /^GOOGLE_(API_KEY|APPLICATION_CREDENTIALS|(CLOUD|GENAI|GEMINI)_\w+)$/,
    ],
    resumes: true,
    modelVariable: "GEMINI_MODEL",
    projectFiles: [".gemini", ".agents", ".env"],
    launch: ({ message, sessionId, model, env }) => ({
      args: geminiStyle(sessionId, model, env.GEMINI_SANDBOX),
      stdin: geminiInput(message),
      // It does not run unattended in a folder that it does not trust.
      env: { GEMINI_CLI_TRUST_WORKSPACE: "true", GEMINI_CLI_NO_RELAUNCH: "true" },
    }),
    decoder: () => decodeGemini,
  },
  "qwen-code": {
    command: "qwen",
    install: npm("@qwen-code/qwen-code"),
    verified: "0.24.4",
    variables: [...providerKeys, "DASHSCOPE_API_KEY", /^OPENAI_(BASE_URL|MODEL)$/, /^QWEN_(HOME|SANDBOX)$/],
    resumes: true,
    modelVariable: "QWEN_MODEL",
    projectFiles: [".qwen", ".agents", ".env", ".mcp.json", ".lsp.json"],
    launch: ({ message, sessionId, model, env }) => ({
      args: geminiStyle(sessionId, model, env.QWEN_SANDBOX),
      stdin: geminiInput(message),
    }),
    decoder: qwenDecoder,
  },
  opencode: {
    command: "opencode",
    install: npm("opencode-ai"),
    verified: "1.19.5",
    variables: [...providerKeys, /^OPENCODE_(CONFIG(_DIR|_CONTENT)?|DISABLE_\w+)$/],
    resumes: true,
    modelVariable: "OPENCODE_MODEL",
    projectFiles: [".opencode", "opencode.json", "opencode.jsonc"],
    launch: ({ message, sessionId, model, cwd }) => ({
      args: ["run", "--auto", "--format", "json", ...flag("--session", sessionId), ...flag("--model", model)],
      stdin: message,
      // It prefers this to its real working directory.
      env: { PWD: resolve(cwd) },
    }),
    decoder: () => decodeOpencode,
  },
  pi: {
    command: "pi",
    install: npm("@earendil-works/pi-coding-agent"),
    verified: "1.11.0",
    variables: [...providerKeys, /^PI_(CODING_AGENT_DIR|OFFLINE|NO_EXTENSIONS)$/],
    resumes: true,
    modelVariable: "PI_MODEL",
    projectFiles: [],
    launch({ message, sessionId, model, env, trustProject }) {
      const id = sessionId || randomUUID();
      // This approves the repository's configuration. Pi never asks about tools.
      const trust = trustProject ? "--approve" : "--no-approve";
      const extensions = env.PI_NO_EXTENSIONS === "0" ? [] : ["--no-extensions"];
      // With `--session-id`, a lost conversation would silently start anew.
      const args = [
        "-p",
        trust,
        ...extensions,
        sessionId ? "--session" : "--session-id",
        id,
        ...flag("--model", model),
      ];
      return { args, stdin: message, sessionId: id };
    },
  },
  cursor: {
    command: "agent",
    variables: [/^CURSOR_(API_KEY|FORCE)$/],
    resumes: true,
    modelVariable: "CURSOR_MODEL",
    launch: ({ message, sessionId, model, env }) => ({
      args: [
        "-p",
        operand(message),
        "--output-format",
        "stream-json",
        "--stream-partial-output",
        ...((env.CURSOR_FORCE ?? "1") === "1" ? ["--yolo"] : []),
        ...flag("--model", model),
        ...flag("--resume", sessionId),
      ],
    }),
    decoder: cursorDecoder,
  },
  codebuddy: {
    command: "codebuddy",
    variables: [/^CODEBUDDY_(API_KEY|DISALLOW_TOOLS)$/],
    resumes: true,
    modelVariable: "CODEBUDDY_MODEL",
    launch: ({ message, sessionId, model, env }) => ({
      args: [
        "-p",
        operand(message),
        "--output-format",
        "stream-json",
        "--dangerously-skip-permissions",
        ...flag("--disallowedTools", env.CODEBUDDY_DISALLOW_TOOLS ?? "AskUserQuestion"),
        ...flag("--model", model),
        ...flag("-r", sessionId),
      ],
    }),
    decoder: () => decodeCodeBuddy,
  },
  "kimi-code": {
    command: "kimi",
    variables: [/^(KIMI|MOONSHOT)_API_KEY$/],
    resumes: true,
    modelVariable: "KIMI_MODEL",
    launch({ message, sessionId, model }) {
      const id = sessionId || randomUUID();
      const args = ["--print", "-p", operand(message), "--output-format=stream-json", "--session", id];
      return { args: [...args, ...flag("--model", model)], sessionId: id };
    },
    decoder: () => decodeKimi,
  },
  "grok-build": {
    command: "grok",
    variables: ["XAI_API_KEY"],
    resumes: true,
    modelVariable: "GROK_MODEL",
    launch: ({ message, sessionId, model }) => ({
      args: [
        "-p",
        operand(message),
        "--output-format",
        "streaming-json",
        "--always-approve",
        "--no-auto-update",
        ...flag("-m", model),
        ...flag("-r", sessionId),
      ],
    }),
    decoder: grokDecoder,
    alwaysGivesFinal: true,
  },
  agy: {
    command: "agy",
    variables: ["AGY_DANGEROUSLY_SKIP_PERMISSIONS"],
    resumes: true,
    modelVariable: "AGY_MODEL",
    launch({ message, sessionId, model, env }) {
      const id = sessionId || randomUUID();
      const skip = (env.AGY_DANGEROUSLY_SKIP_PERMISSIONS ?? "1") === "1" ? ["--dangerously-skip-permissions"] : [];
      return {
        args: ["--print", "--conversation", id, ...skip, ...flag("--model", model), "--", message],
        sessionId: id,
      };
    },
  },
  aider: {
    command: "aider",
    install: { command: "pipx", args: ["install", "aider-chat"] },
    variables: providerKeys,
    modelVariable: "AIDER_MODEL",
    launch: ({ message, model }) => ({
      args: [
        `--message=${message}`,
        "--yes-always",
        "--no-show-release-notes",
        "--no-stream",
        ...flag("--model", model),
      ],
    }),
  },
  deepseek: {
    command: "deepseek",
    variables: ["DEEPSEEK_API_KEY"],
    modelVariable: "DEEPSEEK_MODEL",
    launch: ({ message, model }) => ({ args: ["exec", "-p", operand(message), ...flag("--model", model)] }),
  },
  dsh: {
    command: "dsh",
    install: npm("@deepseek-ai/dsh"),
    variables: ["DEEPSEEK_API_KEY"],
    launch: ({ message }) => ({ args: ["--profile", "headless", "--", message] }),
  },
});

/** The name of a built-in executor. */
export type ExecutorName = keyof typeof executors;

function byName<Name extends string>(table: Record<Name, Omit<Executor, "name">>): Readonly<Record<Name, Executor>>;
function byName(table: Record<string, Omit<Executor, "name">>): Readonly<Record<string, Executor>> {
  return Object.fromEntries(Object.entries(table).map(([name, entry]) => [name, { name, ...entry }]));
}

function npm(name: string): InstallRecipe {
  return { command: "npm", args: ["install", "-g", name] };
}

function flag(name: string, value: string | undefined): string[] {
  if (value?.startsWith("-")) throw new DroverError("invalid_options", `The value of ${name} cannot start with "-".`);
  return value ? [name, value] : [];
}

/** Whether `-p` takes a value or is a switch, no parser takes a word that starts with a space for a flag. */
function operand(message: string): string {
  return message.startsWith("-") ? ` ${message}` : message;
}

function geminiStyle(sessionId: string, model: string | undefined, sandbox: string | undefined): string[] {
  const unconfined = sandbox === "false" ? ["--sandbox=false"] : [];
  return [
    "--output-format",
    "stream-json",
    "--yolo",
    ...unconfined,
    ...flag("--model", model),
    ...flag("--resume", sessionId),
  ];
}

/** Gemini CLI and Qwen Code cut their input at 8 MiB, and run one that starts with a slash as a command. */
function geminiInput(message: string): string {
  if (Buffer.byteLength(message) >= 8 * 1024 * 1024) {
    throw new DroverError("too_large", "This CLI reads at most 8 MiB of a prompt. Put the content in a file.");
  }
  return message.startsWith("/") ? ` ${message}` : message;
}
