import { ClientError, reasonOf, refusal, strange } from "./client-error.ts";
import { Line } from "./line.ts";
import type { ConnectionState, Settings } from "./options.ts";
import { frameParser } from "./sse.ts";

// A POST may rightly take long: it can start an agent, or wait for a turn to end. So it asks for heartbeats.
const postHeaders = { "content-type": "application/json", accept: "application/json, text/event-stream" };

/** Nothing is heard while a body is sent, so that gets the time that it takes at 128 kbit/s. */
const slowestBytesPerMs = 16;

/** How one call is made. */
export interface Call {
  /** Makes it a POST. */
  readonly body?: object;
  /** Whether a POST is safe to repeat. A GET always is. */
  readonly idempotent?: boolean;
  /** For a long poll: how long the server may say nothing. Such a call is repeated without end. */
  readonly holdMs?: number;
  readonly signal?: AbortSignal;
}

/** Makes the requests of one client, and knows whether its server can be reached. */
export class Transport {
  readonly settings: Settings;
  #state: ConnectionState = "connected";

  constructor(settings: Settings) {
    this.settings = settings;
  }

  /** The reply's JSON, which has the type that the handler's OpenAPI document gives it. */
  async call<Reply = void>(path: string, { body, idempotent = !body, holdMs, signal }: Call = {}): Promise<Reply> {
    const { retryMs, silenceMs, base } = this.settings;
    let deadline = holdMs === undefined ? undefined : Infinity;
    const json = body && JSON.stringify(body);
    for (let failures = 0; ; failures++) {
      const line = new Line(signal, silenceMs + (holdMs ?? 0) + (json?.length ?? 0) / slowestBytesPerMs);
      try {
        const response = await this.request(path, line, json ? postHeaders : {}, json);
        const reply = replyIn(response, await line.text(response));
        return reply.status === 204 ? (undefined as Reply) : parseJson(reply.body, reply.status);
      } catch (error) {
        signal?.throwIfAborted();
        if (!isOutage(error)) throw error;
        this.report("lost");
        // From the first failure, since silence alone can take longer than that.
        deadline ??= Date.now() + retryMs;
        if (!idempotent || Date.now() >= deadline) {
          if (error instanceof ClientError) throw error;
          const doubt = body ? " The call may have taken effect." : "";
          throw new ClientError("unreachable", `No answer from ${base}: ${reasonOf(error)}.${doubt}`, { cause: error });
        }
      } finally {
        line.release();
      }
      await backOff(failures, signal);
    }
  }

  /** One try. It throws unless the status is 2xx. */
  async request(path: string, line: Line, extra: Record<string, string>, body?: string): Promise<Response> {
    const { base, fetch } = this.settings;
    const headers = new Headers(this.settings.headers);
    for (const [name, value] of Object.entries(extra)) headers.set(name, value);
    const method = body === undefined ? "GET" : "POST";
    const response = await line.hear(fetch(base + path, { method, headers, body, signal: line.signal }));
    const error = response.ok ? undefined : refusal(response.status, await line.text(response));
    if (!error || !isOutage(error)) this.report("connected");
    if (error) throw error;
    return response;
  }

  /** Tells the caller of a change. It does so outside the request, where a throw would read as an outage. */
  report(state: ConnectionState): void {
    if (state !== this.#state) queueMicrotask(() => this.settings.onConnection(state));
    this.#state = state;
  }
}

/** A response's status and body. After heartbeats, they are in the stream's one event, and may be a refusal. */
function replyIn({ status, headers }: Response, body: string): { status: number; body: string } {
  if (!headers.get("content-type")?.startsWith("text/event-stream")) return { status, body };
  const [frame] = frameParser()(body);
  if (!frame) throw new Error("its reply was cut off");
  const reply = parseJson<{ status: number; body: string }>(frame.data, status);
  if (reply.status >= 300) throw refusal(reply.status, reply.body);
  return reply;
}

/** Whether the server was away, as opposed to having refused. An agent's own failure is a refusal, also as a 5xx. */
export function isOutage(error: unknown): boolean {
  return !(error instanceof ClientError) || error.code === "stopping" || error.code === "unreachable";
}

/** Waits up to 100 ms after the first failure, doubling up to 5 s. Chance keeps clients from returning all at once. */
export function backOff(failures: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", done);
      resolve();
    };
    const timer = setTimeout(done, Math.min(5000, 100 * 2 ** failures) * (0.5 + Math.random() / 2));
    signal?.addEventListener("abort", done);
  });
}

/** Throws `protocol`, so that a wrong answer is not taken for an outage. */
export function parseJson<Value>(text: string, status: number): Value {
  try {
    return JSON.parse(text);
  } catch {
    throw strange(status);
  }
}
