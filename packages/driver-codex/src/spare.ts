import { type Connection, DroverError, type Opening, type OpenOptions, prepareOpen, type Spare } from "@drover/core";
import { decline } from "./approvals.ts";
import { nowhere, ownPhases, requireFolder, serverKey } from "./late-session.ts";
import type { CodexOptions } from "./options.ts";
import type { SandboxCheck } from "./sandbox.ts";
import { readConfig, type ServerListener, type ServerSource } from "./server.ts";

/** What a spare needs from its driver. */
export interface SpareParts {
  readonly source: ServerSource;
  readonly checkSandbox: SandboxCheck;
  readonly open: (source: ServerSource, opening: Opening) => Promise<Connection>;
}

/** Starts a server that has shaken hands and tried its sandbox. Its thread starts once the workspace is known. */
export async function startSpare(
  options: CodexOptions,
  { access, owner, signal }: OpenOptions = {},
  { source, checkSandbox, open }: SpareParts,
): Promise<Spare> {
  let session: { readonly opening: Opening; readonly listener: ServerListener } | undefined;
  /** What the server said before it had a session, such as a warning about the user's configuration. */
  const backlog: (() => void)[] = [];
  function relay(deliver: () => void): void {
    if (session) deliver();
    // A shared server repeats that itself, and never falls silent.
    else if (!options.share) backlog.push(deliver);
  }
  const backPressure = (): Promise<void> | undefined => session?.opening.listener.backPressure();
  const early = prepareOpen("codex", { cwd: nowhere, access, owner, signal, raw: true, listener: { backPressure } });
  const key = serverKey(options, early);
  const server = await source(early, {
    emit: (event) => relay(() => (event.type !== "raw" || session?.opening.raw) && session?.listener.emit(event)),
    onCall(call, rpc) {
      if (!session && call.id !== undefined) decline(call, rpc);
      else relay(() => session?.listener.onCall(call, rpc));
    },
  });
  if (early.access !== "full") await server.agent.phase("sandbox", checkSandbox(server));

  let isFree = true;
  void server.agent.closed.then(() => (isFree = false));
  const fits = (opening: Opening): boolean => isFree && serverKey(options, opening) === key;

  const takeOver: ServerSource = async (opening, listener) => {
    session = { opening, listener };
    for (const deliver of backlog.splice(0)) deliver();
    const phase = ownPhases(server.agent, options, opening.signal);
    // The user may have added an MCP server since, and its tools have to be asked about.
    const reading = Promise.all([readConfig(server.rpc, nowhere), requireFolder(opening.cwd)]);
    const [current] = await phase("config/read", reading);
    return { ...server, ...current, agent: { ...server.agent, phase } };
  };

  return {
    fits: (given) => fits(prepareOpen("codex", given)),
    async open(given) {
      const opening = prepareOpen("codex", given);
      if (!fits(opening)) throw new DroverError("invalid_options", "This spare Codex does not fit. Ask fits() first.");
      isFree = false;
      // A shared spare only keeps the server up until the session has joined it.
      return options.share ? open(source, opening).finally(server.agent.close) : open(takeOver, opening);
    },
    closed: server.agent.closed,
    close() {
      isFree = false;
      return server.agent.close();
    },
  };
}
