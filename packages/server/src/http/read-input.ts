import { messageOf, parseOptions } from "@drover/core";
import { z } from "zod";
import { Refusal } from "./refusal.ts";
import type { Route } from "./route.ts";

const nothing = z.strictObject({});

/** Checks the query of a GET, or the body of a POST. */
export async function readInput(request: Request, route: Route, maxBytes: number): Promise<Record<string, unknown>> {
  const { method, input = nothing } = route;
  if (method === "post") return parseOptions(input, await readJson(request, maxBytes), "The body");
  const { searchParams } = new URL(request.url);
  const query = Array.from(new Set(searchParams.keys()), (key) => [key, searchParams.getAll(key).join(",")]);
  return parseOptions(input, Object.fromEntries(query), "The query");
}

async function readJson(request: Request, maxBytes: number): Promise<unknown> {
  const tooLarge = (): Refusal => new Refusal("too_large", `The body is over the limit of ${maxBytes} bytes.`);
  if (Number(request.headers.get("content-length")) > maxBytes) throw tooLarge();

  const chunks: Uint8Array[] = [];
  let bytes = 0;
  try {
    // Cancelling would drop the connection before the refusal is sent.
    for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
      if ((bytes += chunk.length) > maxBytes) throw tooLarge();
      chunks.push(chunk);
    }
    if (bytes === 0) return {};
    // Another site's page can post the other types without the browser asking first.
    if (!/^application\/json\s*(;|$)/i.test(request.headers.get("content-type") ?? "")) {
      throw new Refusal("not_json", 'Send the body with "Content-Type: application/json".');
    }
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks)));
  } catch (error) {
    throw error instanceof Refusal
      ? error
      : new Refusal("invalid_options", `The body is not JSON: ${messageOf(error)}`);
  }
}
