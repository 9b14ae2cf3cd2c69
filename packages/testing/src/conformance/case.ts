import assert from "node:assert/strict";
import type { AgentEvent, OpenOptions } from "@drover/core";
import type { OfflineModel } from "../model/offline-model.ts";
import type { ModelRequest } from "../model/request.ts";
import type { Rig } from "./rig.ts";

/** One check of the suite. */
export interface Case {
  /** What holds when the feature is offered. */
  readonly claim: string;
  /** The kinds of fault that it covers, for its title. */
  readonly faults?: string;
  /** What the group's connection is opened with, if the feature is offered. */
  readonly settings?: (rig: Rig) => OpenOptions;
  /** Whether it needs a process that has had no turn. */
  readonly firstTurn?: boolean;
  readonly run: (rig: Rig) => Promise<void>;
  /**
   * What must hold when the feature is not offered: `settings`, or else `run`, is refused as `unsupported`, or this
   * other check passes. Every driver must pass a case that has neither.
   */
  readonly otherwise?: "refused" | ((rig: Rig) => Promise<void>);
}

/** The events of one type. */
export function only<Type extends AgentEvent["type"]>(
  events: readonly AgentEvent[],
  type: Type,
): Extract<AgentEvent, { type: Type }>[] {
  return events.filter((event): event is Extract<AgentEvent, { type: Type }> => event.type === type);
}

/** The last request that the model got for `prompt`. */
export function requestFor(model: OfflineModel, prompt: string): ModelRequest {
  const request = model.requests.findLast((each) => each.prompt.includes(prompt));
  assert.ok(request, `the model never received ${JSON.stringify(prompt)}`);
  return request;
}

/** Asserts that `text` has `part`, without printing a whole request if it does not. */
export function assertHas(text: string, part: string, where: string): void {
  assert.ok(text.includes(part), `${where} lacks ${JSON.stringify(part)}`);
}

/** Asserts that `text` does not have `part`. */
export function assertLacks(text: string, part: string, where: string): void {
  assert.ok(!text.includes(part), `${where} has ${JSON.stringify(part)}`);
}
