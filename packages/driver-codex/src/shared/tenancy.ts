import { randomUUID } from "node:crypto";
import { deferred, DroverError, type Failure, type Opening, toFailure } from "@drover/core";
import { capture, sweep } from "@drover/process";
import { nowhere, ownPhases } from "../late-session.ts";
import type { CodexOptions } from "../options.ts";
import { Rpc } from "../rpc.ts";
import { closedByHost, readConfig, type Server, type ServerListener, type ServerProcess } from "../server.ts";
import type { SharedServer } from "./shared-server.ts";
import type { Tenant } from "./switchboard.ts";

/** A session's view of a shared server. Closing it or failing it ends that session alone. */
export async function moveIn(
  shared: SharedServer,
  options: CodexOptions,
  opening: Opening,
  listener: ServerListener,
): Promise<Server> {
  const { board } = shared;
  const name = randomUUID();
  const ended = deferred<Failure | undefined>();
  let server: ServerProcess | undefined;
  const redact = (text: string): string => server?.agent.redact(text) ?? text;
  /** Once the session has ended, nothing more is sent for it or told to it. */
  let isLive = true;
  const end = (failure?: Failure): void => {
    isLive = false;
    ended.resolve(failure);
  };
  const fail = (failure: Failure): void => end({ ...failure, message: redact(failure.message) });

  const rpc = new Rpc(
    (message) => {
      if (!server || !isLive) return;
      board.sending(tenant, message, server.rpc);
      server.agent.send(message);
    },
    redact,
    `${name}:`,
  );
  const tenant: Tenant = {
    isOpening: true,
    emit: listener.emit,
    backPressure: opening.listener.backPressure,
    deliver(line, message) {
      try {
        if (opening.raw) listener.emit({ type: "raw", line });
        const call = isLive && message && rpc.receive(message);
        if (call) listener.onCall(call, rpc);
      } catch (error) {
        fail(toFailure(error, "protocol"));
      }
    },
  };
  board.tenants.add(tenant);
  const unwatch = shared.watch(fail);
  const marking = marksFor([name, ...[opening.owner ?? []].flat()]);
  // Its failure is reported below, once the server is up.
  marking.catch(() => {});

  const closed = ended.promise.then(async (failure) => {
    unwatch();
    await Promise.allSettled([shared.leave(tenant), marking]);
    // What a command has daemonised outlives its thread.
    await sweep(name, options).catch(() => {});
    rpc.end(failure ?? closedByHost);
    return failure;
  });
  async function close(): Promise<void> {
    end();
    await closed;
  }
  const phase = ownPhases({ fail, closed, redact }, options, opening.signal);

  server = await phase("initialize", shared.started);
  for (const [line, message] of board.greeting) tenant.deliver(line, message);
  const [current, marks] = await phase("config/read", Promise.all([readConfig(rpc, shared.cwd), marking]));
  const { resume } = opening;
  // Codex also takes other spellings of an id, which would get past the check below.
  if (resume !== undefined && !/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(resume)) {
    await close();
    throw new DroverError("resume_failed", `"${resume}" is not the id of a Codex thread, which is a lower-case UUID.`);
  }
  // Codex would hand over the loaded thread, with the other session's access.
  if (resume !== undefined && !listener.forks && !board.claim(resume, tenant)) {
    await close();
    throw new DroverError("session_busy", `Codex thread ${resume} is open in another session. Close it there first.`);
  }
  return {
    agent: { pid: server.agent.pid, phase, closed, close, fail, redact },
    rpc,
    env: server.env,
    marks,
    ...current,
  };
}

/** The variable by which `sweep` and the watchdog find what belongs to `owner`, as a supervised process gets it. */
async function marksFor(owner: readonly string[]): Promise<Record<string, string>> {
  const script = 'printf %s "$DROVER_TAGS"';
  const { stdout } = await capture({ command: "/bin/sh", args: ["-c", script], env: {}, cwd: nowhere, owner });
  return { DROVER_TAGS: stdout };
}
