import { type AgentProcess, type AgentSpec, startAgent } from "@drover/process";
import type { PrivateFolder } from "./private-folder.ts";

/** The client's end of a link to an agent. Messages arrive by callback: a web stream costs more than parsing them. */
export type Channel = Omit<AgentProcess, "pid">;

/** What `startChild` takes. */
export interface ChildSpec extends AgentSpec {
  /** Removed once the agent's processes are gone, or if it cannot start. */
  readonly folder?: PrivateFolder;
}

/** Starts a supervised agent that speaks ACP on its stdin and stdout. */
export async function startChild({ folder, ...spec }: ChildSpec): Promise<Channel> {
  if (!folder) return startAgent(spec);
  const cleanUp = async (error: unknown): Promise<never> => {
    await folder.remove();
    throw error;
  };
  const agent = await startAgent(spec).catch(cleanUp);
  const closed = agent.closed.finally(() => folder.remove());
  return {
    ...agent,
    closed,
    phase: (name, work) => agent.phase(name, work).catch(cleanUp),
    async close() {
      await Promise.all([agent.close(), closed]);
    },
  };
}
