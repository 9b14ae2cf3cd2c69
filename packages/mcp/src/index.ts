export { mcpBridge } from "./bridge.ts";
