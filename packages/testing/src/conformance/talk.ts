import assert from "node:assert/strict";
import { type AgentEvent, type Connection, type Input, type Outcome, type TurnContext, within } from "@drover/core";
import { assertEventOrder } from "../event-order.ts";
import { only } from "./case.ts";

/** A finished turn. */
export interface Played {
  readonly outcome: Outcome;
  readonly events: readonly AgentEvent[];
}

/** A connection whose every turn is checked for the order of its events. */
export interface Talk {
  readonly connection: Connection;
  /** Every event so far, in turns and between them. */
  readonly events: readonly AgentEvent[];
  readonly turn: (input: Input, context?: Partial<TurnContext>) => Promise<Played>;
  /** A turn that must complete. */
  readonly complete: (input: Input, context?: Partial<TurnContext>) => Promise<Played & { readonly text: string }>;
  /** The id that the driver has called resumable. */
  readonly resumableId: () => string;
}

/** Far less than an agent's default retries take, and far more than a turn takes on a busy machine. */
const turnLimitMs = 45_000;

/** Wraps `connection`. `all` already receives the events between turns. */
export function talkTo(connection: Connection, all: AgentEvent[]): Talk {
  const late: AgentEvent[] = [];

  const turn: Talk["turn"] = async (input, context = {}) => {
    const events: AgentEvent[] = [];
    let sink = events;
    const emit = (event: AgentEvent): void => {
      sink.push(event);
      all.push(event);
      context.emit?.(event);
    };
    const outcome = await within(turnLimitMs, connection.prompt(input, { ...context, emit }));
    sink = late;
    assert.ok(outcome, `the turn had no outcome after ${turnLimitMs} ms`);
    assert.deepEqual(late, [], "a turn's listener was used after its outcome");
    assertEventOrder(events, outcome);
    return { outcome, events };
  };

  return {
    connection,
    events: all,
    turn,
    async complete(input, context) {
      const { outcome, events } = await turn(input, context);
      assert.ok(outcome.status === "completed", `the turn did not complete: ${JSON.stringify(outcome)}`);
      return { outcome, events, text: outcome.text };
    },
    resumableId() {
      const bound = only(all, "session.bound").findLast((event) => event.resumable);
      assert.ok(bound, "no session.bound event was resumable");
      return bound.agentSessionId;
    },
  };
}
