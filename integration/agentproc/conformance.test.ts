import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runProfile } from "@drover/agentproc";
import { classifyLine } from "@drover/driver-agentproc";
import { execa } from "execa";
import { afterAll, expect, test } from "vitest";

const folder = process.env.AGENTPROC_CONFORMANCE;
if (!folder)
  throw new Error("Set AGENTPROC_CONFORMANCE to the folder spec/conformance of github.com/jeffkit/agentproc.");
const read = (name) => JSON.parse(readFileSync(join(folder, name), "utf8"));

const passed = { lines: 0, scenarios: 0, sdk: 0 };
afterAll(() => expect(passed).toEqual({ lines: 40, scenarios: 20, sdk: 9 }));

test.for(read("cases.json").cases)("line %#: $line", ({ line, expect: expected }) => {
  expect(classifyLine(line)).toEqual(expected);
  passed.lines++;
});

test.for(read("scenarios.json").scenarios)("scenario: $name", async ({ lines, streaming, expect: expected }) => {
  const partials = [];
  const { reply, sessionId, error, exitCode } = await runProfile(
    { command: "sh", args: ["-c", 'for line; do printf "%s\\n" "$line"; done', "agent", ...lines], streaming },
    { message: "hi", onPartial: (text) => partials.push(text) },
  );
  expect({ reply, session_id: sessionId, error, exit_code: exitCode, partials }).toEqual(expected);
  passed.scenarios++;
});

test.for(read("sdk.json").scenarios)(
  "serve: $name",
  async ({ handler, turn, stdin_after_turn = [], expect: expected }) => {
    const first = JSON.stringify({ type: "turn", protocol_version: "0.4", ...turn });
    const { stdout, exitCode } = await execa(process.execPath, [join(import.meta.dirname, "agent.js"), handler], {
      input: asLines([first, ...stdin_after_turn]),
      stripFinalNewline: false,
      reject: false,
    });
    expect({ stdout, exitCode }).toEqual({ stdout: asLines(expected.stdout_lines), exitCode: expected.exit });
    passed.sdk++;
  },
);

function asLines(lines) {
  return lines.map((line) => `${line}\n`).join("");
}
