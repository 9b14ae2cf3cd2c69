import type { RunOptions } from "@drover/backend";
import { type Driver, DroverError, type Environment, type Input } from "@drover/core";
import { agentproc, executor, executors } from "@drover/driver-agentproc";
import { buildEnvironment } from "@drover/process";
import type { Launch } from "./launch.ts";
import { listenTo, natives } from "./native.ts";
import type { Observer } from "./observer.ts";
import type { ProfileOptions } from "./options.ts";
import { nameOf, type Profile } from "./profile.ts";

/** What runs a profile. Nothing has started yet. */
export interface Agent {
  /** An AgentProc program, a one-shot CLI, or one of Drover's own drivers. */
  readonly kind: "command" | "executor" | "native";
  readonly driver: () => Driver | Promise<Driver>;
  readonly input: Input;
  readonly runOptions?: RunOptions<undefined>;
}

/** Chooses between a profile's executor and its command. Throws `invalid_options` if neither will do. */
export function chooseAgent(profile: Profile, launch: Launch, options: ProfileOptions, observer: Observer): Agent {
  const { executor: name = "", permission } = profile;
  const { command, args, driverOptions } = launch;
  const { message, attachments = [] } = options;
  const sessionId = options.sessionId || undefined;
  const table = new Map(Object.entries({ ...executors, ...options.executors }));

  const oneShot = table.get(name);
  if (oneShot) {
    if (sessionId && !oneShot.resumes)
      observer.warn(`The executor "${name}" keeps no sessions, so this turn starts afresh.`);
    return {
      kind: "executor",
      driver: () =>
        executor(oneShot, {
          ...driverOptions,
          sessionId: oneShot.resumes ? sessionId : undefined,
          hooks: observer.hooks(false),
        }),
      input: inWords(options),
    };
  }
  const native = natives.get(name);
  if (native) {
    return {
      kind: "native",
      driver: () => native(driverOptions, buildEnvironment(driverOptions, [])),
      input: inWords(options),
      runOptions: { ...listenTo(observer.hooks(false)), resume: sessionId },
    };
  }

  const unknown = `${nameOf(profile)}: "executor": there is no executor "${name}"`;
  if (!profile.command?.trim()) {
    const names = [...new Set([...natives.keys(), ...table.keys()])].toSorted();
    throw new DroverError("invalid_options", `${unknown}. Choose from ${names.join(", ")}, or give a command.`);
  }
  if (name) observer.warn(`${unknown}, so the command runs.`);
  const own = { command, args, permission, sessionId, sessionName: options.sessionName || undefined };
  return {
    kind: "command",
    driver: () => agentproc({ ...driverOptions, ...own, asksFirst: permission, hooks: observer.hooks(true) }),
    input: [
      ...(message === "" ? [] : [{ type: "text", text: message } as const]),
      // Through JSON, which drops the fields that are undefined.
      ...(attachments.length === 0
        ? []
        : [{ type: "native", message: JSON.parse(JSON.stringify({ attachments })) } as const]),
    ],
  };
}

/** Why this agent may not run, if it may not. */
export function refusalOf(profile: Profile, agent: Agent, host: Environment): string | undefined {
  if (profile.permission && agent.kind === "executor") {
    return (
      `${nameOf(profile)} has permission: true, but the executor "${profile.executor}" cannot ask for permission. ` +
      `Use ${[...natives.keys()].join(" or ")}, or remove the field.`
    );
  }
  // Without permission: true, nothing that the agent does is asked, whichever flags it has.
  if (!profile.permission && /^(0|false)$/i.test(host.AGENTPROC_AUTO_APPROVE?.trim() ?? "")) {
    return (
      `${nameOf(profile)} would auto-approve all that the agent does, which AGENTPROC_AUTO_APPROVE forbids. ` +
      "Use permission: true with an agent that can ask, or unset the variable."
    );
  }
  return undefined;
}

/** An executor takes only a prompt, so that is where it learns of the attachments. */
function inWords({ message, attachments = [] }: ProfileOptions): string {
  const list = attachments.map((attachment) => `Attachment: ${JSON.stringify(attachment)}`).join("\n");
  return [message, list].filter(Boolean).join("\n\n");
}
