import { isIPv4 } from "node:net";
import { hostname } from "node:os";
import { posix } from "node:path";
import { z } from "zod";

/** Checks a name. It has no slash, so a key splits in one way only and is never mistaken for a name. */
export const nameSchema = z.string().regex(/^\w[\w.@-]{0,63}$/, "expected up to 64 letters, digits and _ . @ -");

const localOnly = "expected unix:/path, /path or a loopback host:port. Other machines cannot be addressed";

/** Checks an address, and gives its socket one spelling. */
export const addressSchema = z.strictObject({
  provider: nameSchema.toLowerCase().describe("Which agent you are, such as claude or codex."),
  session: z
    .string()
    // Not `regex`, which would put this pattern in the JSON Schema, where some providers refuse `\p`.
    .refine((id) => /^[^/\p{C}]{1,200}$/u.test(id), "expected 1 to 200 printable characters, none of them a slash")
    .describe("Your session id."),
  socket: z
    .string()
    .max(1024)
    .transform(parseSocket)
    .pipe(z.string(localOnly))
    .describe("Your local socket: unix:/path, /path or a loopback host:port."),
});

/** Where an agent is, on this machine. It only identifies: nothing ever connects to it. */
export type Address = z.output<typeof addressSchema>;

/** `provider/host/socket/session`. */
export function addressKey({ provider, socket, session }: Address): string {
  return [provider, hostname(), socket, session].join("/");
}

/** The one spelling of a local socket. Undefined for anything else, and for any name that would need looking up. */
export function parseSocket(text: string): string | undefined {
  // Two slashes start a host name, in a URL and in a network path alike.
  const path = /^(?:unix:)?(\/[^/\\\p{C}][^\\\p{C}]*)$/u.exec(text)?.[1];
  if (path !== undefined) {
    const normal = posix.normalize(path);
    return normal.endsWith("/") ? undefined : `unix:${normal}`;
  }
  const [, host = "", port] = /^(.+):([1-9]\d{0,4})$/.exec(text) ?? [];
  const loopback = loopbackHost(host);
  return loopback !== undefined && Number(port) <= 65_535 ? `${loopback}:${port}` : undefined;
}

function loopbackHost(host: string): string | undefined {
  if (host.toLowerCase() === "localhost") return "127.0.0.1";
  if (isIPv4(host)) return host.startsWith("127.") ? host : undefined;
  return /^\[[0:]+1\]$/.test(host) && URL.parse(`http://${host}`)?.hostname === "[::1]" ? "[::1]" : undefined;
}
