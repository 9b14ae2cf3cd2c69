import type { Access } from "@drover/core";
import { InvalidArgumentError } from "commander";

/** The flags of every command that uses the store. */
export interface HostFlags {
  readonly store?: string;
  readonly env?: Record<string, string>;
  readonly json?: boolean;
}

/** The flags of the commands that open a session. */
export interface OpenFlags extends HostFlags {
  readonly session?: string;
  readonly cwd?: string;
  readonly access?: Access;
  readonly model?: string;
  readonly timeout?: number;
}

const unitsMs: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Reads a length of time, such as `90`, `90s` or `1.5h`. */
export function toMilliseconds(text: string): number {
  const [, amount, unit = "s"] = /^(\d+(?:\.\d+)?)(ms|s|m|h|d)?$/.exec(text) ?? [];
  if (!Number(amount)) throw new InvalidArgumentError("Give a time above zero, such as 90, 90s or 5m.");
  return Number(amount) * unitsMs[unit]!;
}

/** Reads a number of seconds, which may be zero. */
export function toSeconds(text: string): number {
  if (!/^\d+(\.\d+)?$/.test(text)) throw new InvalidArgumentError("Give a number of seconds, or 0 for no limit.");
  return Number(text);
}

/** Collects repeated `NAME=value` flags. */
export function addVariable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined) throw new InvalidArgumentError("Write it as NAME=value.");
  return { ...earlier, [name]: value };
}

/** Reads a whole number above zero. */
export function toCount(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError("Give a whole number above zero.");
  return Number(text);
}

/** Reads a size, such as `4096`, `500k` or `1.5G`. The units are powers of 1024. */
export function toBytes(text: string): number {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)([kmg])?$/.exec(text.toLowerCase()) ?? [];
  if (!Number(amount)) throw new InvalidArgumentError("Give a size above zero, such as 4096, 500k or 20M.");
  return Math.ceil(Number(amount) * 1024 ** ["", "k", "m", "g"].indexOf(unit));
}

/** Reads a TCP port, where 0 asks for a free one. */
export function toPort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Give a port from 0 to 65535.");
  return Number(text);
}
