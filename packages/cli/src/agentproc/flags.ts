import { DroverError } from "@drover/core";
import { readPrompt } from "../read-prompt.ts";

/** The flags of `agentproc` and `agentproc hub run`. */
export interface RunFlags {
  readonly prompt?: string;
  readonly stdin?: boolean;
  readonly session?: string;
  readonly sessionName?: string;
  readonly imageUrl?: string;
  readonly fileUrl?: string;
  readonly cwd?: string;
  readonly env?: Record<string, string>;
  readonly timeout?: number;
  readonly journal?: string;
  readonly stream: boolean;
  readonly quiet?: boolean;
  readonly raw?: boolean;
}

/** The turn's message. `--stdin` wins over `--prompt`, and loses its last newline. */
export async function readMessage({ prompt, stdin }: RunFlags): Promise<string> {
  if (stdin) return (await readPrompt()).replace(/\n$/, "");
  if (prompt === undefined) throw new DroverError("invalid_options", "--prompt (or --stdin) is required");
  return prompt;
}

export function attachmentsOf({ imageUrl, fileUrl }: RunFlags): { kind: string; url: string }[] {
  return Object.entries({ image: imageUrl, file: fileUrl }).flatMap(([kind, url]) => (url ? [{ kind, url }] : []));
}
