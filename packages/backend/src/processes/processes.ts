import { randomUUID } from "node:crypto";
import {
  driverOptionsSchema,
  DroverError,
  type Limits,
  limitsSchema,
  parseOptions,
  type SessionInfo,
  type TurnResult,
} from "@drover/core";
import { z } from "zod";
import type { HostParts } from "../api/host-parts.ts";
import { type ListOptions, listSessions } from "../api/list.ts";
import { openSession } from "../api/open-session.ts";
import { type Pruned, type PruneOptions, pruneSessions } from "../api/prune.ts";
import { sessionHandle } from "../api/session-handle.ts";
import { type ManagedProcess, processHandle, runId, sessionIdOf } from "./managed-process.ts";
import { processDriver, processDriverName, type ProcessSpec } from "./process-driver.ts";

/** Runs any executable under the same supervisor, store and limits as an agent. */
export interface Processes {
  /** Resolves once it runs. Starting a known `id` again gives that process, and runs nothing. */
  start(options: ProcessOptions): Promise<ManagedProcess>;
  /** Throws `session_not_found`. */
  get(id: string): Promise<ManagedProcess>;
  list(
    options?: Omit<ListOptions, "driver" | "status"> & { readonly status?: ProcessInfo["status"] },
  ): Promise<{ readonly processes: readonly ProcessInfo[]; readonly cursor?: string }>;
  prune(options?: PruneOptions): Promise<Pruned>;
}

/** What `processes.start` takes. Its environment is built as an agent's is. Arguments and variables are not stored. */
export interface ProcessOptions extends ProcessSpec {
  readonly id?: string;
  readonly cwd?: string;
  readonly limits?: Pick<Limits, "timeoutMs" | "idleTimeoutMs" | "deadline">;
}

/** A managed process in a list. */
export interface ProcessInfo extends Pick<SessionInfo, "id" | "cwd" | "createdAt" | "updatedAt"> {
  readonly command?: string;
  readonly status: "running" | TurnResult["status"];
}

const optionsSchema = driverOptionsSchema
  .pick({ env: true, passEnv: true, baseEnv: true, launcher: true, killGraceMs: true })
  .extend({
    id: z.string().min(1).optional(),
    command: z.string().min(1),
    args: z.array(z.string()).optional(),
    cwd: z.string().optional(),
    limits: limitsSchema.pick({ timeoutMs: true, idleTimeoutMs: true, deadline: true }).optional(),
  });

const listSchema = z.looseObject({ status: z.enum(["running", "completed", "failed", "interrupted"]).optional() });

/** A host's managed processes. */
export function managedProcesses(host: HostParts): Processes {
  const scope = { driver: processDriverName };
  const idOf = (sessionId: string): string => sessionId.slice(sessionIdOf("").length);
  const exists = async (id: string): Promise<boolean> =>
    (await host.reader.query((store) => store.findTurn(sessionIdOf(id), runId))) !== undefined;

  return {
    async start(options) {
      const { id = randomUUID(), cwd, limits, ...spec } = parseOptions(optionsSchema, options, "processes.start()");
      const sessionId = sessionIdOf(id);
      if (!(await exists(id))) {
        const settings = { ...scope, id: sessionId, cwd, access: "full", keepAlive: false } as const;
        await openSession(host, settings, { unstored: { driver: processDriver(spec) } });
        await sessionHandle(host, sessionId).send(spec.command, { id: runId, limits });
      }
      for await (const event of host.reader.turnEvents(sessionId, runId, { follow: true })) {
        if (event.type === "tool.started" || event.type === "gap") break;
        if (event.type === "turn.ended" && event.result.error) throw DroverError.from(event.result.error);
      }
      return processHandle(host, id);
    },
    async get(id) {
      if (await exists(id)) return processHandle(host, id);
      throw new DroverError("session_not_found", `There is no process "${id}" in this store.`);
    },
    async list(options = {}) {
      const { status, ...filters } = parseOptions(listSchema, options, "processes.list()");
      const { sessions, cursor } = await listSessions(host, scope, {
        ...filters,
        ...(status && { status: status === "running" ? status : ["idle", "closed"] }),
      });
      const processes = sessions
        .filter(({ title }) => title !== undefined)
        .map(({ id, title, cwd, createdAt, updatedAt, lastStatus }): ProcessInfo => {
          return { id: idOf(id), command: title, cwd, createdAt, updatedAt, status: lastStatus ?? "running" };
        })
        .filter((info) => info.status === (status ?? info.status));
      return { processes, ...(cursor && { cursor }) };
    },
    async prune(options) {
      const { deleted, droppedEvents } = await pruneSessions(host, scope, options);
      return { deleted: deleted.map(idOf), droppedEvents };
    },
  };
}
