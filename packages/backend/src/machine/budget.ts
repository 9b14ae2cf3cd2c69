import type { AgentEvent, Failure, Limits, Usage } from "@drover/core";
import { driverOf, type RunningTurn, type SessionState } from "./state.ts";

/** A usage event with its cost from the caller's prices, if there are any. They replace the agent's own estimate. */
export function priced(state: SessionState, event: AgentEvent): AgentEvent {
  const prices =
    event.type === "usage" &&
    Object.entries(state.settings.prices ?? {}).find(([name]) => name === driverOf(state))?.[1];
  if (!prices) return event;
  const { inputTokens = 0, outputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0 } = event.usage;
  const { input, output, cacheRead = input, cacheWrite = input } = prices;
  const uncached = Math.max(0, inputTokens - cacheReadTokens - cacheWriteTokens);
  const costUsd =
    (uncached * input + cacheReadTokens * cacheRead + cacheWriteTokens * cacheWrite + outputTokens * output) / 1e6;
  return { ...event, usage: { ...event.usage, costUsd } };
}

/** The budget that the running turn has gone over or, if it is only `starting`, that has nothing left. */
export function overBudget(state: SessionState, starting: boolean): Failure | undefined {
  for (const { scope, name, limit, used = 0 } of budgetsOf(state)) {
    if (used > limit || (starting && used >= limit)) {
      const which = scope === "turn" && state.turn?.options.continues ? "what was left of its" : "its";
      const amount = `${+used.toFixed(6)} ${name === "tokens" ? "tokens" : "USD"}`;
      return { code: "budget", message: `The ${scope} has used ${amount}, and ${which} limits.${name} is ${limit}.` };
    }
  }
  return undefined;
}

/** An agent can stay silent about a figure after all, as for a model that it has no price for. */
export function unmetered(state: SessionState): Failure | undefined {
  const blind = budgetsOf(state).find(
    ({ name }) => spent(state.turn?.sinceHandoff ?? state.turn?.usage)[name] === undefined,
  );
  const remedy = blind?.name === "costUsd" ? " Pass prices for this driver." : "";
  return (
    blind && { code: "unsupported", message: `The agent did not report what limits.${blind.name} needs.${remedy}` }
  );
}

/** Whether one of the turn's agents used tokens at an unknown cost. Another's cost is then not the turn's. */
export function isCostPartial(turn: RunningTurn): boolean {
  const { tokens, costUsd } = spent(turn.sinceHandoff ?? turn.usage);
  return turn.isCostPartial === true || (tokens !== undefined && costUsd === undefined);
}

/** What is left of a turn's budget. */
export function remaining(limits: Limits | undefined, usage: Usage | undefined): Limits {
  const left = names.flatMap((name) =>
    limits?.[name] === undefined ? [] : [[name, limits[name] - (spent(usage)[name] ?? 0)]],
  );
  return Object.fromEntries(left);
}

const names = ["tokens", "costUsd"] as const;

function budgetsOf({ turn, settings, usage }: SessionState) {
  const scopes = [
    { scope: "turn", limits: turn?.options.limits, usage: turn?.usage },
    { scope: "session", limits: settings.limits, usage },
  ];
  return scopes.flatMap(({ scope, limits, usage }) =>
    names.flatMap((name) =>
      limits?.[name] === undefined ? [] : { scope, name, limit: limits[name], used: spent(usage)[name] },
    ),
  );
}

function spent({ inputTokens, outputTokens, costUsd }: Usage = {}): Pick<Limits, "tokens" | "costUsd"> {
  const isKnown = inputTokens !== undefined || outputTokens !== undefined;
  return { tokens: isKnown ? (inputTokens ?? 0) + (outputTokens ?? 0) : undefined, costUsd };
}
