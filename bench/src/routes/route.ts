import type { Site } from "../stage/stage.ts";

/** One way to talk to an agent. */
export interface Route {
  readonly name: string;
  /** Does what a product does once, such as loading a library. It is never timed. */
  prepare(site: Site): Promise<Client>;
}

/** A route that is ready for use. */
export interface Client {
  open(): Promise<Chat>;
  close?(): Promise<void>;
}

/** One conversation. */
export interface Chat {
  /** Gives the answer when the turn has ended, and throws if it failed. Calls `onText` for each piece of text. */
  send(prompt: string, onText: () => void): Promise<string>;
  /** Waits for what outlasts a turn's answer, such as the exit of its process. It is never timed. */
  settle?(): Promise<void>;
  close?(): Promise<void>;
}
