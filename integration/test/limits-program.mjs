// Tries one default limit at one size, on a SQLite host, and prints what came of it with the peak of memory.
import { once } from "node:events";
import { join } from "node:path";
import { createHost } from "@drover/backend";
import { agentproc } from "@drover/driver-agentproc";
import { createHandler } from "@drover/server";
import { sqliteStore } from "@drover/store-sqlite";
import { serve } from "@hono/node-server";

const [limit, amount, cwd] = process.argv.slice(2);
const size = Number(amount);
const filler = (bytes) => `head -c ${bytes} /dev/zero | tr '\\0' x`;
const answer = (text) => `printf '{"type":"result","text":"%s"}\\n' ${text}`;

/** Each has the agent, as a shell script, and what is done with its session. */
const trials = {
  line: () => {
    const [head, tail] = ['{"type":"result","text":"whole","padding":"', '"}'];
    const script = `printf '${head}'; ${filler(size - head.length - tail.length)}; echo '${tail}'`;
    return { script, act: (session) => ask(session, "go") };
  },
  input: () => ({ script: answer("$(tr -cd '#' | wc -c)"), act: (session) => ask(session, "#".repeat(size)) }),
  body: () => ({ script: answer("$(tr -cd '#' | wc -c)"), act: post }),
  stderr: () => ({ script: `{ printf '<'; ${filler(size - 2)}; printf '>'; } >&2; exit 1`, act: (s) => ask(s, "go") }),
  queue: () => ({ script: `echo '{"type":"partial","text":"busy"}'; exec sleep 600`, act: queue }),
};

const { script, act } = trials[limit]();
const driver = agentproc({ command: "sh", args: ["-c", script], baseEnv: { PATH: process.env.PATH } });
const host = await createHost({ drivers: { driver }, store: sqliteStore(join(cwd, "store.db")) });
const outcome = await act(await host.open({ id: "s", cwd, access: "full" })).catch((error) => ({
  thrown: error.code ?? String(error),
}));
await host.close();
process.stdout.write(JSON.stringify({ outcome, peakMiB: process.resourceUsage().maxRSS / 1024 }));

async function ask(session, input) {
  return (await session.send(input)).result;
}

async function queue(session) {
  for await (const { type } of await session.send("running")) if (type === "text.delta") break;
  const waiting = [];
  while (waiting.length < size) waiting.push(await session.send("waiting"));
  await session.interrupt();
  return { reasons: await Promise.all(waiting.map(async (turn) => (await turn.result).reason)) };
}

/** Sends the body in chunks with no declared length, so that the server has to count. */
async function post(session) {
  const handler = createHandler(host, { authorize: () => true, drivers: ["driver"], roots: [cwd], access: "full" });
  const server = serve({ fetch: handler, hostname: "127.0.0.1", port: 0 });
  await once(server, "listening");
  try {
    const response = await fetch(`http://127.0.0.1:${server.address().port}/v1/sessions/s/turns`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: ReadableStream.from([Buffer.from('{"input":"'), Buffer.alloc(size - 12, "#"), Buffer.from('"}')]),
      duplex: "half",
    });
    const { turnId, error } = await response.json();
    return { http: response.status, error, ...(turnId && (await (await session.turn(turnId)).result)) };
  } finally {
    server.close();
    server.closeAllConnections();
  }
}
