import { once } from "node:events";
import { setImmediate as breathe } from "node:timers/promises";
import { loadStore, type Role, type SharedStore } from "./remote.ts";
import { own } from "./rig.ts";
import { checkpoint, events } from "./samples.ts";

const report = (message: string | number): void => void process.send?.(message);
const { shared, role }: { shared: SharedStore; role: Role } = (await once(process, "message"))[0];
const connection = await (await loadStore(shared)).open();

if (role === "watch") {
  // Nothing but the watch keeps this process alive.
  process.channel?.unref();
  process.exitCode = 1;
  const stop = connection.watch("s", () => void finishIfStored());
  const finishIfStored = async (): Promise<void> => {
    if ((await connection.read("s", 0)).length === 0) return;
    process.exitCode = 0;
    stop();
    await connection.close();
  };
  report("ready");
} else {
  process.on("disconnect", () => process.exit());
  const lease = await own(connection, "s", async (command) => {
    if (command !== "hang") return { got: command };
    report("taken");
    return new Promise(() => {});
  });
  report("ready");
  if (role === "append") {
    for (let last = 3; ; last += 3) {
      await lease.append(events("s", last - 2, last), checkpoint("s", last));
      report(last);
      await breathe();
    }
  }
}
