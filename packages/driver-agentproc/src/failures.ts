import { codeInText, type ErrorCode, type Failure, truncate } from "@drover/core";
import { type Exit, exitFailure } from "@drover/process";

const lostSession = /session not found|invalid session identifier|no (previous |saved )?sessions? found/i;

/** Describes an error that a program reported. It has only words, which mostly quote the provider's. */
export function explainError(name: string, said: string, fallback: ErrorCode, resuming: boolean): Failure {
  const cause = truncate(said.trim(), 2000) || "it gave no reason.";
  const lost = resuming && lostSession.test(cause);
  return { code: lost ? "resume_failed" : (codeInText(cause) ?? fallback), message: `${name} failed: ${cause}` };
}

const missing: [RegExp, string][] = [
  [/can't open file '([^'\n]+)'/, "Python cannot open the script"],
  [/Cannot find module '([^'\n]+)'/, "Node cannot find the module"],
  [/^\S*sh: (?:line \d+: |\d+: )?([^:\n]+): No such file/m, "The shell cannot find"],
  [/ENOENT[^'\n]*'([^'\n]+)'/, "There is no file"],
];

/** Describes an exit that came with no error event. A wrong path is the usual cause, so that is named first. */
export function explainExit(name: string, exit: Exit): Failure {
  const failure = exitFailure(name, exit);
  for (const [sign, words] of missing) {
    const path = sign.exec(exit.stderr)?.[1];
    if (path === undefined) continue;
    return { ...failure, message: `${words} ${path}. Check args and cwd. ${failure.message}` };
  }
  return failure;
}

/** Picks the cause of a CLI's failure out of its stderr, which is mostly progress and stack frames. */
export function tellingLines({ code, signal, stderr }: Exit): string {
  const lines = stderr.split("\n").flatMap((line) => line.trim() || []);
  const sign = /\b(40[13]|429|5\d\d)\b|panic|error|fatal|failed|denied|invalid|not found|no (\w+ )?sessions? found/i;
  const telling = new Set(lines.filter((line) => !line.startsWith("at ") && sign.test(line)));
  if (telling.size > 0) return [...telling].slice(0, 10).join("\n");
  const ending = code === null ? `It was ended by ${signal}.` : `It exited with status ${code}.`;
  if (lines.length === 0) return ending;
  return [`${ending} The end of its stderr, possibly unrelated:`, ...lines.slice(-20)].join("\n");
}
