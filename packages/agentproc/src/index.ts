export type { Attachment, Executor, PermissionRequest, WireUsage } from "@drover/driver-agentproc";
export type { JournalEntry } from "./journal.ts";
export { loadProfile } from "./load-profile.ts";
export type { PermissionAnswer, ProfileCallbacks, ProfileOptions } from "./options.ts";
export type { Profile } from "./profile.ts";
export type { ProfileResult } from "./result.ts";
export { runProfile } from "./run-profile.ts";
