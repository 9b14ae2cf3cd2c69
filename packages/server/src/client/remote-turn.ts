import type { Turn } from "@drover/backend";
import type { TurnResult } from "@drover/core";
import type { z } from "zod";
import { ClientError, reasonOf } from "./client-error.ts";
import { segment } from "./encode.ts";
import { follow } from "./follow.ts";
import type { Transport } from "./transport.ts";

// Below the 30 s after which many proxies end a silent request.
const longestPollMs = 25_000;

/** A handle on a turn that the server has stored. It makes no request until it is asked for something. */
export function remoteTurn<Output>(
  transport: Transport,
  sessionId: string,
  id: string,
  schema?: z.ZodType<Output>,
): Turn<Output> {
  const path = `/sessions/${segment(sessionId)}/turns/${segment(id)}`;
  let final: Promise<TurnResult<Output>> | undefined;

  async function poll(timeoutMs: number): Promise<TurnResult<Output> | undefined> {
    const deadline = Date.now() + timeoutMs;
    do {
      const holdMs = Math.ceil(Math.max(0, Math.min(longestPollMs, deadline - Date.now())));
      // The last poll gets a second to bring its answer. Without a limit, an outage would outlast the timeout.
      const signal = timeoutMs === Infinity ? undefined : AbortSignal.timeout(holdMs + 1000);
      try {
        const { result } = await transport.call<{ result?: TurnResult }>(`${path}?waitMs=${holdMs}`, {
          holdMs,
          signal,
        });
        if (result) return (final = withOutput(result, schema));
      } catch (error) {
        if (!signal?.aborted) throw error;
      }
    } while (Date.now() < deadline);
    return undefined;
  }

  let ended: Promise<TurnResult<Output>> | undefined;
  const result = (): Promise<TurnResult<Output>> => (ended ??= final ?? poll(Infinity).then((found) => found!));
  return {
    id,
    sessionId,
    get result() {
      return result();
    },
    cancel: () => transport.call(`${path}/cancel`, { body: {}, idempotent: true }),
    async wait({ timeoutMs } = {}) {
      if (timeoutMs === undefined) return result();
      if (!(timeoutMs >= 0)) throw new ClientError("invalid_options", 'wait(): "timeoutMs" must be 0 or more.');
      return final ?? poll(timeoutMs);
    },
    events: (options = {}) => follow(transport, `${path}/events`, { ...options, follow: options.follow ?? false }),
    [Symbol.asyncIterator]: () => follow(transport, `${path}/events`, { follow: true }),
  };
}

/** The server checks only what JSON Schema can say. Refinements, defaults and transforms apply here. */
async function withOutput<Output>(result: TurnResult, schema?: z.ZodType<Output>): Promise<TurnResult<Output>> {
  if (!schema) return result as TurnResult<Output>;
  const { output, ...rest } = result;
  if (result.status !== "completed") return rest;
  let fault: string;
  try {
    const { data, error } = await schema.safeParseAsync(output);
    if (!error) return { ...rest, output: data };
    fault = error.issues.map(({ path, message }) => [...path.map(String), message].join(": ")).join("\n");
  } catch (error) {
    fault = reasonOf(error);
  }
  const message = `The agent's answer does not fit the output schema.\n${fault}`;
  return { ...rest, status: "failed", error: { code: "invalid_output", message } };
}
