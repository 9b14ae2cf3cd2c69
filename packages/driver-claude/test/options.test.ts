import fc from "fast-check";
import { expect, test } from "vitest";
import { policyFor } from "../src/access.ts";
import { claude } from "../src/index.ts";
import { argumentsFor } from "../src/launch.ts";

test("an unknown option is named", () => {
  expect(() => claude({ excutable: "claude" })).toThrow('claude(): unknown option "excutable"');
});

test("no flag that the driver passes can be passed again, with or without a value", () => {
  const opening = { cwd: "/", extraDirs: ["a"], model: "m", effort: "low" };
  const plan = { sessionId: "id", policy: policyFor("read-only", false) };
  const ours = [opening, { ...opening, resume: "id" }].flatMap((given) => argumentsFor({}, given, plan));
  // Denied tools add up, so that flag only narrows.
  const flags = ours.map((arg) => arg.split("=")[0]).filter((flag) => flag !== "--disallowedTools");
  for (const flag of flags) {
    for (const args of [[flag], [flag, "x"], ["--brief", `${flag}=x`]]) expect(() => claude({ args })).toThrow(flag);
  }
});

test.each(
  `-- mcp -r -rabc -c -pc -w --continue --fork-session --no-session-persistence --allowed-tools=Bash --settings={}
  --managed-settings={} --dangerously-skip-permissions --allow-dangerously-skip-permissions --permission-prompts=none
  --mcp-config=x --plugin-dir=x --agents={} --system-prompt-file=x --bg --sdk-url=x --help`.split(/\s+/),
)("%s is refused", (arg) => {
  expect(() => claude({ args: [arg] })).toThrow(expect.objectContaining({ code: "invalid_options" }));
});

test("a reserved short flag is found anywhere in a cluster, and its value is not quoted", () => {
  const others = fc.string({ unit: fc.constantFrom("a", "b", "x") });
  fc.assert(
    fc.property(others, fc.constantFrom("r", "c", "p", "w"), (before, flag) => {
      expect(() => claude({ args: [`-${before}${flag}SECRET`] })).toThrow(new RegExp(`: -${flag} (?!.*SECRET)`));
    }),
    { seed: 2 },
  );
});

test("other arguments pass, after the driver's own", () => {
  const args = ["--max-turns", "3", "--fallback-model=sonnet", "-nproject", "--disallowedTools", "WebFetch"];
  expect(claude({ args }).id).toBe("claude");
  const plan = { sessionId: "id", policy: policyFor("full", false) };
  expect(argumentsFor({ args }, { extraDirs: [] }, plan).slice(-args.length)).toEqual(args);
});
