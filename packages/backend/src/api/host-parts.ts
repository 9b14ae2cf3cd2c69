import type { StoreConnection } from "@drover/core";
import type { LogReader } from "../reading/log-reader.ts";
import type { Ownership } from "../runner/ownership.ts";
import type { HostConfig } from "./host-options.ts";

/** What a host's handles share. They read through `reader` and act through `ownership`, and hold no state. */
export interface HostParts {
  readonly config: HostConfig;
  readonly store: StoreConnection;
  readonly reader: LogReader;
  readonly ownership: Ownership;
}
