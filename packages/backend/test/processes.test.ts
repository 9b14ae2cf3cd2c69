import { liveProcesses } from "@drover/testing";
import { expect, test } from "vitest";
import { collect, setup } from "./setup.ts";

const sh = (script) => ({ command: "sh", args: ["-c", script] });
const textOf = (pieces, stream) =>
  pieces
    .filter((piece) => piece.stream === stream)
    .map(({ text }) => text)
    .join("");

test("a process takes stdin, and its output can be followed and replayed from a cursor", async () => {
  const { host, session } = await setup();
  const options = { id: "job", ...sh("cat; echo $GIVEN >&2; exit 3"), env: { GIVEN: "canary" } };
  const job = await host.processes.start(options);
  const following = collect(job.output({ follow: true }));
  await job.write("é one\n");
  let cursor;
  for await ({ seq: cursor } of job.output({ follow: true })) break;
  await (await host.processes.start(options)).end("two\n");

  expect(await job.wait()).toMatchObject({ status: "failed", exitCode: 3 });
  expect([textOf(await following, "stdout"), textOf(await following, "stderr")]).toEqual(["é one\ntwo\n", "canary\n"]);
  const same = await host.processes.get("job");
  expect(textOf(await collect(same.output({ after: cursor, follow: true })), "stdout")).toBe("two\n");
  await expect(same.write("late")).rejects.toMatchObject({ code: "agent_exited" });

  expect((await host.list()).sessions.map(({ id }) => id)).toEqual([session.id]);
  expect((await host.processes.list()).processes).toMatchObject([{ id: "job", command: "sh", status: "failed" }]);
  const count = async (status) => (await host.processes.list({ status })).processes.length;
  expect([await count("failed"), await count("completed"), await count("running")]).toEqual([1, 0, 0]);
  expect((await host.processes.prune({ olderThanMs: 0 })).deleted).toEqual(["job"]);
});

test("a cancel or a time limit ends the whole tree, and a missing program is an error", async () => {
  const { host } = await setup();
  const nap = `sleep 604.${process.pid}`;
  const cancelled = await host.processes.start(sh(`setsid ${nap} & ${nap}`));
  const limited = await host.processes.start({ ...sh(nap), limits: { idleTimeoutMs: 50 } });
  await cancelled.cancel();
  expect(await cancelled.wait()).toEqual({ status: "interrupted", reason: "cancelled" });
  expect(await limited.wait()).toMatchObject({ error: { code: "timeout" } });
  expect(await liveProcesses(nap)).toEqual([]);
  expect(await (await host.processes.start(sh("true"))).wait()).toEqual({ status: "completed", exitCode: 0 });
  await expect(host.processes.start({ command: "no-such-program" })).rejects.toMatchObject({ code: "not_installed" });
});
