export { type ActivityOptions, droverActivities } from "./activities.ts";
export type {
  Cursor,
  DroverActivities,
  Prompt,
  SessionRequest,
  Steered,
  TurnRequest,
  TurnSummary,
} from "./contract.ts";
