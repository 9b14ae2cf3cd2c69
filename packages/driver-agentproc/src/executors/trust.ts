import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { DroverError, type Environment, type Opening } from "@drover/core";
import { lineage } from "@drover/process";
import type { Executor } from "./definition.ts";

/** Throws `unsupported` if the CLI could load configuration from a repository that is not trusted. */
export function requireTrust({ name, projectFiles }: Executor, opening: Opening, env: Environment): void {
  if (opening.trustProject) return;
  const found = projectFiles && findAbove(opening.cwd, projectFiles, env.HOME);
  if (projectFiles && found === undefined) return;
  const cause = found ? `cannot be kept from loading ${found}` : "is not known to ignore a repository's configuration";
  throw new DroverError("unsupported", `${name} ${cause}. Pass trustProject: true if you trust the repository.`);
}

/** What lies in the home folder is the user's own. */
function findAbove(cwd: string, names: readonly string[], home: string | undefined): string | undefined {
  const own = home && real(home);
  return lineage(real(cwd))
    .filter((folder) => folder !== own)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find((path) => existsSync(path));
}

function real(path: string): string {
  return existsSync(path) ? realpathSync(path) : resolve(path);
}
