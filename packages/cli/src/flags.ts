import { InvalidArgumentError } from "commander";

const unitsMs: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Reads a length of time, such as `90`, `90s` or `1.5h`. */
export function toMilliseconds(text: string): number {
  const [, amount, unit = "s"] = /^(\d+(?:\.\d+)?)(ms|s|m|h|d)?$/.exec(text) ?? [];
  if (!Number(amount)) throw new InvalidArgumentError("Give a time above zero, such as 90, 90s or 5m.");
  return Number(amount) * unitsMs[unit]!;
}

/** Collects repeated `NAME=value` flags. */
export function addVariable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined) throw new InvalidArgumentError("Write it as NAME=value.");
  return { ...earlier, [name]: value };
}
