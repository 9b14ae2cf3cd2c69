import { DroverError, messageOf } from "@drover/core";
import type { HostConfig } from "../api/host-options.ts";

/** Has the host's `prepare` hook provide a session's workspace. A managed process has no agent, and gets no call. */
export async function prepareWorkspace(
  { prepare }: HostConfig,
  sessionId: string,
  cwd: string,
  signal: AbortSignal = new AbortController().signal,
): Promise<void> {
  if (!prepare || sessionId.startsWith("process:")) return;
  try {
    await prepare({ sessionId, cwd, signal });
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof DroverError) throw error;
    throw new DroverError("agent_exited", `The prepare hook could not provide ${cwd}: ${messageOf(error)}`);
  }
}
