import { createHash } from "node:crypto";

/** The variable that marks a process as supervised. Descendants inherit it, also those that daemonise. */
export const tagVariable = "DROVER_TAGS";

const tagsInEnvironment = new RegExp(`(?:^|[\\0 ])${tagVariable}=([\\w,-]*)`);

/** The environment that carries `tags`. A host that is itself supervised passes its own on, to stay within reach. */
export function tagEnvironment(tags: readonly string[]): Record<string, string> {
  return { [tagVariable]: [process.env[tagVariable], ...tags].filter(Boolean).join(",") };
}

/** The tags in a process's environment, as `/proc` or `ps` gives it. */
export function readTags(environment: string): string[] {
  return tagsInEnvironment.exec(environment)?.[1]?.split(",") ?? [];
}

/** The tag for an owner, whose name may be any text. */
export function ownerTag(owner: string): string {
  return createHash("sha256").update(owner).digest("hex").slice(0, 32);
}
