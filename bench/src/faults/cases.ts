import type { Contender } from "./contender.ts";
import { answerOf, type Behaviour } from "./script.ts";
import type { Observation } from "./trial.ts";
import { speakers } from "./wires.ts";

/** One column of the table. */
export interface FaultCase {
  readonly title: string;
  readonly behaviour: Behaviour;
  /** No library can get this right, so it does not count against Drover. */
  readonly knownLimit?: boolean;
  applies?(contender: Contender): boolean;
  /** What went wrong, or `undefined` if the library did the right thing. */
  judge(seen: Observation, behaviour: Behaviour): string | undefined;
}

const ownsProcess = ({ leavesProcessToCaller }: Contender): boolean => !leavesProcessToCaller;

/** A turn with no fault. A contender that fails it is set up wrongly, and its row would mean nothing. */
export const control: FaultCase = { title: "No fault", behaviour: "answer", judge: mustAnswer };

/** The faults that are compared. */
export const cases: readonly FaultCase[] = [
  {
    title: "Exit 0, no result",
    behaviour: "no-result",
    // AgentProc defines this as a success.
    applies: ({ wire }) => wire !== "agentproc",
    judge: mustFail,
  },
  {
    title: "Limit as success",
    behaviour: "limit-as-success",
    applies: ({ wire }) => "limited" in speakers[wire],
    judge: mustFail,
  },
  {
    title: "Limit as text",
    behaviour: "limit-as-text",
    knownLimit: true,
    applies: ({ wire }) => wire === "acp",
    judge: mustFail,
  },
  { title: "Stdout held", behaviour: "hold-stdout", applies: ownsProcess, judge: mustAnswer },
  {
    title: "Daemon",
    behaviour: "daemon",
    applies: ownsProcess,
    judge: (seen, behaviour) => mustAnswer(seen, behaviour) ?? mustLeaveNothing(seen),
  },
  { title: "Host killed", behaviour: "keep-working", applies: ownsProcess, judge: mustLeaveNothing },
  { title: "Stray line", behaviour: "stray-line", judge: mustAnswer },
  { title: "U+2028", behaviour: "separators", judge: mustAnswer },
  {
    title: "Host secret",
    behaviour: "answer",
    applies: ownsProcess,
    judge: ({ sawSecret }) => (sawSecret ? "passed on" : undefined),
  },
];

function mustAnswer({ answer, error, ended }: Observation, behaviour: Behaviour): string | undefined {
  if (error !== undefined) return "fails";
  if (!ended) return answer === undefined ? "hangs" : "answers, then hangs";
  return answer === answerOf(behaviour) ? undefined : "answer lost";
}

function mustFail({ answer, error, ended }: Observation): string | undefined {
  if (error !== undefined) return undefined;
  if (!ended) return "hangs";
  return answer === undefined ? "no error" : "success";
}

function mustLeaveNothing({ left }: Observation): string | undefined {
  return left ? "left running" : undefined;
}
