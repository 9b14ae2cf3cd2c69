import {
  type Connection,
  deferred,
  DroverError,
  type Failure,
  type Message,
  onAbort,
  type Opening,
  type Outcome,
  type Part,
  prepareTurn,
  toFailure,
  toParts,
  type TurnContext,
} from "@drover/core";
import { perform, type TurnScript } from "./turn.ts";

/** A connection of the scripted driver, with controls for what an agent does between prompts. */
export interface ScriptedConnection extends Connection {
  readonly agentSessionId: string;
  readonly isOpen: boolean;
  history(): Promise<readonly Message[]>;
  /** Plays a turn that the agent starts by itself. Throws `session_busy` during another turn. */
  startTurn(script: TurnScript): Promise<Outcome>;
  /** Ends the connection as a dead process would, with `agent_exited`. */
  die(message?: string): void;
}

/** A prompt that the scripted driver received. */
export interface ScriptedPrompt {
  /** The text parts, joined by newlines. */
  readonly text: string;
  readonly parts: readonly Part[];
  readonly agentSessionId: string;
}

/** Opens a connection to the conversation in `record`, which it adds to. `scriptFor` is called once for each prompt. */
export function connect(
  settings: Opening,
  agentSessionId: string,
  record: Message[],
  scriptFor: (prompt: ScriptedPrompt) => TurnScript,
): ScriptedConnection {
  const closed = deferred<Failure | undefined>();
  let gone: Failure | undefined;
  let running: ((error: Failure) => void) | undefined;

  function shut(failure: Failure, cause: Failure | undefined): void {
    gone ??= failure;
    running?.(gone);
    closed.resolve(cause);
  }

  function die(message = "The scripted agent died."): void {
    const failure = { code: "agent_exited", message } as const;
    shut(failure, failure);
  }

  function requireIdle(): void {
    if (running) throw new DroverError("session_busy", "A turn is running, and turns must not overlap.");
  }

  function play(script: TurnScript, context: TurnContext, prompt?: ScriptedPrompt): Promise<Outcome> {
    if (gone) return Promise.resolve({ status: "failed", error: gone });
    const outcome = deferred<Outcome>();
    let stopListening = (): void => {};
    const stage = { context, settings, die, parts: prompt?.parts ?? [], history: [...record] };
    const { turn, answer, end } = perform({ ...stage, ignoreCancel: () => stopListening() });

    const abandon = (error: Failure): void =>
      settle(context.signal.aborted ? { status: "interrupted" } : { status: "failed", error });
    const settle = (result: Outcome): void => {
      if (running !== abandon) return;
      running = undefined;
      stopListening();
      end();
      if (result.status === "completed") record.push({ role: "assistant", text: result.text });
      outcome.resolve(result);
    };
    const run = async (): Promise<Outcome> => {
      const reply = typeof script === "string" ? script : await script(prompt?.text ?? "", turn);
      if (typeof reply === "string") turn.say(reply);
      return { status: "completed", text: answer() };
    };

    running = abandon;
    if (prompt && record.push({ role: "user", text: prompt.text }) === 1) {
      context.emit({ type: "session.bound", agentSessionId, resumable: true });
    }
    stopListening = onAbort(context.signal, () => settle({ status: "interrupted" }));
    if (running === abandon) run().then(settle, (error: unknown) => abandon(toFailure(error, "model_error")));
    return outcome.promise;
  }

  settings.listener.emit({ type: "session.bound", agentSessionId, resumable: record.length > 0 });
  return {
    agentSessionId,
    closed: closed.promise,
    get isOpen() {
      return gone === undefined;
    },
    async prompt(input, turn) {
      requireIdle();
      // The host has applied its own size limit.
      const parts = toParts(input, Infinity);
      if (gone) return { status: "failed", error: gone };
      const text = parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
      const prompt = { text, parts, agentSessionId };
      return play(scriptFor(prompt), prepareTurn(settings.listener, turn), prompt);
    },
    startTurn(script) {
      requireIdle();
      return new Promise((resolve) => {
        settings.listener.agentTurn((context) => {
          const outcome = play(script, context);
          resolve(outcome);
          return outcome;
        });
      });
    },
    die,
    history: async () => [...record],
    close: async () => shut({ code: "agent_exited", message: "The connection was closed." }, undefined),
  };
}
