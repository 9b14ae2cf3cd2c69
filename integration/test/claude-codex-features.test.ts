import { deferred, onAbort } from "@drover/core";
import { claude } from "@drover/driver-claude";
import { codex } from "@drover/driver-codex";
import { liveProcesses, offlineModel, workspace } from "@drover/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";

async function rig(name, files = {}) {
  const model = await offlineModel();
  const work = await workspace({ files, git: true });
  const agent = await model.agent(name);
  const driver = { claude, codex }[name](agent.options);
  const connections = [];
  onTestFinished(async () => {
    await Promise.all(connections.map((connection) => connection.close()));
    await Promise.all([model.close(), work.close()]);
  });
  const events = [];
  const only = (type) => events.filter((event) => event.type === type);
  async function open(options = {}, how = "open") {
    connections.push(
      await driver[how]({ cwd: work.cwd, listener: { emit: (event) => events.push(event) }, ...options }),
    );
    return connections.at(-1);
  }
  const id = () => only("session.bound").at(-1).agentSessionId;
  return { model, work, agent, driver, open, only, id, results: () => model.requests.at(-1).toolResults };
}

/** Cancels a turn as soon as `wait` is called with a signal, and gives nothing until that signal aborts. */
function canceller() {
  const cancel = new AbortController();
  const withdrawn = deferred();
  const wait = (signal) => (onAbort(signal, withdrawn.resolve), cancel.abort(), withdrawn.promise);
  return { signal: cancel.signal, wait, withdrawn: withdrawn.promise };
}

const schemaOf = (shape) => z.toJSONSchema(z.object(shape), { io: "input" });
const spec = (name) => ({ name, description: `The ${name} tool.`, inputSchema: schemaOf({ id: z.number() }) });

// An MCP server whose one tool asks for a form, and gives back what it got.
const formServer = `
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const properties = { size: { type: "string", enum: ["S", "L"] }, total: { type: "integer" } };
let call;
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (method === "initialize") {
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "shop", version: "1" } } });
  } else if (method === "tools/list") send({ id, result: { tools: [{ name: "order", inputSchema: { type: "object" } }] } });
  else if (method === "tools/call") {
    call = id;
    send({ id: "form", method: "elicitation/create", params: { message: "Your order?", requestedSchema: { type: "object", properties, required: ["size"] } } });
  } else if (id === "form") send({ id: call, result: { content: [{ type: "text", text: [result.action, result.content?.size, result.content?.total + 1].join(" ") }] } });
  else if (id !== undefined) send({ id, error: { code: -32601, message: "Unknown" } });
});`;

describe.each(["claude", "codex"])("%s", (name) => {
  test("host tools run unasked at read-only, are withdrawn by a cancel, and survive a resume and a fork", async () => {
    const { model, open, only, id, results } = await rig(name);
    const calls = [];
    const stall = canceller();
    const tools = {
      specs: ["lookup", "view_image", "stall"].map(spec),
      async call(call, signal) {
        calls.push(call);
        if (call.name === "stall") await stall.wait(signal);
        return { text: `${call.name} gave ${call.input.id}`, isError: call.name !== "lookup" };
      },
    };
    model.on("Look", { hostTool: "lookup", input: { id: 7 } }, { text: "Found." });
    const clash = name === "claude" ? "mcp__drover__view_image" : "drover.view_image";
    model.on("Fail", { tool: clash, input: { id: 8 } }, { text: "Failed." });
    model.on("Stall", { hostTool: "stall", input: { id: 9 } });
    const first = await open({ tools, access: "read-only" });
    expect(await first.prompt("Look")).toEqual({ status: "completed", text: "Found." });
    expect(results()).toEqual([expect.stringContaining("lookup gave 7")]);
    await first.prompt("Fail");
    expect(only("tool.started")).toMatchObject(
      calls.map((call) => ({ name: call.name, kind: "tool", toolCallId: call.callId })),
    );
    expect(only("tool.completed")).toMatchObject([
      { status: "completed", output: "lookup gave 7" },
      { status: "failed", output: "view_image gave 8" },
    ]);
    expect(await first.prompt("Stall", { signal: stall.signal })).toEqual({ status: "interrupted" });
    await stall.withdrawn;
    expect(only("usage").filter(({ usage }) => usage.inputTokens > 0)).toHaveLength(model.requests.length);
    await first.close();

    const resume = id();
    for (const how of ["fork", "open"]) {
      model.on(`Again by ${how}`, { hostTool: "lookup", input: { id: 1 } }, { text: "Found." });
      const next = await open({ tools: { ...tools, specs: tools.specs.toReversed() }, resume }, how);
      await next.prompt(`Again by ${how}`);
      expect(results()).toEqual([expect.stringContaining("lookup gave 1")]);
      await next.close();
    }
    const changed = open({ tools: { ...tools, specs: [spec("other")] }, resume });
    const offered = changed.then(
      async (connection) => (
        await connection.prompt("List"),
        model.requests.at(-1).tools.filter((tool) => tool.includes("drover"))
      ),
      ({ code }) => code,
    );
    expect(await offered).toEqual(name === "claude" ? ["mcp__drover__other"] : "unsupported");
  });

  test("with failFast, a rate limit or an overload fails the turn without a retry", async () => {
    const { model, open, only } = await rig(name);
    const connection = await open({ failFast: true });
    for (const [error, code] of [
      [429, "rate_limited"],
      [503, "overloaded"],
      [529, "overloaded"],
    ]) {
      model.on(`Meet ${error}`, { error, retryAfterSeconds: 50 });
      expect(await connection.prompt(`Meet ${error}`)).toMatchObject({ status: "failed", error: { code } });
    }
    expect(model.requests).toHaveLength(3);
    expect(only("retry")).toEqual([]);
    expect(await connection.prompt("Recover")).toMatchObject({ status: "completed" });
  });

  test("the schema changes from turn to turn, in one conversation", async () => {
    const { model, open, only, id, agent, driver } = await rig(name);
    const connection = await open();
    const valueOf = ({ output, text }) => output ?? JSON.parse(text);
    const offered = () => {
      const { text, tools } = JSON.parse(model.requests.at(-1).body);
      const schema = text?.format?.schema ?? tools.find((tool) => tool.name === "StructuredOutput")?.input_schema;
      return schema && Object.keys(schema.properties);
    };
    const mail = { to: "a@example.com" };
    model.on("First", { output: { score: 3 } });
    model.on("Third", { output: mail });
    model.on("Refuse", ...Array(3).fill({ text: "No." }));
    expect(valueOf(await connection.promptTyped("First", schemaOf({ score: z.int() })))).toEqual({ score: 3 });
    expect(offered()).toEqual(["score"]);
    expect(await connection.prompt("Second")).toEqual({ status: "completed", text: "OK." });
    expect(offered()).toBeUndefined();
    expect(valueOf(await connection.promptTyped("Third", schemaOf({ to: z.email() })))).toEqual(mail);
    expect(offered()).toEqual(["to"]);
    expect(model.requests.at(-1).body).toMatch(/First[^]*Second[^]*Third/);
    const refused = await connection.promptTyped("Refuse", schemaOf({ to: z.email() }));
    expect(refused).toEqual({ status: "completed", text: expect.any(String) });

    const sent = model.requests.length;
    const optional = name === "codex" ? [schemaOf({ note: z.string().optional() })] : [];
    for (const schema of [{ type: "string" }, schemaOf({ pair: z.tuple([z.string()]) }), ...optional]) {
      await expect(connection.promptTyped("Never", schema)).rejects.toMatchObject({ code: "unsupported" });
    }
    expect(model.requests).toHaveLength(sent);
    const tree = z.object({
      get children() {
        return z.array(tree);
      },
    });
    const rich = {
      tree,
      kind: z.enum(["a", "b"]).nullable(),
      at: z.iso.datetime(),
      either: z.union([z.int(), z.literal("x")]),
    };
    const loose = { id: z.cuid().optional(), map: z.record(z.string(), z.unknown()), size: z.int().default(1) };
    const shape = name === "claude" ? { ...rich, ...loose } : rich;
    await connection.promptTyped("Last", schemaOf(shape));
    expect(offered()).toEqual(Object.keys(shape));
    const prompts = (await connection.history()).filter(({ role }) => role === "user").map(({ text }) => text);
    expect(prompts).toEqual(["First", "Second", "Third", "Refuse", "Last"]);
    expect(only("session.bound").map(({ resumable }) => resumable)).toEqual([false, true]);
    const ids = only("message.completed").map(({ messageId }) => messageId);
    expect(new Set(ids).size).toBe(ids.length);
    const metered = (figure) => only("usage").some(({ usage }) => usage[figure] > 0);
    expect(driver.meters()).toEqual([metered("inputTokens") && "tokens", metered("costUsd") && "cost"].filter(Boolean));

    const copy = await open({ resume: id() }, "fork");
    model.on("Copied", { output: mail });
    expect(valueOf(await copy.promptTyped("Copied", schemaOf({ to: z.email() })))).toEqual(mail);
    expect(model.requests.at(-1).body).toContain("Second");
    await copy.close();

    const cutOff = connection.promptTyped("Cut off", schemaOf({ score: z.int() }));
    await connection.close();
    expect(await cutOff).toMatchObject({ status: "failed", error: { code: "agent_exited" } });
    expect(await connection.closed).toBeUndefined();
    expect(await liveProcesses(agent.home)).toEqual([]);
  });

  test("questions and forms are answered, declined or withdrawn", async () => {
    const { model, work, open, results, only } = await rig(name, { "shop.cjs": formServer });
    const mcpServers = { shop: { command: process.execPath, args: [work.path("shop.cjs")] } };
    const connection = await open({ access: "full", mcpServers });
    const asked = [];
    const answering = (...answers) => ({ question: async (question) => (asked.push(question), answers.shift()) });
    const colour = { question: { text: "Which colour?", options: ["Red", "Blue"] } };
    for (const prompt of ["Ask", "Nobody", "Cancel"]) model.on(prompt, colour, { text: "Done." });
    for (const prompt of ["Order", "Pass"])
      model.on(prompt, { mcp: "shop", tool: "order", input: {} }, { text: "Done." });

    await connection.prompt("Ask", answering("Mauve"));
    expect(asked.splice(0)).toMatchObject([{ text: "Which colour?", options: [{ label: "Red" }, { label: "Blue" }] }]);
    expect(results()).toEqual([expect.stringContaining("Mauve")]);
    expect(await connection.prompt("Nobody")).toEqual({ status: "completed", text: "Done." });

    await connection.prompt("Order", answering("L", "2"));
    expect(asked).toEqual([
      { text: 'The MCP server "shop" asks: Your order?\nsize', options: [{ label: "S" }, { label: "L" }] },
      { text: 'The MCP server "shop" asks: Your order?\ntotal' },
    ]);
    expect(results()).toEqual([expect.stringContaining("accept L 3")]);
    await connection.prompt("Pass", answering("XL"));
    expect(results()).toEqual([expect.stringContaining("decline")]);

    const { signal, wait, withdrawn } = canceller();
    const outcome = await connection.prompt("Cancel", { signal, question: (_, gone) => wait(gone) });
    expect(outcome).toEqual({ status: "interrupted" });
    await withdrawn;
    expect(only("notice").filter(({ message }) => /feature/i.test(message))).toEqual([]);
  });
});
