import { existsSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { deferred } from "@drover/core";
import fc from "fast-check";
import { afterEach, beforeEach, expect, test } from "vitest";
import { defaultReply, offlineModel } from "../src/index.ts";

let model;
beforeEach(async () => void (model = await offlineModel()));
afterEach(() => model.close());

const post = (path, body) => fetch(model.url + path, { method: "POST", body: JSON.stringify(body) });
const user = (...texts) => ({ role: "user", content: texts.map((text) => ({ type: "text", text })) });
const tools = [{ name: "Bash" }, { name: "Write" }];
const anthropic = (messages, more = {}) => post("/v1/messages", { model: "m", tools, messages, ...more });
const said = async (messages, more = {}) => (await (await anthropic(messages, more)).json()).content[0].text;
const round = (id) => [
  { role: "assistant", content: [{ type: "tool_use", id, name: "Bash", input: {} }] },
  { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: `result ${id}` }] },
];

test("one script becomes each agent's own tool", async () => {
  model.on("Go", { calls: [{ shell: "ls" }, { mcp: "probe", tool: "stamp", input: {} }] });
  expect((await (await anthropic([user("Go")])).json()).content).toMatchObject([
    { name: "Bash", input: { command: "ls" } },
    { name: "mcp__probe__stamp" },
  ]);
  const codex = { model: "m", input: "Go", tools: [{ type: "function", name: "exec_command" }] };
  expect((await (await post("/v1/responses", codex)).json()).output).toMatchObject([
    { name: "exec_command", arguments: '{"cmd":"ls"}' },
    { namespace: "mcp__probe", name: "stamp" },
  ]);
});

test("a host tool, a question and a typed answer take the form that is on offer", async () => {
  const offering = async (prompt, ...names) => {
    const offered = [...tools, ...names.map((name) => ({ name }))];
    return (await (await anthropic([user(prompt)], { tools: offered })).json()).content[0];
  };
  model.on("Call", { hostTool: "ticket", input: { id: 1 } });
  model.on("Ask", { question: { text: "Which?", options: ["A", "B"] } });
  model.on("Answer", { output: { ok: true } });
  expect(await offering("Call", "host_close_ticket", "host_ticket")).toMatchObject({
    name: "host_ticket",
    input: { id: 1 },
  });
  expect(await offering("Ask")).toMatchObject({
    name: "AskUserQuestion",
    input: { questions: [{ question: "Which?" }] },
  });
  expect(await offering("Answer", "StructuredOutput")).toMatchObject({ name: "StructuredOutput", input: { ok: true } });
  expect(await offering("Answer")).toMatchObject({ text: '{"ok":true}' });
});

test("the step follows from the request alone, whatever came before", async () => {
  model.on(/Count/g, ...[0, 1, 2].map((index) => ({ text: `step ${index}` })));
  const property = fc.asyncProperty(fc.nat(4), fc.nat(3), async (rounds, earlier) => {
    const played = (count) => Array.from({ length: count }, (_, id) => round(`${id}`)).flat();
    const messages = [user("Count"), ...played(earlier), user("Count again"), ...played(rounds)];
    expect(await said(messages)).toBe(rounds < 3 ? `step ${rounds}` : defaultReply);
    expect(model.requests.at(-1).toolResults).toHaveLength(rounds);
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

test("any prompt is recorded unchanged", async () => {
  const property = fc.asyncProperty(fc.string({ unit: "grapheme" }), async (text) => {
    await anthropic([user("<system-reminder>Added</system-reminder>", `[${text}]`)], { system: "Rules" });
    expect(model.requests.at(-1)).toMatchObject({ prompt: `[${text}]`, system: "Rules", tools: ["Bash", "Write"] });
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

test("a failed or cancelled prompt that is sent again with the next one does not match", async () => {
  model.on("Fail", { error: 401 });
  expect((await anthropic([user("Fail")])).status).toBe(401);
  expect(await said([user("Fail", "Next")])).toBe(defaultReply);
  expect((await anthropic([user("Fail", "\n\nAnswer in JSON.")])).status).toBe(401);
  expect(await said([user("Fail unseen", "[Request interrupted by user]", "Next")])).toBe(defaultReply);
});

test("an error is served once to each conversation, or always if it is last", async () => {
  model.on("Once", { error: 429, retryAfterSeconds: 7 }, { text: "Recovered" });
  model.on("Always", { error: 529 });
  for (const id of ["a", "b"]) {
    const session = { metadata: { user_id: id } };
    const limited = await anthropic([user("Once")], session);
    expect([limited.status, limited.headers.get("retry-after")]).toEqual([429, "7"]);
    expect(await said([user("Once")], session)).toBe("Recovered");
    expect((await anthropic([user("Always")])).status).toBe(529);
  }
});

test("a side request takes no step and no usage", async () => {
  model.on("Go", { error: 500 }, { text: "Second" });
  expect(await said([user("A title for: Go")], { tools: [] })).toBe(defaultReply);
  expect([model.requests, model.served]).toEqual([[], {}]);
  expect((await anthropic([user("Go")])).status).toBe(500);
});

test("served is the sum of distinct usages, without dropped replies", async () => {
  model.on("Cached", { text: "Hi", usage: { inputTokens: 50, outputTokens: 5, cacheReadTokens: 20 } });
  model.on("Drop", { text: "x".repeat(100), drop: true });
  const usages = [];
  for (const prompt of ["A", "B", "Cached"]) usages.push((await (await anthropic([user(prompt)])).json()).usage);
  await expect(anthropic([user("Drop")], { stream: true }).then((reply) => reply.text())).rejects.toThrow("terminated");
  const [a, b, cached] = usages;
  expect(a.input_tokens).not.toBe(b.input_tokens);
  expect(cached).toMatchObject({ input_tokens: 30, cache_read_input_tokens: 20 });
  expect(model.served).toEqual({
    inputTokens: a.input_tokens + b.input_tokens + 50,
    outputTokens: a.output_tokens + b.output_tokens + 5,
    cacheReadTokens: 20,
  });
});

test("a paused stream goes on when released, and closing ends a held one", async () => {
  const gate = deferred();
  model.on("Pause", ({ prompt }) => ({ text: `${prompt}END`, chunkSize: 5, paceMs: 1, pause: gate.promise }));
  let seen = "";
  for await (const chunk of (await anthropic([user("Pause")], { stream: true })).body) {
    seen += Buffer.from(chunk).toString();
    if (!seen.includes("Pause") || seen.includes("END")) continue;
    expect(model.served).toEqual({});
    gate.resolve();
  }
  expect(seen).toContain("message_stop");

  model.on("Hold", { text: "Never", hold: new Promise(() => {}) });
  const held = anthropic([user("Hold")]).catch(() => "cut");
  await model.received("Hold");
  await model.close();
  expect(await held).toBe("cut");
});

test("a step that throws fails the call with its message, and is not worth a retry", async () => {
  model.on("Go", () => Promise.reject(new Error("Broken script")));
  const reply = await anthropic([user("Go")]);
  expect([reply.status, await reply.text()]).toEqual([400, expect.stringContaining("Broken script")]);
});

test("one home serves several agents, takes only PATH from this machine, and goes on close", async () => {
  const { env, home, key } = await model.agent("claude", "codex");
  expect(env).toMatchObject({ HOME: home, ANTHROPIC_API_KEY: key, OPENAI_API_KEY: key, HTTPS_PROXY: model.url });
  expect(env.PATH).toBe(process.env.PATH);
  expect(Object.keys(env).filter((name) => /VITEST|NODE_ENV|RETRIES/.test(name))).toEqual([]);
  expect(readFileSync(`${env.CODEX_HOME}/config.toml`, "utf8")).toContain(model.url);
  expect((await model.agent("claude", { retries: 0 })).env.CLAUDE_CODE_MAX_RETRIES).toBe("0");
  await expect(model.agent("clod")).rejects.toThrow("expected one of claude, codex, qwen");
  await model.close();
  expect(existsSync(home)).toBe(false);
});

test("as a proxy it refuses, and records the address", async () => {
  const status = await new Promise((resolve) => {
    request(model.url, { method: "CONNECT", path: "example.invalid:443" })
      .on("connect", (response) => resolve(response.statusCode))
      .end();
  });
  expect([status, model.refused]).toEqual([403, ["example.invalid:443"]]);
});
