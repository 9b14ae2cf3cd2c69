/** Imports a package from `bench/peers`. The build does not need it, so the caller states the part that it uses. */
export async function loadPeer<Module>(name: string): Promise<Module> {
  const loader = new URL("../../peers/load.js", import.meta.url);
  const { load }: { load: (name: string) => Promise<Module> } = await import(loader.href);
  return load(name);
}

/** Reads a peer's stream to its end, which comes when the agent has exited. */
export async function drain(messages: AsyncIterator<unknown>): Promise<void> {
  while (!(await messages.next()).done);
}
