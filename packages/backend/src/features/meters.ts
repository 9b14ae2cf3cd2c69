import { type Driver, DroverError, type Limits, type SessionSettings } from "@drover/core";

/** Throws `unsupported` unless these limits, and the session's, can be held on the named driver. */
export function requireMeters(name: string, driver: Driver, settings: SessionSettings, limits: Limits = {}): void {
  const meters = driver.meters?.() ?? [];
  const isPriced = settings.prices !== undefined && Object.hasOwn(settings.prices, name);
  const { tokens = settings.limits.tokens, costUsd = settings.limits.costUsd } = limits;
  if ((tokens !== undefined || isPriced) && !meters.includes("tokens")) {
    throw new DroverError(
      "unsupported",
      `The driver "${name}" reports no tokens, so limits.tokens and prices cannot apply.`,
    );
  }
  if (costUsd !== undefined && !isPriced && !meters.includes("cost")) {
    const remedy = meters.includes("tokens") ? ` Pass prices: { ${name}: { input, output } }, or limit tokens.` : "";
    throw new DroverError(
      "unsupported",
      `The driver "${name}" reports no cost, so limits.costUsd cannot be held.${remedy}`,
    );
  }
}
