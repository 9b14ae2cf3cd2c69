import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { DroverError, type Store } from "@drover/core";
import { postgresStore } from "@drover/store-postgres";
import { sqliteStore } from "@drover/store-sqlite";

/** The store that `--store` names, or else `DROVER_STORE`, or else the one in the user's state folder. */
export function chooseStore(flag: string | undefined): Store {
  const place = flag ?? (process.env.DROVER_STORE || join(stateFolder(), "drover", "drover.db"));
  if (isDatabaseAddress(place)) return postgresStore(place);
  // The message leaves the address out, since it may hold a password.
  if (place === "" || /^[a-z][a-z\d+.-]*:\/\//i.test(place)) {
    throw new DroverError(
      "invalid_options",
      "--store and DROVER_STORE take the path of a file or a postgres:// address.",
    );
  }
  return sqliteStore(resolve(place));
}

/** Whether a store is named by a PostgreSQL address. It may hold a password, so it must not be printed. */
export function isDatabaseAddress(place: string): boolean {
  return /^postgres(ql)?:\/\//i.test(place);
}

function stateFolder(): string {
  // The XDG specification says to ignore a relative path.
  const { XDG_STATE_HOME = "" } = process.env;
  if (isAbsolute(XDG_STATE_HOME)) return XDG_STATE_HOME;
  return join(homedir(), process.platform === "darwin" ? "Library/Application Support" : ".local/state");
}
