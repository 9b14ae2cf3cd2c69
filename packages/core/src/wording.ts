import { codeForStatus, type ErrorCode } from "./errors.ts";

const statusInText = /(?:^|(?:status|code|http|error)\W{0,5})([45]\d\d)\b/i;
const phrases: [RegExp, ErrorCode][] = [
  [
    /rate.?limit|too many requests|usage.?limit|quota (is )?exceeded|(insufficient|exceeded).{1,20}quota|resource.?exhausted/i,
    "rate_limited",
  ],
  [/overloaded|service unavailable|at capacity/i, "overloaded"],
  [
    /unauthori[sz]ed|unauthenticated|authentication.(failed|required|error)|failed to authenticate|not logged in|(invalid|incorrect|missing|no).api.?key|api.?key (is )?(not valid|invalid|missing|expired)/i,
    "auth",
  ],
];

/** The code for a failed model call, from an agent that passes on only the provider's words. Undefined if they do not tell. */
export function codeInText(text: string): ErrorCode | undefined {
  const code = codeForStatus(Number(statusInText.exec(text)?.[1]));
  return code === "model_error" ? phrases.find(([phrase]) => phrase.test(text))?.[1] : code;
}
