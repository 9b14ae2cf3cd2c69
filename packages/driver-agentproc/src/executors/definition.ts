import { callback, type Environment, type InstallRecipe } from "@drover/core";
import { z } from "zod";
import type { Said } from "../transcript.ts";

/** Describes a CLI that takes one prompt, acts without asking, and exits. */
export interface Executor {
  /** The driver's id. */
  readonly name: string;
  readonly command: string;
  readonly install?: InstallRecipe;
  /** The variables to copy from the host, beyond the basic ones. */
  readonly variables?: readonly (string | RegExp)[];
  /** The version that was run for real. Without it, the entry is unverified. */
  readonly verified?: string;
  /** Whether `launch` continues the conversation `sessionId`. */
  readonly resumes?: boolean;
  /** Whether its output always ends in the whole answer, so that output without one was cut short. */
  readonly alwaysGivesFinal?: boolean;
  /** The variable that names the model. Without it, the `model` setting is refused. */
  readonly modelVariable?: string;
  /**
   * The repository's files that the CLI would load as configuration, whatever `launch` does. Without `trustProject`, a
   * turn is refused if one is in the workspace or above it. With no list, every session needs `trustProject`.
   */
  readonly projectFiles?: readonly string[];
  /** Gives one turn's command line. It must keep the message from being read as a flag. */
  readonly launch: (turn: ExecutorTurn) => Launch;
  /** Makes the decoder for one turn's JSON lines. Without it, the trimmed stdout is the answer. */
  readonly decoder?: () => Decoder;
}

/** What a command line is made from. */
export interface ExecutorTurn {
  readonly message: string;
  /** Empty for a new conversation. It never looks like a flag or a path. */
  readonly sessionId: string;
  readonly model?: string;
  /** The CLI's environment. */
  readonly env: Environment;
  readonly cwd: string;
  readonly trustProject: boolean;
}

/** How to start one turn. */
export interface Launch {
  readonly args: readonly string[];
  /** All of the input. Default: none. */
  readonly stdin?: string;
  /** Goes over the CLI's environment. */
  readonly env?: Environment;
  /** The id that the command line gives the conversation. It is bound if the turn succeeds. */
  readonly sessionId?: string;
}

/** Reads one line that is a JSON object. */
export type Decoder = (fields: Readonly<Record<string, unknown>>) => Said | undefined;

const word = z.string().min(1);

/** Checks an `Executor`. */
export const executorSchema = z.strictObject({
  name: word,
  command: word,
  install: z.union([z.object({ command: word, args: z.array(z.string()) }), z.object({ url: word })]).optional(),
  variables: z.array(z.union([word, z.instanceof(RegExp)])).optional(),
  verified: word.optional(),
  resumes: z.boolean().optional(),
  alwaysGivesFinal: z.boolean().optional(),
  modelVariable: word.optional(),
  projectFiles: z.array(word).optional(),
  launch: callback(),
  decoder: callback().optional(),
});
