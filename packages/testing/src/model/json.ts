/** Whether a parsed JSON value is an object. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The objects in a parsed JSON list. */
export function recordsIn(value: unknown): Record<string, unknown>[] {
  return Array.isArray(value) ? value.filter(isRecord) : [];
}

/** JSON text with each object in it, at any depth, passed through `change`. */
export function rewriteJson(json: string, change: (value: Record<string, unknown>, key: string) => unknown): string {
  return JSON.stringify(JSON.parse(json), (key, value: unknown) => (isRecord(value) ? change(value, key) : value));
}
