// Runs one workflow on the real Claude Code, with a scripted model. It needs `temporal server start-dev`.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { createHost, memoryStore } from "@drover/backend";
import { claude } from "@drover/driver-claude";
import { postgresStore } from "@drover/store-postgres";
import { droverActivities } from "@drover/temporal";
import { offlineModel, workspace } from "@drover/testing";
import { Client } from "@temporalio/client";
import { NativeConnection, Worker } from "@temporalio/worker";

const [address = "127.0.0.1:7233", database] = process.argv.slice(2);
const connection = await NativeConnection.connect({ address });

const [model, work] = await Promise.all([offlineModel(), workspace()]);
model.on("Add a greeting", { write: { path: work.path("hello.txt"), content: "hello\n" } }, { text: "Done." });
model.on("Summarise", { text: "I added hello.txt." });
const { options } = await model.agent("claude");

const store = database ? postgresStore(database) : memoryStore();
const host = await createHost({ drivers: { claude: claude(options) }, store });
try {
  const [taskQueue, ownQueue] = ["drover-example", `drover-example-${randomUUID()}`];
  const common = { connection, activities: droverActivities({ host, ownQueue }), maxHeartbeatThrottleInterval: "1s" };
  const workflowsPath = join(import.meta.dirname, "workflows.js");
  const shared = await Worker.create({ ...common, taskQueue, workflowsPath });
  const own = await Worker.create({ ...common, taskQueue: ownQueue });

  const { workflow } = new Client({ connection });
  const start = { taskQueue, workflowId: randomUUID(), args: [work.cwd, "Add a greeting"] };
  const summary = await shared.runUntil(own.runUntil(workflow.execute("change", start)));
  process.stdout.write(`${summary}\nhello.txt: ${await work.read("hello.txt")}`);
} finally {
  await host.close();
  await Promise.all([model.close(), work.close(), connection.close()]);
}
