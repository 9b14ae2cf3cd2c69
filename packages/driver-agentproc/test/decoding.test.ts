import fc from "fast-check";
import { expect, test } from "vitest";
import { classifyLine, executors, isSessionId } from "../src/index.ts";

const seeded = { seed: 7, numRuns: 200 };
const text = fc.string({ unit: "binary" });
const types = ["partial", "result", "error", "text", "message", "assistant", "system", "init", "end", "Result"];
const keys = ["text", "message", "role", "session_id", "usage", "error", "part", "stats", "data", "content", "result"];
const fields = fc
  .tuple(fc.constantFrom(...types), fc.dictionary(fc.constantFrom(...keys), fc.jsonValue({ maxDepth: 2 })))
  .map(([type, rest]): Record<string, unknown> => ({ type, ...rest }));

test("the set of events is closed, and a text of the wrong type is empty", () => {
  const property = fc.property(fields, (given) => {
    const line = JSON.stringify(given);
    const known = types.slice(0, 3).includes(String(given.type));
    const said = given[given.type === "error" ? "message" : "text"];
    const event = { kind: given.type, value: typeof said === "string" ? said : "" };
    expect(classifyLine(line)).toMatchObject(known ? event : { kind: "malformed", value: line });
  });
  fc.assert(property, seeded);
});

test("a partial that is matched reads as it does when it is parsed", () => {
  const pieces = fc.constantFrom("a", "é", "\ud800", "\u2028", '"', "\\", "\\n", "\t", "\n", '"}', '","role":"x');
  const body = fc.oneof(text, fc.string({ unit: pieces, maxLength: 4 }));
  const property = fc.property(body, fc.constantFrom("", " "), fc.constantFrom("", "\n", "}"), (said, gap, tail) => {
    const line = `{"type":${gap}"partial",${gap}"text":${gap}"${said}"}${tail}`;
    // A leading space means nothing to JSON.parse, and defeats the match.
    const parsed = classifyLine(` ${line}`);
    expect(classifyLine(line)).toEqual(parsed.kind === "malformed" ? { ...parsed, value: line } : parsed);
  });
  fc.assert(property, { ...seeded, numRuns: 1000 });
});

test("any other line is malformed, and is kept as it was", () => {
  const property = fc.property(fc.oneof(text, fc.json()), (line) => {
    expect(classifyLine(line)).toEqual({ kind: "malformed", value: line });
  });
  fc.assert(property, seeded);
});

test("a session id is anything but a path or a control character", () => {
  expect(["a: b", "é", "-x", ".x", "..."].filter((id) => !isSessionId(id))).toEqual([]);
  expect(["", ".", "..", "a/b", "a\\b", "a\n"].filter(isSessionId)).toEqual([]);
});

test("decoders give only text, whatever a line holds", () => {
  const property = fc.property(fc.array(fields), (lines) => {
    for (const decode of Object.values(executors).flatMap(({ decoder }) => decoder?.() ?? [])) {
      const said = lines.map(decode).flatMap((one) => [one?.partial, one?.final, one?.error, one?.sessionId]);
      expect(said.filter((value) => value !== undefined && typeof value !== "string")).toEqual([]);
    }
  });
  fc.assert(property, seeded);
});

test("Grok's phrases add up to its tokens", () => {
  const property = fc.property(fc.array(text), (tokens) => {
    const lines = [...tokens.map((data) => ({ type: "text", data })), { type: "end", sessionId: "s" }];
    const said = lines.map(executors["grok-build"].decoder!());
    expect(said.map((one) => one?.partial ?? "").join("")).toBe(tokens.join(""));
    expect(said.at(-1)).toMatchObject({ final: tokens.join(""), sessionId: "s" });
  });
  fc.assert(property, seeded);
});

test("Cursor's repeat of each message is dropped", () => {
  const lines = ["a", "b", "ab", "c", "d", "cd"].map((piece) => ({
    type: "assistant",
    message: { content: [{ type: "text", text: piece }] },
  }));
  const said = lines.map(executors.cursor.decoder!());
  expect(said.map((one) => one?.partial ?? "").join("")).toBe("abcd");
});

test("a piece of Cursor's is kept, also if it equals all that came before it", () => {
  const line = (said, marks = {}) => ({
    type: "assistant",
    message: { content: [{ type: "text", text: said }] },
    ...marks,
  });
  const messages = fc.array(fc.array(fc.constantFrom("ha", "haha", "\n"), { minLength: 1 }), { minLength: 1 });
  const property = fc.property(messages, (all) => {
    const lines = all.flatMap((pieces, index) => [
      ...pieces.map((piece) => line(piece, { timestamp_ms: 1 })),
      line(pieces.join(""), index < all.length - 1 ? { timestamp_ms: 1, model_call_id: "call" } : {}),
    ]);
    expect(lines.map(executors.cursor.decoder!()).flatMap((one) => one?.partial ?? [])).toEqual(all.flat());
  });
  fc.assert(property, seeded);
});

test.each(Object.values(executors))("$name gets the whole prompt, and never as a flag", ({ launch }) => {
  const property = fc.property(text, (rest) => {
    const message = `--prompted${rest}`;
    const { args, stdin } = launch({ message, sessionId: "", env: {}, cwd: "/", trustProject: true });
    expect([...args, stdin].filter((value) => value?.endsWith(message))).toHaveLength(1);
    expect(args.includes("--") ? args.slice(0, args.indexOf("--")) : args).not.toContain(message);
  });
  fc.assert(property, seeded);
});
