import {
  agentSessionIdSchema,
  DroverError,
  type Opening,
  parseOptions,
  prepareOpen,
  type ProgramDriver,
} from "@drover/core";
import { buildEnvironment, checkProgram, installProgram } from "@drover/process";
import { z } from "zod";
import { connect, type PlanTurn } from "../connection.ts";
import { textOnly } from "../input.ts";
import { type OneShotOptions, oneShotOptionsSchema } from "../options.ts";
import { runTurn } from "../turn.ts";
import { type Executor, executorSchema } from "./definition.ts";
import { describeRun } from "./run.ts";
import { type ExecutorName, executors } from "./table.ts";
import { requireTrust } from "./trust.ts";

/** What `executor()` takes. */
export interface ExecutorOptions extends OneShotOptions {
  /** The CLI's path, or another name to look up on `PATH`. */
  readonly executable?: string;
}

const optionsSchema = oneShotOptionsSchema.extend({ executable: z.string().min(1).optional() });

/** Drives a one-shot CLI: one of `executors` by name, or your own. It cannot ask, so it needs `access: "full"`. */
export function executor(which: ExecutorName | (string & {}) | Executor, options: ExecutorOptions = {}): ProgramDriver {
  parseOptions(optionsSchema, options, "executor()");
  const listed = find(which);
  const cli = { ...listed, command: options.executable ?? listed.command };
  const variables = [...(cli.variables ?? []), ...(cli.modelVariable ? [cli.modelVariable] : [])];
  const environment = (): Record<string, string> => buildEnvironment(options, variables);
  return {
    id: cli.name,
    async open(given = {}) {
      const { resume = options.sessionId, model = options.model } = given;
      const opening = prepareOpen(cli.name, { ...given, resume, model });
      const env = environment();
      refuseSettings(cli, opening);
      requireTrust(cli, opening, env);
      return connect(cli.name, opening, planner(cli, opening, options, env));
    },
    check: () =>
      checkProgram({ command: cli.command, env: environment(), options, recipe: cli.install }, async () => ({
        loggedIn: "unknown",
        access: ["full"],
        problems: cli.verified ? [] : [{ level: "warning", message: `The executor ${cli.name} is unverified.` }],
      })),
    async install(how) {
      if (cli.install) return installProgram(cli.install, options, how);
      throw new DroverError("not_installed", `${cli.name} is installed by hand: put "${cli.command}" on PATH.`);
    },
  };
}

function find(which: string | Executor): Executor {
  if (typeof which !== "string") {
    parseOptions(executorSchema, which, "executor()");
    return which;
  }
  const found = Object.values(executors).find(({ name }) => name === which);
  if (found) return found;
  const names = Object.keys(executors).join(", ");
  throw new DroverError("invalid_options", `There is no executor "${which}". Choose from: ${names}.`);
}

function refuseSettings({ name, resumes, modelVariable }: Executor, { access, resume, model }: Opening): void {
  if (access !== "full") {
    const remedy = 'Use access: "full", and confine it with a launcher.';
    throw new DroverError("unsupported", `The access "${access}" cannot be enforced: ${name} cannot ask. ${remedy}`);
  }
  if (model !== undefined && !modelVariable) {
    throw new DroverError("unsupported", `${name} has no way to take model. Leave that out.`);
  }
  if (resume !== undefined && !resumes) {
    throw new DroverError("resume_failed", `${name} cannot continue a conversation. Start a new session.`);
  }
}

function planner(cli: Executor, opening: Opening, options: OneShotOptions, env: Record<string, string>): PlanTurn {
  const { cwd, trustProject } = opening;
  const model = opening.model ?? ((cli.modelVariable && env[cli.modelVariable]?.trim()) || undefined);
  const isSessionId = (id: string): boolean => agentSessionIdSchema.safeParse(id).success;
  let turns = 0;
  return (prompt, sessionId = "") => {
    // An earlier turn may have fetched or written configuration.
    requireTrust(cli, opening, env);
    const launch = cli.launch({ message: textOnly(cli.name, prompt), sessionId, model, env, cwd, trustProject });
    const run = describeRun(cli, launch, options.maxLineBytes);
    const composed = buildEnvironment({ baseEnv: {}, env: { ...env, ...launch.env } }, []);
    return (turn) => {
      if (turns++ > 0 && sessionId === "") {
        turn.emit({ type: "notice", level: "warning", message: `${cli.name} does not remember the earlier turns.` });
      }
      return runTurn({ ...run, env: composed, isSessionId, resuming: sessionId !== "" }, opening, options, turn);
    };
  };
}
