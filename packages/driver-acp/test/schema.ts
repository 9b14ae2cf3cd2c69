import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";

const ajv = new Ajv2020({ strict: false, validateFormats: false });
const schemas = ["schema", "schema.unstable"].map((name) => {
  const path = `../node_modules/@agentclientprotocol/sdk/schema/v1/${name}.json`;
  const { $defs } = JSON.parse(readFileSync(new URL(path, import.meta.url), "utf8"));
  ajv.addSchema({ $defs }, name);
  return Object.entries($defs).map(([type, definition]) => ({ ref: `${name}#/$defs/${type}`, definition }));
});

/** The schema for the params of a method. Steering is an extension that takes those of a prompt. */
function paramsOf(method) {
  const wanted = method === "_session/steering" ? "session/prompt" : method;
  const candidates = method === "session/fork" ? schemas[1] : schemas[0];
  return candidates.find(({ ref, definition }) => definition["x-method"] === wanted && !ref.endsWith("Response"))?.ref;
}

/** What the SDK's schema finds wrong with a frame from the client. */
export function faultsIn(frame) {
  // No version of the schema has this method, which older agents need.
  if (frame.method === "session/set_model") return [];
  if (frame.jsonrpc !== "2.0") return ["not JSON-RPC 2.0"];
  const [ref, value] = frame.method
    ? [paramsOf(frame.method), frame.params]
    : frame.error
      ? ["schema#/$defs/Error", frame.error]
      : [`schema#/$defs/${frame.result.action ? "CreateElicitation" : "RequestPermission"}Response`, frame.result];
  if (!ref) return [`unknown method ${frame.method}`];
  return ajv.validate(ref, value) ? [] : [`${ref}: ${ajv.errorsText()}`];
}
