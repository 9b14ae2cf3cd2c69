export { claude } from "./driver.ts";
export type { ClaudeOptions } from "./options.ts";
