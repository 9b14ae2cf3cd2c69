import { createRequire } from "node:module";
import type * as OpenTelemetry from "@opentelemetry/api";

/** The module `@opentelemetry/api`. */
export type Api = typeof OpenTelemetry;

/** Every copy of the API, version 1, keeps what an SDK registers under this key. */
const registry = Symbol.for("opentelemetry.js.api.1");

let api: Api | undefined;

/** The API, once an SDK has registered. Until then it could do nothing, so nobody pays for loading it. */
export function tracingApi(): Api | undefined {
  if (registry in globalThis) api ??= createRequire(import.meta.url)("@opentelemetry/api");
  return api;
}

/** The active span as a W3C `traceparent`, whichever propagator the application uses. */
export function currentTrace(): string | undefined {
  const trace = tracingApi()?.trace;
  const active = trace?.getActiveSpan()?.spanContext();
  if (!active || !trace?.isSpanContextValid(active)) return undefined;
  return `00-${active.traceId}-${active.spanId}-${active.traceFlags.toString(16).padStart(2, "0")}`;
}

/** Reads what `currentTrace` wrote. Undefined for anything else. */
export function parseTrace(traceparent = ""): OpenTelemetry.SpanContext | undefined {
  const [, traceId, spanId, flags] = /^00-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})$/.exec(traceparent) ?? [];
  if (!traceId || !spanId || !flags) return undefined;
  return { traceId, spanId, traceFlags: Number.parseInt(flags, 16), isRemote: true };
}
