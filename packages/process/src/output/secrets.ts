import { unescape } from "node:querystring";

const credentialName = /key|token(?!s)|secret|passw|passphrase|credential|auth(?!or(?!iz))|cookie|headers|_pa(t|ss)$/i;
const locationName = /_(file|path|dir|sock)$/i;

/** Anything shorter is a switch or a count, and hiding it would riddle a message with holes. */
const shortestSecret = 6;

/**
 * The strings to hide: values of variables with credential-like names, passwords in URLs such as a proxy's, and
 * `extra`. Each comes also as it would be quoted in JSON or a URL.
 */
export function findSecrets(env: Readonly<Record<string, string>>, extra: readonly string[] = []): string[] {
  const credentials = Object.entries(env)
    .filter(([name]) => credentialName.test(name) && !locationName.test(name))
    .map(([, value]) => value);
  const plain = [...credentials, ...extra].flatMap(withHeaderValues).filter(isLongEnough);
  const all = [...plain, ...Object.entries(env).flatMap(urlPassword)];
  const quoted = all.flatMap((secret) => [
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(secret.toWellFormed()),
  ]);
  return [...new Set([...all, ...quoted])];
}

/**
 * Replaces each secret in `text`, also where two overlap.
 *
 * @param from - Drops what comes before this index, after looking for secrets that reach across it.
 */
export function redact(text: string, secrets: readonly string[], from = 0): string {
  const spans: [start: number, end: number][] = [];
  for (const secret of secrets) {
    for (let at = text.indexOf(secret); at !== -1; at = text.indexOf(secret, at + 1)) {
      spans.push([at, at + secret.length]);
    }
  }
  let result = "";
  let done = from;
  for (const [start, end] of spans.sort((first, second) => first[0] - second[0])) {
    if (end <= done) continue;
    if (start >= done || result === "") result += `${text.slice(done, start)}[redacted]`;
    done = end;
  }
  return result + text.slice(done);
}

/** A server that refuses `Authorization: Bearer x` tends to quote only the `x`. */
function withHeaderValues(value: string): string[] {
  const bare = value.split("\n").map((line) => line.trim().replace(/^([\w-]+: *)?((Bearer|Basic|Token) +)?/i, ""));
  return [value, ...bare];
}

function urlPassword([name, value]: [string, string]): string[] {
  // A proxy may be given without a scheme.
  const authority = /^[\w+.-]+:\/\/(.*)/.exec(value)?.[1] ?? (/proxy$/i.test(name) ? value : "");
  const password = /^[^:/]*:([^/]+)@/.exec(authority)?.[1];
  if (password === undefined) return [];
  return [password, unescape(password)].map((form) => (isLongEnough(form) ? form : `:${form}@`));
}

function isLongEnough(secret: string): boolean {
  return secret.length >= shortestSecret;
}
