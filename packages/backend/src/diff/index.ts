export { changesSince, discardBaseline, takeBaseline } from "./baseline.ts";
export { requireGitWorkspace } from "./repository.ts";
