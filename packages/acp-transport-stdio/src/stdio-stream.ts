import type { Readable, Writable } from "node:stream";
import { splitLines, toJsonLine } from "@drover/process";

/** One end of an ACP connection, as parsed JSON-RPC messages. The ACP SDK's `Stream` has this shape. */
export interface MessageStream<Message = unknown> {
  readonly readable: ReadableStream<Message>;
  readonly writable: WritableStream<Message>;
}

/** What `stdioStream` takes. */
export interface StdioOptions {
  /** Default: this process's stdin. */
  readonly input?: Readable;
  /** Default: this process's stdout. Nothing else may write to it. */
  readonly output?: Writable;
  /** A longer line fails `readable` with `too_large`. Default: 128 MiB. */
  readonly maxLineBytes?: number;
}

const parseError = { jsonrpc: "2.0", id: null, error: { code: -32700, message: "Parse error" } };

/**
 * The agent's end of ACP over stdio; any other pair of byte streams works too. It reads only as fast as `readable` is
 * read, and a write resolves once `output` has taken it. A line that is not JSON is answered with a parse error.
 *
 * @typeParam Message - What the reader takes messages for. They are parsed but not checked: that is the reader's job.
 */
export function stdioStream<Message = unknown>(options: StdioOptions = {}): MessageStream<Message> {
  const { input = process.stdin, output = process.stdout, maxLineBytes } = options;
  // A failed write also reaches its callback. Without a listener, EPIPE would end the process.
  output.on("error", () => {});
  const write = (message: unknown): Promise<void> =>
    new Promise((resolve, reject) => output.write(toJsonLine(message), (error) => (error ? reject(error) : resolve())));

  const parsed: Message[] = [];
  let refusal: Promise<void> | undefined;
  const lines = splitLines((line) => {
    try {
      if (line.trim() !== "") parsed.push(JSON.parse(line));
    } catch {
      refusal = write(parseError).catch(() => {});
    }
  }, maxLineBytes);

  async function* read(): AsyncGenerator<Message, void> {
    try {
      // A socket is both streams, and answers may still be due when its input ends.
      for await (const chunk of input.iterator({ destroyOnReturn: false })) {
        lines.push(typeof chunk === "string" ? Buffer.from(chunk) : chunk);
        yield* parsed.splice(0);
        await refusal;
      }
      lines.end();
    } finally {
      // The messages before an oversized line still count.
      yield* parsed.splice(0);
    }
  }

  const messages = read();
  const readable = new ReadableStream<Message>(
    {
      async pull(controller) {
        const next = await messages.next();
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
      cancel: () => void input.destroy(),
    },
    { highWaterMark: 0 },
  );
  return { readable, writable: new WritableStream({ write, close: () => void output.end() }) };
}
