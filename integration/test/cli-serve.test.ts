import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { get } from "node:http";
import { join } from "node:path";
import { processesGone } from "@drover/testing";
import { expect, onTestFinished, test } from "vitest";
import { commandFor, printed } from "../support/command.ts";

async function serve(drover, args, env) {
  const running = drover(["serve", ...args], { env });
  onTestFinished(async () => {
    running.kill();
    await running;
  });
  const [, url, port, token = "secret"] = await printed(running, /^(http:\/\/127\.0\.0\.1:(\d+))\/(?:#token=(\S+))?\n/);
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const raw = (path, body) =>
    fetch(`${url}/v1${path}`, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) });
  const call = async (path, body) => (await raw(path, body)).json();
  return { running, url, port, token, raw, call };
}

test("an approval outlives SIGTERM, and is decided at the next start on the same port", async () => {
  const { drover, model, home, space } = await commandFor("claude");
  const write = { write: { path: space.path("a"), content: "a" } };
  model.on(/./, write, { text: "Written." });
  const first = await serve(drover, ["--port", "0"]);
  await first.call("/sessions", { id: "s", driver: "claude" });
  await first.call("/sessions/s/turns", { input: "Write it" });

  let seen = "";
  const stream = (await first.raw("/sessions/s/events?follow=true")).body.pipeThrough(new TextDecoderStream());
  for await (const chunk of stream.values({ preventCancel: true }))
    if ((seen += chunk).includes("approval.requested")) break;
  first.running.kill("SIGTERM");
  expect(await first.running).toMatchObject({ exitCode: 143, stderr: "" });
  await processesGone(home);

  model.on(/./, write, { text: "Written." });
  const { call } = await serve(drover, ["--port", first.port]);
  const { approvals } = await call("/sessions/s/approvals");
  const { turnId } = await call(`/sessions/s/approvals/${approvals[0].id}`, { decision: "allow" });
  expect((await call(`/sessions/s/turns/${turnId}?waitMs=30000`)).result).toMatchObject({ text: "Written." });
  expect(await space.read("a")).toBe("a");
});

test("the config sets the bounds, and the token, Host and Origin are checked", async () => {
  const { drover, home, space } = await commandFor("claude");
  const config = join(home, "serve.json");
  await writeFile(config, JSON.stringify({ drivers: { codex: {} }, roots: [space.cwd], access: "read-only" }));
  const { url, port, call, raw } = await serve(drover, ["--port", "0", "--config", config], { DROVER_TOKEN: "secret" });
  expect(await call("/config")).toEqual({ drivers: ["codex"], roots: [space.cwd], access: ["read-only"] });

  const status = async (headers, path = "/v1/sessions") =>
    (await once(get(url + path, { headers }), "response"))[0].resume().statusCode;
  const authorization = "Bearer secret";
  expect(await status({}, "/")).toBe(200);
  expect(await status({})).toBe(401);
  expect(await status({ authorization: "Bearer secre" })).toBe(401);
  expect(await status({ authorization, origin: url })).toBe(200);
  expect(await status({ authorization, origin: "http://other.test" })).toBe(403);
  expect(await status({ authorization, host: "other.test" })).toBe(403);
  expect((await raw("/sessions", { instructions: "x".repeat(33 * 1024 * 1024) })).status).toBe(413);

  expect(await drover(["serve", "--port", port])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("in use"),
  });
  const faults = {
    "{": "not JSON",
    '{"root":[]}': 'unknown option "root"',
    '{"roots":["nowhere"]}': "nowhere",
    '{"drivers":{"clod":{}}}': 'no agent "clod"',
    '{"drivers":{"claude":{"modle":"x"}}}': '"modle"',
  };
  for (const [text, cause] of Object.entries(faults)) {
    await writeFile(config, text);
    const ended = await drover(["serve", "--port", "0", "--config", config]);
    expect(ended).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(cause) });
  }
});
