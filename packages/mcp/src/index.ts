export { mcpBridge } from "./bridge.ts";
export type { SessionHost } from "./inbox/delivery.ts";
export { type Inboxes, type InboxesOptions, type IssueOptions, openInboxes } from "./inbox/inboxes.ts";
export type { AgentInfo } from "./inbox/mailroom.ts";
export type { HttpMcpServer } from "./server-entry.ts";
