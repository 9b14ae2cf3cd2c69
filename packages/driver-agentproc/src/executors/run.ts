import { describeRecipe } from "@drover/core";
import { defaultMaxLineBytes, parseObject } from "@drover/process";
import { tellingLines } from "../failures.ts";
import type { Said } from "../transcript.ts";
import type { Run } from "../turn.ts";
import type { Executor, Launch } from "./definition.ts";

/** One turn of an executor. Plain output is held to the limit of one line. */
export function describeRun(
  cli: Executor,
  launch: Launch,
  maxBytes = defaultMaxLineBytes,
): Omit<Run<Said>, "env" | "isSessionId" | "resuming"> {
  const decode = cli.decoder?.();
  let plain = "";
  let plainBytes = 0;

  function collect(line: string): Said {
    plainBytes += Buffer.byteLength(line) + 1;
    if (plainBytes > maxBytes) throw new Error(`the answer is longer than ${maxBytes} bytes. Raise maxLineBytes.`);
    plain += `${line}\n`;
    return {};
  }

  return {
    name: cli.name,
    command: cli.command,
    args: launch.args,
    installHint: cli.install && describeRecipe(cli.install),
    stdin: launch.stdin ?? "",
    asks: false,
    parse(line) {
      if (!decode) return collect(line);
      const fields = parseObject(line);
      return fields && (decode(fields) ?? {});
    },
    take: (said, _line, { transcript }) => transcript.add(cli.resumes ? said : { ...said, sessionId: undefined }),
    finish(transcript, exit) {
      const isCutShort = cli.alwaysGivesFinal && transcript.heard().result === undefined;
      transcript.add({ final: decode ? transcript.streamed() : plain.trim() });
      if (exit.code !== 0) return tellingLines(exit);
      const { result, error, sessionId } = transcript.heard();
      // Only an AgentProc program may succeed in silence.
      if (error === undefined && (isCutShort || (!result && !transcript.streamed())))
        return `It printed no answer, or only part of one. ${tellingLines(exit)}`;
      if (error === undefined && sessionId === undefined) transcript.add({ sessionId: launch.sessionId });
      return undefined;
    },
  };
}
