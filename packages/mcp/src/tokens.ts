import { createHash, randomBytes } from "node:crypto";

/** A bearer token that cannot be guessed. */
export function newToken(): string {
  return randomBytes(32).toString("base64url");
}

/** What is kept of a token. Looking up the hash also keeps the time of a comparison from telling about the token. */
export function hashToken(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}
