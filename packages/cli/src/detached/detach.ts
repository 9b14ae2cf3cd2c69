import { fork } from "node:child_process";
import type { Job, Receipt } from "./jobs.ts";

/** The worker's one message. */
export type Reply = { readonly receipt: Receipt } | { readonly error: { code?: unknown; message: string } };

/**
 * Has a process of its own do a job, and resolves once the job is stored. Whether another process owns the session can
 * change at any moment, so the worker is used either way, and leaves at once if it has nothing to run.
 *
 * The job travels over the IPC channel, which keeps the prompt and `--env` out of the worker's argv.
 */
export function detach(job: Job): Promise<Receipt> {
  const worker = fork(new URL("worker-main.cjs", import.meta.url), {
    detached: true,
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  return new Promise((resolve, reject) => {
    worker.once("error", reject);
    // Unlike `exit`, this comes after the last message.
    worker.once("disconnect", () => reject(new Error("The background process ended before it answered.")));
    worker.once("message", (reply: Reply) => {
      worker.unref();
      if ("receipt" in reply) resolve(reply.receipt);
      else reject(Object.assign(new Error(reply.error.message), { code: reply.error.code }));
    });
    worker.send(job);
  });
}
