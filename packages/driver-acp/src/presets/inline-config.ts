import { DroverError, type Environment } from "@drover/core";
import { z } from "zod";
import type { Fields } from "../preset.ts";

/** The user's own configuration in a variable that a preset also needs, and so must add to. */
export function configFrom(env: Environment, name: string): Fields {
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(env[name] || "{}"));
  } catch {
    // The parser's message quotes the text, which may hold a key.
    throw new DroverError("invalid_options", `${name} must be a JSON object, without comments.`);
  }
}
