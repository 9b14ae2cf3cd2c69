import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { DroverError, messageOf } from "@drover/core";
import { parse, type Tags } from "yaml";
import { nameOf, parseProfile, type Profile } from "./profile.ts";

/** Reads and checks a YAML profile. Throws `invalid_options`, naming the file, the field and the cause. */
export async function loadProfile(path: string): Promise<Profile> {
  const file = resolve(path);
  let document: unknown;
  try {
    const source = new TextDecoder("utf-8", { fatal: true }).decode(await readFile(file));
    document = parse(source, { customTags: withoutNumbers, merge: true, logLevel: "error" });
  } catch (error) {
    // The rest of a YAML error quotes the file, which may hold a key.
    const cause = messageOf(error).replace(/:?\n.*/s, "");
    throw new DroverError("invalid_options", `${nameOf({ file })} cannot be read as UTF-8 YAML: ${cause}`, {
      cause: error,
    });
  }
  return parseProfile(document, file);
}

/** Leaves numbers as they were typed, so that an argument such as 3.10 or 007 arrives unchanged. */
function withoutNumbers(tags: Tags): Tags {
  return tags.filter((tag) => typeof tag === "string" || !/:(int|float)$/.test(tag.tag));
}
