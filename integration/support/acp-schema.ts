import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";

const schemaUrl = new URL("../node_modules/@agentclientprotocol/sdk/schema/v1/schema.json", import.meta.url);
const { $defs } = JSON.parse(readFileSync(schemaUrl, "utf8"));
const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema({ $defs }, "acp");

/** What the SDK's stable schema finds wrong with a conversation: the frames of both sides, in order. */
export function faultsIn(frames) {
  // Each side numbers its own requests. An agent's request is answered before the prompt that it belongs to.
  const open = [];
  return frames.flatMap((frame) => {
    if (frame.jsonrpc !== "2.0") return [`not JSON-RPC 2.0: ${JSON.stringify(frame)}`];
    if (frame.method && "id" in frame) open.push(frame);
    const index = frame.method ? -1 : open.findLastIndex(({ id }) => id === frame.id);
    const method = frame.method ?? (index < 0 ? "no request" : open.splice(index, 1)[0].method);
    const type = frame.error ? "Error" : typeOf(method, !frame.method);
    if (!type) return [`no schema for ${method}`];
    const isValid = ajv.validate(`acp#/$defs/${type}`, frame.params ?? frame.error ?? frame.result);
    return isValid ? [] : [`${type}: ${ajv.errorsText()}`];
  });
}

function typeOf(method, isResponse) {
  return Object.keys($defs).find(
    (type) => $defs[type]["x-method"] === method && type.endsWith("Response") === isResponse,
  );
}
