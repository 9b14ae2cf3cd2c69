import { once } from "node:events";
import type { Session } from "@drover/backend";
import { execa } from "execa";
import { checkResult, hostAt } from "../durable/host.ts";
import { programPath } from "../durable/program.ts";
import { fakeClaudeSite } from "../fake/site.ts";
import { brief } from "../fake/speech.ts";
import type { Figures, Measure } from "../harness/measure.ts";

const limitMs = 100;

/** A turn is sent to a session that this process owns, and to one that another owns. */
export const measures: Measure[] = [
  {
    name: "command",
    title: "A command from a second process",
    warmUp: 0,
    rounds: 40,
    async contenders(stage) {
      const site = await fakeClaudeSite(stage);
      const owner = execa(process.execPath, [programPath("owner"), JSON.stringify(site)]);
      stage.defer(() => (owner.stdin.end(), owner));
      await Promise.race([once(owner.stdout, "data"), owner]);
      const host = await hostAt(site);
      stage.defer(() => host.close());
      const [own, shared] = [await host.open({ cwd: site.cwd }), await host.session("shared")];
      return [
        { name: "owner", sample: () => timeSend(own) },
        { name: "second process", sample: () => timeSend(shared) },
      ];
    },
  },
];

async function timeSend(session: Session): Promise<Figures> {
  const [sentAt, start] = [Date.now(), performance.now()];
  const turn = await session.send(JSON.stringify(brief));
  const replied = performance.now() - start;
  await checkResult(turn, brief);
  const result = performance.now() - start;
  // The owner dates the event when it takes the command, by the same clock as ours.
  for await (const { type, at } of turn) {
    const reached = Date.parse(at) - sentAt;
    if (type === "turn.queued" && reached > limitMs)
      throw new Error(`the command took ${reached} ms to reach the owner`);
  }
  return { "Reply to `send`, ms": replied, "Result, ms": result };
}
