import { hostAt, say } from "../durable/host.ts";
import { fakeClaudeSite } from "../fake/site.ts";
import { brief } from "../fake/speech.ts";
import type { Contender, Measure } from "../harness/measure.ts";
import type { Stage } from "../stage/stage.ts";

const columns = ["State and last event, ms", "Then a turn, ms"] as const;

/** A new host takes up a stored session. */
export const measures: Measure[] = [
  {
    name: "reopen",
    title: "Reopening a stored session",
    warmUp: 2,
    rounds: 16,
    targets: columns.map((column) => ({ column, contender: "1,000,000 events", atMost: 2, of: "1,000 events" })),
    contenders: async (stage) => [await stored(stage, 1000), await stored(stage, 1_000_000)],
  },
];

async function stored(stage: Stage, events: number): Promise<Contender> {
  const site = await fakeClaudeSite(stage);
  {
    await using host = await hostAt(site);
    const session = await host.open({ id: "stored", cwd: site.cwd });
    // A message of one delta makes two events.
    for (let turn = 0; turn < 10; turn++) await say(session, { ...brief, messages: events / 20 });
  }
  return {
    name: `${events.toLocaleString("en")} events`,
    async sample() {
      const start = performance.now();
      await using host = await hostAt(site);
      const session = await host.session("stored");
      const { lastSeq } = await session.info();
      let last = 0;
      for await (const { seq } of session.events({ after: lastSeq - 1 })) last = seq;
      const read = performance.now();
      if (last < events) throw new Error(`the session has only ${last} events`);
      await say(await host.open({ id: "stored" }), brief);
      return { [columns[0]]: read - start, [columns[1]]: performance.now() - read };
    },
  };
}
