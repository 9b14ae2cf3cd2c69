import { randomUUID } from "node:crypto";
import type { AgentEvent, Connection, Driver, DriverOptions, OpenOptions } from "@drover/core";
import { processesGone } from "../effects/processes.ts";
import { type Workspace, workspace } from "../effects/workspace.ts";
import type { AgentName } from "../model/agents.ts";
import type { AgentOptions, OfflineAgent } from "../model/home.ts";
import { type OfflineModel, offlineModel } from "../model/offline-model.ts";
import { type Talk, talkTo } from "./talk.ts";

/** The driver under test, and the agent behind it. */
export interface Subject {
  readonly agent: AgentName;
  /** Makes the driver. Pass the options on: they lead the agent to the offline model. */
  readonly driver: (options: DriverOptions) => Driver;
  /** A model that the agent accepts and that is not its default. Give both names if the API gets another one. */
  readonly otherModel: string | { readonly chosen: string; readonly called: string };
}

/** What the cases of one group work with, one after the other. */
export interface Rig {
  readonly model: OfflineModel;
  readonly agent: OfflineAgent;
  readonly work: Workspace;
  readonly driver: Driver;
  readonly otherModel: Exclude<Subject["otherModel"], string>;
  /** The group's connection, which may have had turns. It is opened if there is none, or the last one has closed. */
  readonly talk: () => Promise<Talk>;
  /** Closes the group's connection, and opens the next one. It has `full` access unless told otherwise. */
  readonly reopen: (options: OpenOptions, start?: Driver["open"]) => Promise<Talk>;
  /** A command that runs until it is stopped, and a marker that only its processes have. */
  readonly endless: { readonly shell: string; readonly marker: string };
  /** Removes everything, and rejects if a process is left once the connection is closed. */
  readonly close: () => Promise<void>;
}

/** The names look harmless, so that an agent's own filter for secrets cannot pass a case for its driver. */
export const hostVariables = { HOST_ONLY: "host-only-value", HANDED_ON: "handed-on-value" };

/** Makes a rig. No agent starts until a case asks for one. */
export async function buildRig(
  subject: Subject,
  options: AgentOptions,
  settings: (rig: Rig) => OpenOptions,
): Promise<Rig> {
  const marker = `endless-${randomUUID()}`;
  const model = await offlineModel();
  const work = await workspace({ files: { [marker]: "" } });
  const remove = (): Promise<unknown> => Promise.all([model.close(), work.close()]);
  let agent: OfflineAgent;
  let driver: Driver;
  try {
    agent = await model.agent(subject.agent, options);
    driver = subject.driver({ baseEnv: { ...agent.env, ...hostVariables }, passEnv: ["HANDED_ON"] });
  } catch (error) {
    await remove();
    throw error;
  }

  let current: Talk | undefined;
  const reopen: Rig["reopen"] = async (more, start = (all) => driver.open(all)) => {
    await current?.connection.close();
    const events: AgentEvent[] = [];
    const listener = { emit: (event: AgentEvent): void => void events.push(event) };
    const connection: Connection = await start({ cwd: work.cwd, access: "full", listener, ...more });
    void connection.closed.then(() => current?.connection === connection && (current = undefined));
    return (current = talkTo(connection, events));
  };

  const { otherModel } = subject;
  const rig: Rig = {
    model,
    agent,
    work,
    driver,
    otherModel: typeof otherModel === "string" ? { chosen: otherModel, called: otherModel } : otherModel,
    talk: async () => current ?? reopen(settings(rig)),
    reopen,
    endless: { shell: `tail -f ${marker}`, marker },
    async close() {
      await current?.connection.close();
      await processesGone(agent.home, 0).finally(remove);
    },
  };
  return rig;
}
