import fc from "fast-check";
import { expect, test } from "vitest";
import { addressKey, addressSchema, parseSocket } from "../src/inbox/address.ts";

const check = (...args) => fc.assert(fc.property(...args), { seed: 5, numRuns: 500 });
const port = fc.integer({ min: 1, max: 65_535 });
const path = fc.stringMatching(/^(\/[a-c][a-c.:]{0,3}){1,3}$/);
const pieces = ["unix:", "/", "..", ".", "a", ":", "80", "127.0.0.1", "localhost", "[::1]", "@", "\\", "\n", "10."];
const jumble = fc.array(fc.constantFrom(...pieces), { maxLength: 5 }).map((parts) => parts.join(""));

test.each([
  ["/tmp/./b/..//a.sock", "unix:/tmp/a.sock"],
  ["LocalHost:80", "127.0.0.1:80"],
  ["127.8.0.1:65535", "127.8.0.1:65535"],
  ["[0:0:0:0:0:0:0:1]:80", "[::1]:80"],
])("%s is spelled %s", (given, spelled) => expect(parseSocket(given)).toBe(spelled));

test.each([
  "",
  "/",
  "/a/..",
  "a.sock",
  "unix:a",
  "//server/share",
  "unix://server/a",
  "/\\server",
  "/a\0b",
  "/a\n",
  "0.0.0.0:80",
  "[::]:80",
  ":80",
  "localhost",
  "localhost:0",
  "localhost:65536",
  "127.1:80",
  "127.0.0.01:80",
  "127.0.0.1.example.test:80",
  "localhost@example.test:80",
  "http://localhost:80",
  "[::1%eth0]:80",
  "[:::1]:80",
])("%j is rejected", (given) => expect(parseSocket(given)).toBeUndefined());

test("of all hosts, only loopback ones pass", () => {
  check(fc.ipV4(), port, (ip, n) => (parseSocket(`${ip}:${n}`) !== undefined) === (ip.split(".")[0] === "127"));
  check(fc.ipV6(), port, (ip, n) => parseSocket(`[${ip}]:${n}`) === undefined || /^[0:]+1$/.test(ip));
  check(fc.domain(), port, (name, n) => parseSocket(`${name}:${n}`) === undefined);
});

test("a path is the same socket with and without unix:", () => {
  check(path, (each) => parseSocket(each) === `unix:${each}` && parseSocket(`unix:${each}`) === `unix:${each}`);
});

test("whatever passes is local, and is its own spelling", () => {
  check(fc.oneof(jumble, fc.string({ unit: "binary" })), (text) => {
    const socket = parseSocket(text);
    if (socket === undefined) return;
    expect(socket).toMatch(/^(unix:\/[^/].*|(127\.0\.0\.1|\[::1\]):\d+)$/s);
    expect(parseSocket(socket)).toBe(socket);
  });
});

test("a key splits back into its address", () => {
  check(fc.constantFrom("claude", "a/b"), path, fc.string(), (provider, socket, session) => {
    const address = addressSchema.safeParse({ provider, socket, session }).data;
    if (!address) return;
    const parts = addressKey(address).split("/");
    expect({ provider: parts[0], socket: parts.slice(2, -1).join("/"), session: parts.at(-1) }).toEqual(address);
  });
});
