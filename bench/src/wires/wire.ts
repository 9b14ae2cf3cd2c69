import type { Driver } from "@drover/core";
import type { Site, Stage } from "../stage/stage.ts";

/** Sends one prompt, and passes on the text of each delta until the turn ends. */
export type Stream = (prompt: string, onText: (text: string) => void) => Promise<unknown>;

/** Sets up one way to read a fake agent. It is never timed. */
export type Reader = (site: Site, stage: Stage) => Promise<Stream>;

/** A protocol, and the ways to read it. */
export interface Wire {
  /** Also the name of its fake agent. */
  readonly name: string;
  readonly title: string;
  readonly floor: Reader;
  readonly driver: (site: Site) => Driver;
  readonly access?: "full";
  /** `share` is the part of the peer's cost that Drover may take. */
  readonly peer: { readonly name: string; readonly reader: Reader; readonly share?: number };
}
