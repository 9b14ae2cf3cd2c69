export { ClientError, type ClientErrorCode } from "./client/client-error.ts";
export { type Client, createClient, type RemoteOptions, type ServerConfig } from "./client/client.ts";
export type { ClientOptions, ConnectionState } from "./client/options.ts";
export type { ClientEventsOptions } from "./client/follow.ts";
export type { RemoteSession } from "./client/remote-session.ts";
