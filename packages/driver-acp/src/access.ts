import { type Access, accessLevels, DroverError } from "@drover/core";
import type { Agent } from "./agent.ts";

/** The levels that hold on this agent. A caller can vouch for an unknown agent, but not for one that was seen not to ask. */
export function enforceable({ profile, options }: Agent): readonly Access[] {
  return profile.verified?.access ?? (options.asksFirst ? accessLevels : ["full"]);
}

/** Throws `unsupported` unless `access` holds on this agent. */
export function requireAccess(agent: Agent, access: Access): void {
  if (enforceable(agent).includes(access)) return;
  throw new DroverError("unsupported", `The access "${access}" cannot be enforced. ${explainLimit(agent)}`);
}

/** Why some levels do not hold, and what to do about it. */
export function explainLimit(agent: Agent): string {
  const { name, verified } = agent.profile;
  const remedy = `Use ${enforceable(agent)
    .map((level) => `access: "${level}"`)
    .join(" or ")}`;
  return verified
    ? `${name} cannot be made to ask before it acts. ${remedy}, and confine it with a launcher.`
    : `${name} is not verified to ask before it acts. ${remedy}, or pass asksFirst: true if you know that it does.`;
}
