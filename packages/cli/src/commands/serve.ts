import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { createHost } from "@drover/backend";
import { DroverError, messageOf } from "@drover/core";
import { consoleHandler, createHandler } from "@drover/server";
import { getRequestListener } from "@hono/node-server";
import { exitCodes } from "../exit-codes.ts";
import { untilSignal } from "../signals.ts";
import { chooseStore } from "../store.ts";
import { printable } from "../terminal/printable.ts";
import { readConfig } from "./serve-config.ts";
import { chooseToken, hasToken, refuseForeign } from "./serve-guard.ts";

interface ServeFlags {
  readonly port: number;
  readonly config?: string;
  readonly store?: string;
}

/** `drover serve`: the HTTP API and the console, until a signal. */
export async function serveCommand(flags: ServeFlags): Promise<number> {
  const token = chooseToken();
  const { drivers, roots, access } = await readConfig(flags.config);
  const store = chooseStore(flags.store);
  const host = await createHost({ drivers, store, approve: () => "wait", answer: () => "wait" });

  return untilSignal(host, async (signal) => {
    const page = consoleHandler();
    const api = createHandler(host, {
      authorize: (request) => hasToken(request, token),
      drivers: Object.keys(drivers),
      roots,
      access,
      signal,
      onError: (error) => process.stderr.write(`drover: ${printable(messageOf(error))}\n`),
    });
    const respond = getRequestListener(
      async (request) => refuseForeign(request) ?? (await page(request)) ?? api(request),
    );
    const server = createServer((incoming, outgoing) => void respond(incoming, outgoing));
    const port = await listen(server, flags.port);
    // A token that the operator chose is a lasting secret, and stdout often goes to a log.
    process.stdout.write(`http://127.0.0.1:${port}/${process.env.DROVER_TOKEN ? "" : `#token=${token}`}\n`);

    if (!signal.aborted) await once(signal, "abort");
    // The port is freed before the agents are waited for. Clients resume their streams from the next server.
    server.close();
    server.closeAllConnections();
    return exitCodes.completed;
  });
}

async function listen(server: Server, port: number): Promise<number> {
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === "EADDRINUSE" ? "is in use" : `cannot be used (${error.message})`;
    throw new DroverError("invalid_options", `Port ${port} ${cause}. Choose another with --port.`);
  });
  const address = server.address();
  return typeof address === "object" && address ? address.port : port;
}
