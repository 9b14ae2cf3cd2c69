import type { Wire } from "./script.ts";

/** A library that runs one turn on the fake agent. */
export interface Contender {
  readonly name: string;
  readonly wire: Wire;
  /** The library leaves starting and stopping the agent to its caller. */
  readonly leavesProcessToCaller?: boolean;
  readonly minimumNode?: number;
  /** Yields the answer as soon as a caller has it, and returns once all is closed. Throws if the turn failed. */
  turn(executable: string, cwd: string): AsyncGenerator<string, void>;
}

/** The prompt of every trial. */
export const prompt = "Go.";
