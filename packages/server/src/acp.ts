export { type AcpOptions, serveAcp } from "./acp/serve-acp.ts";
