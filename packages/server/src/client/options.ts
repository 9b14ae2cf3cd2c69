import { ClientError } from "./client-error.ts";

/** Whether the server can be reached. */
export type ConnectionState = "connected" | "lost";

/** What `createClient` takes. */
export interface ClientOptions {
  /** Where the handler is mounted, without `/v1`. In a browser it may be relative to the page. */
  readonly url: string | URL;
  /** Sent as a bearer token. */
  readonly token?: string;
  /** Sent with every request. */
  readonly headers?: Readonly<Record<string, string>>;
  readonly fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** Called when the server can no longer be reached, and when it answers again. */
  readonly onConnection?: (state: ConnectionState) => void;
  /** For how long a call that is safe to repeat is tried again. Events and results are tried without end. Default: 30 s. */
  readonly retryMs?: number;
  /** After how long a request that brings nothing, not even a heartbeat, counts as lost. Default: 45 s. */
  readonly silenceMs?: number;
}

/** The options, checked and with their defaults. */
export interface Settings extends Required<Omit<ClientOptions, "url" | "token" | "headers">> {
  readonly base: string;
  readonly headers: Headers;
}

/** Throws `invalid_options`. */
export function toSettings(options: ClientOptions): Settings {
  const { url, token, retryMs = 30_000, silenceMs = 45_000 } = options;
  const page = (globalThis as { location?: { href: string } }).location?.href;
  const base = URL.canParse(String(url), page) ? new URL(url, page) : undefined;
  if (!base || !/^https?:$/.test(base.protocol)) throw invalid('"url" must be an http or https URL');
  if (!(retryMs >= 0)) throw invalid('"retryMs" must be 0 or more');
  if (!(silenceMs > 0 && silenceMs <= 86_400_000)) throw invalid('"silenceMs" must be above 0, and at most a day');

  const headers = new Headers(options.headers);
  if (token !== undefined) headers.set("authorization", `Bearer ${token}`);
  return {
    base: `${base.origin}${base.pathname.replace(/\/$/, "")}/v1`,
    headers,
    retryMs,
    silenceMs,
    // A browser's fetch throws when it is called as a method of another object.
    fetch: (target, init) => (options.fetch ?? fetch)(target, init),
    onConnection: options.onConnection ?? (() => {}),
  };
}

const invalid = (fault: string): Error => new ClientError("invalid_options", `createClient(): ${fault}.`);
