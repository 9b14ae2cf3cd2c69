import type { Session } from "@drover/backend";
import { hostAt, say } from "../durable/host.ts";
import { fakeClaudeSite } from "../fake/site.ts";
import { brief, deltasOf } from "../fake/speech.ts";
import type { Figures, Measure } from "../harness/measure.ts";
import { clientOf } from "../stage/http.ts";
import type { Stage } from "../stage/stage.ts";

const allowanceMs = 5;
const allowed = `library + ${allowanceMs} ms`;
const speech = { messages: 50, deltas: 20, deltaBytes: 20 };

/** The client and the handler, over loopback in one process. */
export const measures: Measure[] = [
  {
    name: "http-follow-up",
    title: "A follow-up turn over HTTP",
    warmUp: 12,
    rounds: 48,
    targets: [{ column: "Result, ms", contender: "HTTP", atMost: 1, of: allowed }],
    async contenders(stage) {
      const { local, remote } = await serve(stage);
      return [
        { name: "library", sample: () => timeTurn(local) },
        { name: "HTTP", sample: () => timeTurn(remote) },
        { name: allowed, sample: () => timeTurn(local, allowanceMs) },
      ];
    },
  },
  {
    name: "http-followers",
    title: "Followers of one session",
    warmUp: 1,
    rounds: 5,
    async contenders(stage) {
      const { remote } = await serve(stage);
      return [1, 200].map((count) => ({ name: `${count} following`, sample: () => timeFollowers(remote, count) }));
    },
  },
];

async function serve(stage: Stage): Promise<{ local: Session; remote: Session }> {
  const site = await fakeClaudeSite(stage);
  const host = await hostAt(site);
  stage.defer(() => host.close());
  const client = await clientOf(stage, host, site.cwd);
  return { local: await host.open({ cwd: site.cwd }), remote: await client.open() };
}

async function timeTurn(session: Session, extraMs = 0): Promise<Figures> {
  const start = performance.now();
  await say(session, brief);
  return { "Result, ms": performance.now() - start + extraMs };
}

async function timeFollowers(session: Session, count: number): Promise<Figures> {
  const { lastSeq } = await session.info();
  const expected = Array.from({ length: speech.messages }, (_, index) => deltasOf(speech, index).join("")).join("");
  const followers = Array.from({ length: count }, () =>
    session.events({ after: lastSeq - 1, follow: true })[Symbol.asyncIterator](),
  );
  // Each takes the last stored event, which proves that it is connected before the turn is sent.
  await Promise.all(followers.map((events) => events.next()));

  const start = performance.now();
  const checks = followers.map(async (events) => {
    let [seq, text] = [lastSeq, ""];
    for await (const event of { [Symbol.asyncIterator]: () => events }) {
      if (event.seq !== ++seq) throw new Error(`a follower got event ${event.seq} in place of ${seq}`);
      if (event.type === "text.delta") text += event.text;
      if (event.type === "turn.ended" && text === expected) return;
      if (event.type === "turn.ended") break;
    }
    throw new Error("a follower missed part of the turn");
  });
  await Promise.all([say(session, speech), ...checks]);
  return { "Until all have every event, ms": performance.now() - start };
}
