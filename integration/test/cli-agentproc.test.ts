import { once } from "node:events";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { droverBin, root } from "../support/checkout.ts";
import { printed } from "../support/command.ts";
import { agentFolder, modulesLoadedBy } from "./agentproc-serve-rig.ts";

const handlers = {
  echo: `(turn) => JSON.stringify([turn, process.cwd(), process.env.A, process.env.B])`,
  stream: `(turn) => {
    turn.sendPartial("hm", "thinking");
    turn.sendPartial("a \\u001b[2J\\u009b");
    return { response: "a \\u001b[2J\\r\\nb", sessionId: "s:1" };
  }`,
  noisy: `() => (console.error("one\\ntwo"), "done\\n")`,
  refuses: `() => { throw new ProtocolError("no key"); }`,
  dies: `() => process.exit(7)`,
  hangs: `(turn) => new Promise(() => { turn.sendPartial("pid " + process.pid + "."); setInterval(() => {}, 1000); })`,
  asks: `(turn) => {
    const ids = turn.message.split(",");
    for (const id of ids) turn.sendPermissionRequest({ request_id: id, tool_name: "Bash", input: { command: "ls" } });
    return JSON.stringify(ids.map(turn.readPermissionResponse));
  }`,
};

const profiles = Object.keys(handlers).map((name) => [
  `${name}.yaml`,
  `command: ${JSON.stringify(process.execPath)}\nargs: ["{{PROFILE_DIR}}/${name}.mjs"]\npermission: ${name === "asks"}\n`,
]);

async function commands() {
  const files = {
    ...Object.fromEntries(profiles),
    "torn.yaml": "a: [",
    "bare.yaml": "args: []",
    "absent.yaml": "command: no-such-agent",
    "sub/file": "",
  };
  const space = await agentFolder(handlers, files);
  const env = { HOME: space.outside, PATH: process.env.PATH };
  const settings = { cwd: space.cwd, env, extendEnv: false, reject: false, stripFinalNewline: false };
  const command =
    (...program) =>
    (line, input = "") =>
      execa(process.execPath, [...program, ...line.split(" ")], { ...settings, input });
  const onTerminal = (line) =>
    execa("script", ["-qec", `'${process.execPath}' '${droverBin}' agentproc ${line}`, "/dev/null"], settings);
  const theirs = command(join(root, "integration/node_modules/agentproc/src/cli.js"));
  return { space, ours: command(droverBin, "agentproc"), theirs, onTerminal };
}

const outcome = ({ stdout, stderr, exitCode }) => ({ stdout, stderr, exitCode });

test.each([
  ["-p echo.yaml --prompt --version", 0],
  ["--profile echo.yaml --prompt hi --session s1 --session-name n --cwd sub --env A=1=2 --env B= --timeout 0", 0],
  ["-p echo.yaml --prompt hi --file-url file:///b --image-url file:///a.png", 0],
  ["-p stream.yaml --prompt hi", 0],
  ["-p stream.yaml --prompt hi --quiet", 0],
  ["-p stream.yaml --prompt hi --quiet --verbose --no-stream", 0],
  ["-p stream.yaml --prompt hi --raw", 0],
  ["-p noisy.yaml --prompt hi", 0],
  ["-p refuses.yaml --prompt hi", 1],
  ["-p refuses.yaml --prompt hi --raw", 1],
  ["-p asks.yaml --prompt r1", 0],
  ["-p echo.yaml", 2],
])("agentproc %s prints the same bytes as the npm package's command, and exits with %i", async (line, exitCode) => {
  const { ours, theirs } = await commands();
  const [our, their] = await Promise.all([ours(line), theirs(line)]);
  expect(outcome(our)).toEqual(outcome(their));
  expect(our.exitCode).toBe(exitCode);
});

test.each([
  ["-p missing.yaml --prompt hi", 2, /^error: .*missing\.yaml/],
  ["-p torn.yaml --prompt hi", 2, /^error: .*torn\.yaml/],
  ["-p bare.yaml --prompt hi", 1, /^error: .*bare\.yaml.*command/],
  ["--prompt hi", 2, /^error: --profile is required/],
  ["-p echo.yaml --prompt hi --env A", 2, /^error: .*--env/],
  ["-p hangs.yaml --prompt hi --timeout 1 --quiet", 1, /^agentproc:error:.+\n$/],
  ["-p absent.yaml --prompt hi --raw", 1, /^agentproc:error:.*no-such-agent/],
  ["-p dies.yaml --prompt hi --quiet", 1, /^agentproc:error:.*status 7/],
])("agentproc %s exits with %i like that command, with a stderr of our own", async (line, exitCode, stderr) => {
  const { ours, theirs } = await commands();
  const [our, their] = await Promise.all([ours(line), theirs(line)]);
  expect(outcome(our)).toEqual({
    stdout: "",
    exitCode,
    stderr: expect.stringMatching(stderr),
  });
  expect(their.exitCode).toBe(exitCode);
});

test("--stdin, --journal and --version work, and wrong flags exit with 2", async () => {
  const { ours, space } = await commands();
  const echoed = async () => JSON.parse((await ours("-p echo.yaml --stdin --journal log", "é\n\n")).stdout)[0].message;
  expect([await echoed(), await echoed()]).toEqual(["é\n", "é\n"]);
  const journal = (await space.read("log")).trimEnd().split("\n");
  expect(journal.map((line) => JSON.parse(line).kind)).toEqual(["result", "result"]);
  expect((await ours("--version")).stdout).toMatch(/^drover agentproc \S+ \(protocol 0\.4\)\n$/);
  for (const flag of ["--session", "--timeout soon"])
    expect((await ours(`-p echo.yaml --prompt hi ${flag}`)).exitCode).toBe(2);
});

test("the other differences are as the docs list them", async () => {
  const { ours, theirs } = await commands();
  const both = (line) => Promise.all([ours(line, "typed"), theirs(line, "typed")]);
  const has = (stream, text) => ({ [stream]: expect.stringContaining(text) });
  expect(await both("-p echo.yaml --stdin")).toMatchObject([has("stdout", "typed"), has("stdout", `"message":""`)]);
  expect(await both("--nope")).toMatchObject([{ exitCode: 2 }, { exitCode: 1 }]);
  expect(await both("-p echo.yaml --prompt hi stray")).toMatchObject([{ exitCode: 2 }, { exitCode: 0 }]);
  expect(await ours("-p asks.yaml --prompt r1 --raw")).toMatchObject(has("stdout", `"behavior":"deny"`));
});

test.each([
  ["SIGINT", 130],
  ["SIGTERM", 143],
])("%s exits with %i once the agent is gone", async (signal, exitCode) => {
  const { ours } = await commands();
  const running = ours("-p hangs.yaml --prompt hi");
  const [, pid] = /pid (\d+)/.exec(String(await once(running.stderr, "data")));
  running.kill(signal);
  expect((await running).exitCode).toBe(exitCode);
  expect(() => process.kill(Number(pid), 0)).toThrow(/ESRCH/);
});

// This is util-linux's `script`, whose flags other systems do not share.
test.runIf(process.platform === "linux")("a terminal is asked in turn, and gets escapes", async () => {
  const { onTerminal } = await commands();
  const running = onTerminal("-p asks.yaml --prompt r1,r2");
  await printed(running, /r1: Bash\s+{"command":"ls"}\s+Allow\?/);
  running.stdin.write("yes\n");
  await printed(running, /r2: Bash.*Allow\?/s);
  running.stdin.write("\n");
  expect((await running).stdout).toMatch(/"r1","behavior":"allow".*"r2","behavior":"deny"/);

  // A question that outlives its turn must not keep the command waiting.
  expect((await onTerminal("-p asks.yaml --prompt r1 --timeout 1")).exitCode).toBe(1);

  for (const flag of ["--raw", "--verbose"]) {
    const { stdout } = await onTerminal(`-p stream.yaml --prompt hi ${flag}`);
    expect(stdout).toContain(String.raw`a \u001b[2J`);
    expect(stdout.replaceAll("\r\n", "")).not.toMatch(/\p{Cc}/u);
  }
});

test.each(["--help", "agentproc hub --help", "ls"])("drover %s loads nothing of AgentProc's", async (line) => {
  const loaded = await modulesLoadedBy([droverBin, ...line.split(" ")], await agentFolder({}));
  const ours = loaded.filter((url) => /agentproc|\/yaml\/|levenshtein/.test(url.replace(root, "")));
  expect(loaded).toContainEqual(expect.stringMatching(/cli\/dist\/index\.cjs$/));
  expect(ours).toEqual([]);
});
