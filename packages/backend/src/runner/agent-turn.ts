import { type AgentEvent, deferred, onAbort, type Outcome, type TurnContext } from "@drover/core";

/** A turn that the agent began by itself. It holds what the agent reports until the session has a turn to put it in. */
export class AgentTurn {
  readonly #outcome: Promise<Outcome>;
  readonly #cancel = new AbortController();
  readonly #adopted = deferred<TurnContext>();
  #early: AgentEvent[] = [];
  #turn?: TurnContext;

  constructor(run: (turn: TurnContext) => Promise<Outcome>) {
    this.#outcome = run({
      signal: this.#cancel.signal,
      emit: (event) => (this.#turn ? this.#turn.emit(event) : this.#early.push(event)),
      approve: async (action, withdrawn) => (await this.#adopted.promise).approve(action, withdrawn),
      question: async (question, withdrawn) => (await this.#adopted.promise).question?.(question, withdrawn),
    });
  }

  adopt(turn: TurnContext): Promise<Outcome> {
    for (const event of this.#early.splice(0)) turn.emit(event);
    this.#turn = turn;
    this.#adopted.resolve(turn);
    return this.#outcome.finally(onAbort(turn.signal, () => this.#cancel.abort()));
  }
}
