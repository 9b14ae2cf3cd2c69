// Prints what the empty PostgreSQL database at the given address takes: claims, then appends from 10,000 sessions.
import type { SessionEvent } from "@drover/core";
import { postgresStore } from "@drover/store-postgres";

const [count, writers, runMs] = [10_000, 50, 4000];

const store = await postgresStore(process.argv[2] ?? "").open();
const start = performance.now();
const sessions = await Promise.all(
  Array.from({ length: count }, async (_, index) => {
    const id = `bench-${index}`;
    const lease = await store.claim(id, async () => null);
    if (!lease) throw new Error(`${id} has an owner`);
    return { id, lease, seq: 0 };
  }),
);
console.log(`${count} claims: ${perSecond(count, start)}/s`);
for (const size of [1, 10, 100]) await flood(size);
const [first] = sessions;
if ((await store.read(first!.id, first!.seq - 1)).at(-1)?.seq !== first!.seq) throw new Error("events are missing");
await store.close();

async function flood(size: number): Promise<void> {
  const began = performance.now();
  let appends = 0;
  const write = async (writer: number): Promise<void> => {
    for (let index = writer; performance.now() - began < runMs; index = (index + writers) % count) {
      const session = sessions[index]!;
      await session.lease.append(Array.from({ length: size }, () => delta(session.id, ++session.seq)));
      appends += 1;
    }
  };
  await Promise.all(Array.from({ length: writers }, (_, writer) => write(writer)));
  console.log(
    `${size} per append: ${perSecond(appends, began)} appends/s, ${perSecond(appends * size, began)} events/s`,
  );
}

function delta(sessionId: string, seq: number): SessionEvent {
  return {
    type: "text.delta",
    messageId: "m",
    text: crypto.randomUUID(),
    seq,
    at: new Date().toISOString(),
    sessionId,
  };
}

function perSecond(amount: number, since: number): number {
  return Math.round((amount * 1000) / (performance.now() - since));
}
