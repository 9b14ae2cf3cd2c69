import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { DroverError } from "@drover/core";
import { refuse } from "@drover/server";

/** `DROVER_TOKEN`, or else a new token. */
export function chooseToken(): string {
  const token = process.env.DROVER_TOKEN || randomBytes(24).toString("base64url");
  // What RFC 6750 allows in a bearer token.
  if (/^[\w.~+/-]+=*$/.test(token)) return token;
  throw new DroverError("invalid_options", "DROVER_TOKEN may hold only letters, digits and - . _ ~ + /, then any =.");
}

/** Compares digests, so that the time taken tells neither the token's content nor its length. */
export function hasToken(request: Request, token: string): boolean {
  const [, given = ""] = /^Bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "") ?? [];
  return timingSafeEqual(digest(given), digest(token));
}

/** Refuses a request from another site's page, also one whose name has been pointed at this machine. */
export function refuseForeign({ headers }: Request): Response | undefined {
  const host = headers.get("host")?.toLowerCase() ?? "";
  // Any port, since a tunnel may forward from another.
  if (!/^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/.test(host)) {
    return refuse("forbidden", "The Host header must name 127.0.0.1 or localhost.");
  }
  const origin = headers.get("origin");
  if (origin === null || origin === `http://${host}`) return undefined;
  return refuse("forbidden", "Requests from another origin are refused.");
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
