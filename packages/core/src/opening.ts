import { z } from "zod";
import type { Driver, Listener, OpenOptions, SessionListener, TurnContext } from "./driver.ts";
import { type AgentSettings, agentSettingsSchema } from "./settings.ts";
import { parseOptions } from "./validate.ts";

/** `OpenOptions` as a driver works with them: checked, and with every default filled in. */
export interface Opening
  extends AgentSettings, Pick<OpenOptions, "resume" | "owner" | "tools" | "failFast" | "signal"> {
  readonly listener: SessionListener;
}

/** An agent's session id. It may end up in a command line or a file name, so it cannot look like a flag or a path. */
export const agentSessionIdSchema = z.string().regex(/^[^-./\\\p{Cc}][^/\\\p{Cc}]*$/u, "not a session id");

const openOptionsSchema = agentSettingsSchema.extend({
  resume: agentSessionIdSchema.optional(),
  owner: z.union([z.string(), z.array(z.string())]).optional(),
  tools: z.custom<OpenOptions["tools"]>().optional(),
  failFast: z.boolean().optional(),
  signal: z.instanceof(AbortSignal).optional(),
  listener: z.custom<Partial<SessionListener>>().optional(),
});

/** The first step of every `Driver.open`. With nobody to ask, an action is denied unless access is `full`. */
export function prepareOpen(driver: Driver["id"], options: OpenOptions = {}): Opening {
  const { listener: given, ...settings } = parseOptions(openOptionsSchema, options, `${driver}.open()`);
  const listener: SessionListener = {
    emit: () => {},
    approve: async () => (settings.access === "full" ? "allow" : "deny"),
    agentTurn: (run) => void run(prepareTurn(listener)),
    backPressure: () => undefined,
    ...given,
  };
  return { ...settings, listener };
}

/** The first step of every `Connection.prompt`. What the turn does not listen for goes to the session's listener. */
export function prepareTurn({ emit, approve, question }: Listener, turn: Partial<TurnContext> = {}): TurnContext {
  return { emit, approve, question, ...turn, signal: turn.signal ?? new AbortController().signal };
}
