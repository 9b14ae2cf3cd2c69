import fc from "fast-check";

const place = fc.noBias(fc.nat(9999));
const values = [null, true, false, 0, -1, 1e308, "", "x", "__proto__", "constructor", "\ud800", [], [null], {}];

/** Damage to a transcript. `at` and `to` wrap around, so it fits one of any length. */
export const mutation = fc.record({
  level: fc.noBias(fc.constantFrom("line", "field", "field", "field", "byte")),
  kind: fc.noBias(fc.constantFrom("drop", "repeat", "move", "cut", "retype")),
  at: place,
  to: place,
});

/** The bytes that an agent writes for these messages, after the damage. */
export function mutate(messages, mutations): Buffer {
  const at = (level) => mutations.filter((each) => each.level === level);
  const copy = JSON.parse(JSON.stringify(messages));
  for (const each of at("field")) damageField(copy, each);
  for (const each of at("line")) damageList(copy, each, values);
  const bytes = [...Buffer.from(copy.map((message) => `${JSON.stringify(message)}\n`).join(""))];
  for (const each of at("byte")) damageList(bytes, each, [0x00, 0x0a, 0x0d, 0x22, 0x5c, 0x7b, 0x7d, 0x80, 0xf0]);
  return Buffer.from(bytes);
}

/** The JSON objects among the lines, found without any of Drover's code. */
export function objectsIn(bytes: Buffer) {
  return String(bytes)
    .split("\n")
    .flatMap((line) => {
      try {
        return [JSON.parse(line) ?? {}];
      } catch {
        return [];
      }
    });
}

function damageList(list, { kind, at, to }, replacements) {
  if (list.length === 0) return;
  const index = at % list.length;
  if (kind === "drop") list.splice(index, 1);
  if (kind === "repeat") list.splice(to % (list.length + 1), 0, list[index]);
  if (kind === "move") list.splice(to % list.length, 0, ...list.splice(index, 1));
  if (kind === "cut") list.length = index;
  if (kind === "retype") list[index] = replacements[to % replacements.length];
}

function damageField(messages, { kind, at, to }) {
  const fields = messages.flatMap(fieldsOf);
  const [parent, key] = fields[at % fields.length];
  const [otherParent, otherKey] = fields[to % fields.length];
  const value = parent[key];
  if (kind === "drop") delete parent[key];
  if (kind === "repeat") parent[key] = [value, structuredClone(value)];
  if (kind === "move") parent[key] = structuredClone(otherParent[otherKey]);
  if (kind === "cut") parent[key] = value?.slice?.(0, value.length >> 1) ?? {};
  if (kind === "retype") parent[key] = structuredClone(values[to % values.length]);
}

function fieldsOf(value) {
  if (typeof value !== "object" || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...fieldsOf(value[key])]);
}
