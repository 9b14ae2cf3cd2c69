import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { z } from "zod";
import type { Figures } from "../harness/measure.ts";

/** The path of a program in this folder. */
export function programPath(name: string): string {
  return fileURLToPath(new URL(`${name}-main.js`, import.meta.url));
}

/** Runs a program of this folder, and gives the figures that it prints. */
export async function figuresFrom(name: string, input: object): Promise<Figures> {
  const command = [process.execPath, programPath(name), JSON.stringify(input)];
  // Linux counts the parent's memory into a new process's peak, so a small shell stands between them.
  const { stdout } = await execa("sh", ["-c", '"$@"; exit $?', "sh", ...command]);
  return z.record(z.string(), z.number()).parse(JSON.parse(stdout));
}
