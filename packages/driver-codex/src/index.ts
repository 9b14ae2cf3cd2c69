export { codex } from "./driver.ts";
export type { CodexOptions } from "./options.ts";
