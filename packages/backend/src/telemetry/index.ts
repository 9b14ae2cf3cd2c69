export { type Logger, Observer } from "./observer.ts";
export { currentTrace } from "./tracing.ts";
