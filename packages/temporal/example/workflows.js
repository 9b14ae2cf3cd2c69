import { droverSession } from "@drover/temporal/workflow";

/** Has an agent make a change and then report on it, in one conversation. */
export async function change(cwd, task) {
  const session = droverSession({ driver: "claude", cwd, access: "workspace-write", portable: true });
  session.handleUpdates();
  try {
    await session.send(task);
    return (await session.send("Summarise what you changed.")).text;
  } finally {
    await session.close();
  }
}
