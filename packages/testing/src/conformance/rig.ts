import assert from "node:assert/strict";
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
  /** A model that the agent accepts and that is not its default. */
  readonly otherModel: string;
}

/** What one case works with. None of it is shared with another case. */
export interface Rig {
  readonly model: OfflineModel;
  readonly agent: OfflineAgent;
  readonly work: Workspace;
  readonly otherModel: string;
  /** Opens a connection in the workspace, with `full` access unless told otherwise. */
  readonly open: (options?: OpenOptions, driverOptions?: DriverOptions) => Promise<Talk>;
  /** A command that runs until it is stopped, and a marker that only its processes have. */
  readonly endless: { readonly shell: string; readonly marker: string };
}

/** Runs `check` on a new rig. Whatever it checks, no process may be left once its connections are closed. */
export async function withRig(
  subject: Subject,
  options: AgentOptions,
  check: (rig: Rig) => Promise<void>,
): Promise<void> {
  const marker = `endless-${randomUUID()}`;
  await using model = await offlineModel();
  await using work = await workspace({ files: { [marker]: "" } });
  const agent = await model.agent(subject.agent, options);
  const connections: Connection[] = [];

  const open: Rig["open"] = async (openOptions, driverOptions) => {
    const events: AgentEvent[] = [];
    const driver = subject.driver({ ...agent.options, ...driverOptions });
    const listener = { emit: (event: AgentEvent): void => void events.push(event) };
    const connection = await driver.open({ cwd: work.cwd, access: "full", listener, ...openOptions });
    connections.push(connection);
    return talkTo(connection, events);
  };

  try {
    const endless = { shell: `tail -f ${marker}`, marker };
    await check({ model, agent, work, open, endless, otherModel: subject.otherModel });
  } finally {
    await Promise.all(connections.map((connection) => connection.close()));
  }
  await processesGone(agent.home, 0);
  assert.deepEqual(model.refused, [], "the agent tried to reach other addresses");
}
