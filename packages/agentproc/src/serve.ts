// An agent starts once for each turn, so this entry loads nothing of Drover's: only these files and zod.
export type { AgentContext, PermissionAsk } from "./serve/context.ts";
export { appendHistory, type HistoryEntry, loadHistory, sessionFilePath } from "./serve/history.ts";
export { ProtocolError } from "./serve/protocol-error.ts";
export { type AgentResult, type Handler, serve } from "./serve/serve.ts";
export type { PermissionResponse, Turn } from "./serve/wire.ts";
