import { readdirSync } from "node:fs";
import { join } from "node:path";

export const root = join(import.meta.dirname, "../..");
export const packageNames = readdirSync(join(root, "packages"));
export const droverBin = join(root, "packages/cli/bin/drover.cjs");
