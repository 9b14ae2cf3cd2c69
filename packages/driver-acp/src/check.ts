import { buildEnvironment, checkProgram } from "@drover/acp-transport-stdio";
import { accessLevels, DroverError, type Opening, prepareOpen, type Problem, type Readiness } from "@drover/core";
import { enforceable, explainLimit } from "./access.ts";
import type { Agent } from "./agent.ts";
import { localAgent, type Program } from "./launch.ts";
import { type Link, startLink } from "./link.ts";
import { openSession } from "./open-session.ts";
import type { PresetOptions } from "./options.ts";
import { dig, offers } from "./wire.ts";

const loginStates = new Map<unknown, Readiness["loggedIn"]>([
  ["authenticated", "yes"],
  ["not_required", "yes"],
  ["unauthenticated", "no"],
]);

/** Whether the program is there and speaks ACP. It is started in a folder that holds no project, and gets no prompt. */
export async function check(
  program: Program,
  options: PresetOptions,
  versionArgs?: readonly string[] | null,
): Promise<Readiness> {
  const agent = localAgent(program, options);
  const access = enforceable(agent);
  const command = options.executable ?? program.command;
  const env = buildEnvironment(options, program.variables);
  const spec = { command, env, options, versionArgs, recipe: program.install, loginCommand: program.login };
  const readiness = await checkProgram(spec, async () => {
    const opening = prepareOpen(program.id, { cwd: "/", access: access[0], model: options.model });
    const link = await startLink(agent, opening);
    try {
      const loggedIn = await link.channel.phase("login", askLogin(link, opening));
      const version = link.greeting.agentInfo?.version;
      return { loggedIn, access, ...(version !== undefined && { version }) };
    } finally {
      await link.channel.close();
    }
  });
  return { ...readiness, problems: [...readiness.problems, ...caveats(agent, readiness)] };
}

// `authenticate` is never called here: it can open a browser.
async function askLogin(link: Link, opening: Opening): Promise<Readiness["loggedIn"]> {
  try {
    if (offers(link.greeting, "auth", "status")) {
      return loginStates.get(dig(await link.rpc.request("auth/status", {}), "state")) ?? "unknown";
    }
    if (!link.profile.needsLoginToOpen) return "unknown";
    await openSession(link, opening, false);
    return "yes";
  } catch (error) {
    return error instanceof DroverError && error.code === "auth" && link.authMethod === undefined ? "no" : "unknown";
  }
}

function caveats(agent: Agent, { access, version }: Readiness): Problem[] {
  const { name, verified } = agent.profile;
  const messages = [
    access.length > 0 && access.length < accessLevels.length && explainLimit(agent),
    version !== undefined &&
      verified?.versions.includes(version) === false &&
      `Drover was verified with ${name} ${verified.versions.join(", ")}, and this is ${version}.`,
  ];
  return messages.flatMap((message) => (message ? [{ level: "warning", message }] : []));
}
