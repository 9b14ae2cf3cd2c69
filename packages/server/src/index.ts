export { createHandler, type Handler } from "./http/handler.ts";
export type { Authorize, HandlerOptions, HttpAction } from "./http/options.ts";
export { type RefusalCode, refuse } from "./http/refusal.ts";
export { consoleHandler } from "./console/index.ts";
export { toAgUiResponse, toUIMessageStreamResponse } from "./ui/index.ts";
