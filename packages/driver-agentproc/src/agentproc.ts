import { basename } from "node:path";
import { type Driver, DroverError, type Opening, type OpenOptions, parseOptions, prepareOpen } from "@drover/core";
import { buildEnvironment, toJsonLine } from "@drover/process";
import { z } from "zod";
import { connect } from "./connection.ts";
import type { Prompt } from "./input.ts";
import { type OneShotOptions, oneShotOptionsSchema } from "./options.ts";
import { type Listening, type Run, runTurn } from "./turn.ts";
import { classifyLine, isSessionId, protocolVersion, type WireEvent } from "./wire.ts";

/** What `agentproc()` takes. */
export interface AgentprocOptions extends Omit<OneShotOptions, "model"> {
  /** One executable. It is never split, and no shell reads it. */
  readonly command: string;
  readonly args?: readonly string[];
  /** Opens the permission channel, whose requests become approvals. Default: false. */
  readonly permission?: boolean;
  /** Vouches that the program asks before it edits, runs a command or uses the network. Drover cannot check that. */
  readonly asksFirst?: boolean;
  /** Default: `default`. */
  readonly sessionName?: string;
}

const optionsSchema = oneShotOptionsSchema
  .omit({ model: true })
  .extend({
    command: z.string().min(1),
    args: z.array(z.string()).optional(),
    permission: z.boolean().optional(),
    asksFirst: z.boolean().optional(),
    sessionName: z.string().optional(),
  })
  .refine((given) => given.permission || !given.asksFirst, "asksFirst needs permission: true");

/** Drives a program that speaks AgentProc, with one process for each turn. */
export function agentproc(options: AgentprocOptions): Driver {
  parseOptions(optionsSchema, options, "agentproc()");
  const name = basename(options.command);
  return {
    id: "agentproc",
    async open(given) {
      const opening = prepare(name, options, given);
      return connect(name, opening, (prompt, sessionId) => (turn) => {
        return runTurn(describeRun(name, options, prompt, sessionId), opening, options, turn);
      });
    },
  };
}

function prepare(name: string, options: AgentprocOptions, given: OpenOptions = {}): Opening {
  // The id goes only on stdin, so it may be one that could not go on a command line.
  const { resume = options.sessionId, ...rest } = given;
  const opening = prepareOpen("agentproc", rest);
  if (resume !== undefined && !isSessionId(resume)) {
    throw new DroverError("invalid_options", 'agentproc.open(): "resume": not a session id');
  }
  if (opening.model !== undefined) {
    throw new DroverError("unsupported", `AgentProc has no way to name a model. Give it to ${name} in args or env.`);
  }
  if (opening.access !== "full" && !options.asksFirst) {
    const remedy = 'Use access: "full", or pass permission: true and asksFirst: true if you know that it does.';
    const cause = `${name} is not known to ask before it acts`;
    throw new DroverError("unsupported", `The access "${opening.access}" cannot be enforced: ${cause}. ${remedy}`);
  }
  return { ...opening, resume };
}

function describeRun(name: string, options: AgentprocOptions, prompt: Prompt, sessionId = ""): Run<WireEvent> {
  const { command, args = [], permission = false, sessionName = "default", hooks } = options;
  const stdin = toJsonLine({
    type: "turn",
    message: prompt.message,
    session_id: sessionId,
    session_name: sessionName,
    protocol_version: protocolVersion,
    ...(prompt.attachments.length > 0 && { attachments: prompt.attachments }),
    ...(permission && { permission }),
  });
  return {
    name,
    command,
    args,
    stdin,
    isSessionId,
    env: buildEnvironment(options, []),
    asks: permission,
    resuming: sessionId !== "",
    parse(line) {
      const event = classifyLine(line);
      return event.kind === "malformed" ? undefined : event;
    },
    // Hooks are told of each line by itself.
    deltas: hooks ? undefined : { textField: ({ kind }) => (kind === "partial" ? "text" : undefined) },
    take(event, line, turn) {
      hooks?.onEvent?.(event, line);
      takeEvent(event, turn, permission);
    },
  };
}

function takeEvent(event: WireEvent, { transcript, approvals, emit }: Listening, asks: boolean): void {
  if (event.kind === "malformed") return;
  const sessionId = event.session_id;
  switch (event.kind) {
    case "partial":
      return transcript.add({ sessionId, partial: event.value, role: event.role });
    case "result":
      return transcript.add({ sessionId, final: event.value, usage: event.usage });
    case "error":
      transcript.add({ sessionId, error: event.value, usage: event.usage });
      return approvals.close();
    case "permission_request":
      transcript.add({ sessionId });
      if (asks) return approvals.ask(event.value);
      return emit({ type: "notice", level: "warning", message: "A permission request is ignored: permission is off." });
  }
}
