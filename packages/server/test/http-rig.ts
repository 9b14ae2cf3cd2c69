import { createHost, memoryStore } from "@drover/backend";
import { scriptedDriver, workspace } from "@drover/testing";
import { onTestFinished } from "vitest";
import { createHandler } from "../src/http/handler.ts";

/** A handler that offers the drivers `a` and `b` in one folder, on a host that also has `hidden`. */
export async function rig(script = "OK.", options = {}, store = memoryStore()) {
  const [space, outside] = await Promise.all([workspace(), workspace()]);
  const drivers = { a: scriptedDriver(script), b: scriptedDriver(script), hidden: scriptedDriver(script) };
  const host = await createHost({ drivers, store, approve: () => "wait", answer: () => "wait" });
  onTestFinished(() => host.close().then(() => Promise.all([space.close(), outside.close()])));
  const handler = createHandler(host, { authorize: () => true, drivers: ["a", "b"], roots: [space.cwd], ...options });

  const raw = (path, init) => handler(new Request(`http://localhost${options.basePath ?? ""}/v1${path}`, init));
  const call = async (path, init) => {
    const response = await raw(path, init);
    return { http: response.status, ...(response.status !== 204 && (await response.json())) };
  };
  const postText = (path, body) =>
    call(path, { method: "POST", body, headers: { "content-type": "application/json" }, duplex: "half" });
  const post = (path, body = {}) => postText(path, JSON.stringify(body));
  return { host, drivers, space, outside, raw, get: call, post, postText };
}

/** A stream's events up to the first of type `until`, where it disconnects. `event: end` is `{ type: "end" }`. */
export async function read(response, until) {
  const events = [];
  for await (const chunk of (await response).body.pipeThrough(new TextDecoderStream())) {
    for (const [, end, data] of chunk.matchAll(/^(event: end\n)?data: (.*)$/gm)) {
      events.push(end ? { type: "end" } : JSON.parse(data));
      if (events.at(-1).type === until) return events;
    }
  }
  return events;
}
