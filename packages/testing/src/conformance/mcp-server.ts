/** An MCP server on stdio, with no dependencies. Its one tool, `stamp`, writes a word to the file `STAMP_FILE`. */
export const mcpServerSource = `
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const inputSchema = { type: "object", properties: { word: { type: "string" } }, required: ["word"] };
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "probe", version: "1.0.0" },
  }),
  "tools/list": () => ({ tools: [{ name: "stamp", description: "Stamps a word.", inputSchema }] }),
  "tools/call": ({ arguments: { word } }) => {
    writeFileSync(process.env.STAMP_FILE, word);
    return { content: [{ type: "text", text: "stamped " + word }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const answer = methods[method] ? { result: methods[method](params) } : { error: { code: -32601, message: method } };
  process.stdout.write(JSON.stringify({ jsonrpc: "2.0", id, ...answer }) + "\\n");
}
`;
