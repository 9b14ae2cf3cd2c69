import { setImmediate } from "node:timers/promises";
import type { Channel, MessageStream } from "@drover/acp-transport-stdio";
import {
  deferred,
  DroverError,
  type Failure,
  messageOf,
  onAbort,
  type Opening,
  parseOptions,
  startTimer,
  toFailure,
} from "@drover/core";
import type { Inbox } from "./agent.ts";
import { streamsSchema, type TransportOptions } from "./options.ts";
import { isFields } from "./wire.ts";

/** Makes a channel of the caller's streams. Closing it closes them; what runs behind them is the caller's to stop. */
export async function connectStreams(options: TransportOptions, opening: Opening, inbox: Inbox): Promise<Channel> {
  const { transport, openTimeoutMs = 60_000 } = options;
  const deadline = performance.now() + openTimeoutMs;
  const ended = deferred<Failure | undefined>();
  let isOpen = true;
  const secrets = Object.values(opening.mcpServers).flatMap((server) =>
    Object.values(("url" in server ? server.headers : server.env) ?? {}).filter((value) => value.length >= 8),
  );
  const redact = (text: string): string =>
    secrets.reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text);
  const fail = (failure: Failure): void => ended.resolve({ ...failure, message: redact(failure.message) });
  const broke = (error: unknown): void =>
    fail(error instanceof DroverError ? toFailure(error, "protocol") : lost(`failed: ${messageOf(error)}`));

  async function phase<Value>(name: string, work: Promise<Value>): Promise<Value> {
    const ignoreCancel = onAbort(opening.signal, () => fail(lost(`was cancelled in the phase "${name}"`)));
    const stopTimer = startTimer(deadline - performance.now(), () => {
      const message = `The ACP agent was not ready within ${openTimeoutMs} ms: it stalled in the phase "${name}".`;
      fail({ code: "timeout", message });
    });
    const stopped = ended.promise.then((failure) => Promise.reject(DroverError.from(failure ?? lost("was closed"))));
    work.catch(broke);
    try {
      return await Promise.race([stopped, work.catch(() => stopped)]);
    } finally {
      ignoreCancel();
      stopTimer();
    }
  }

  async function take(): Promise<[ReadableStreamDefaultReader, WritableStreamDefaultWriter]> {
    const given = typeof transport === "function" ? await transport() : transport;
    const { readable, writable }: MessageStream = parseOptions(streamsSchema, given, "The transport");
    if (readable.locked || writable.locked) {
      const remedy = "Pass a function that connects anew for each process of a session.";
      throw new DroverError("invalid_options", `The transport's streams have already been used. ${remedy}`);
    }
    const [reader, writer] = [readable.getReader(), writable.getWriter()];
    void ended.promise.then(() => {
      isOpen = false;
      return Promise.allSettled([reader.cancel(), writer.close()]);
    });
    return [reader, writer];
  }

  async function read(): Promise<void> {
    await setImmediate();
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      deliver(next.value, opening, inbox);
      await opening.listener.backPressure();
    }
    fail(lost("ended"));
  }

  const [reader, writer] = await phase("connect", take());
  read().catch(broke);
  return {
    send(message) {
      // A round trip drops the undefined fields, which an agent in this process would otherwise see.
      if (isOpen) writer.write(JSON.parse(JSON.stringify(message))).catch(broke);
    },
    phase,
    closed: ended.promise,
    close: async () => ended.resolve(undefined),
    fail,
    redact,
  };
}

function deliver(message: unknown, { raw, strict }: Opening, { emit, onMessage }: Inbox): void {
  if (message instanceof Uint8Array) {
    const remedy = "Wrap them with stdioStream() from @drover/acp-transport-stdio.";
    throw new DroverError("invalid_options", `The transport carries bytes, not messages. ${remedy}`);
  }
  if (raw) emit({ type: "raw", line: JSON.stringify(message) });
  if (isFields(message)) return onMessage(message);
  const noise = "The ACP agent sent something that is not a protocol message.";
  if (strict) throw new DroverError("protocol", noise);
  emit({ type: "notice", level: "warning", message: noise });
}

function lost(what: string): Failure {
  return { code: "agent_exited", message: `The connection to the ACP agent ${what}.` };
}
