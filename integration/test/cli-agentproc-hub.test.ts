import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { droverBin } from "../support/checkout.ts";
import { agentFolder } from "./agentproc-serve-rig.ts";

const folder = (name) => ({ type: "directory", name, files: [] });
const listing = (names) => JSON.stringify({ files: [{ ...folder("hub"), files: names.map(folder) }] });

/** A hub on loopback, and the command led to it. A file is its text, or a function of the response and the ref. */
async function hubRig() {
  const files = {
    listing: listing(["greeter", "_shared", "../../stray", "/abs", "..", "a\u001b[2J", "empty", "broken"]),
    "greeter/profile.yaml": `description: "Says\\nhello ${"x".repeat(60)}"\ntested: official\nagentproc:
      command: ${JSON.stringify(process.execPath)}\n      args: ["{{PROFILE_DIR}}/bridge.js"]`,
    "greeter/bridge.js": `process.stdin.once("data", (line) => console.log(JSON.stringify({ type: "result",
      text: [require("../_shared/stream_utils.js"), JSON.parse(line).message, process.cwd()].join(" ") })));`,
    "greeter/README.md": (response, ref) => response.end(`# ${ref}`),
    "_shared/stream_utils.js": `module.exports = "hello";`,
    "broken/profile.yaml": "a: [",
  };
  const requests = [];
  const server = createServer(({ url }, response) => {
    requests.push(url);
    const [, ref, path = "listing"] = /^\/m\/(?:v1\/packages\/)?gh\/jeffkit\/agentproc@(.+?)(?:\/hub\/(.+))?$/.exec(
      url,
    );
    const file = files[path];
    if (typeof file === "function") file(response, ref);
    else response.writeHead(file === undefined ? 404 : 200).end(file);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());

  const space = await agentFolder({}, { "sub/file": "" });
  const base = `http://127.0.0.1:${server.address().port}/m/`;
  const drover = (args, env = {}) =>
    execa(process.execPath, [droverBin, "agentproc", ...args], {
      cwd: space.cwd,
      env: { HOME: space.outside, PATH: process.env.PATH, DROVER_HUB_URL: base, ...env },
      extendEnv: false,
      reject: false,
      stdin: "ignore",
    });
  const hub = (line, env) => drover(["hub", ...line.split(" ")], env);
  const everything = () => contents(join(space.cwd, ".."));
  return { drover, hub, files, requests, space, base, everything };
}

function contents(top) {
  const paths = readdirSync(top, { recursive: true }).map((path) => join(top, path));
  return Object.fromEntries(paths.map((path) => [path, statSync(path).isFile() && readFileSync(path, "utf8")]));
}

test("run, show and install work from one download", async () => {
  const { drover, hub, requests, space } = await hubRig();
  expect(await hub("run greeter -p you")).toMatchObject({ exitCode: 0, stdout: `hello you ${space.cwd}` });
  requests.length = 0;
  expect((await hub("run greeter --prompt you --cwd sub")).stdout).toBe(`hello you ${space.path("sub")}`);
  expect((await hub("show greeter")).stdout).toBe("# main");
  expect((await hub("run greeter")).exitCode).toBe(2);

  expect((await hub("install greeter")).exitCode).toBe(0);
  expect(readdirSync(space.path("greeter"))).toEqual(["README.md", "bridge.js", "profile.yaml"]);
  expect((await drover(["-p", "greeter/profile.yaml", "--prompt", "me"])).stdout).toMatch(/^hello me /);
  expect(await hub("install greeter")).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/already exists/) });
  expect(requests).toEqual([]);

  writeFileSync(space.path("_shared/stream_utils.js"), "mine");
  expect((await hub("install broken")).exitCode).toBe(0);
  expect(await space.read("_shared/stream_utils.js")).toBe("mine");
});

test("the cache lasts 24 hours for each ref, unless it is refreshed", async () => {
  const { hub, files, everything } = await hubRig();
  const show = async (ref, flags = "") => (await hub(`show greeter${flags}`, { AGENTPROC_HUB_REF: ref })).stdout;
  const age = (hours) => {
    const stamps = Object.keys(everything()).filter((path) => path.endsWith(".cache-meta.json"));
    for (const path of stamps) writeFileSync(path, JSON.stringify({ fetched_at: Date.now() / 1000 - hours * 3600 }));
  };
  expect(await Promise.all([show("main"), show("fix/a")])).toEqual(["# main", "# fix/a"]);
  files["greeter/README.md"] = "new";
  age(23.9);
  expect([await show("main"), await show("fix/a"), await show("main", " --refresh")]).toEqual([
    "# main",
    "# fix/a",
    "new",
  ]);
  age(24.1);
  expect(await show("fix/a")).toBe("new");
});

test("list leaves out what is not a profile, and an unknown name gets a suggestion", async () => {
  const { hub, requests, space } = await hubRig();
  for (const name of ["gree", "greater"]) {
    expect(await hub(`show ${name}`)).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/mean `greeter`/) });
  }
  expect((await hub("show other")).stderr).toMatch(
    /in hub\n\nAvailable profiles:\n  - broken\n  - empty\n  - greeter$/,
  );
  expect(existsSync(join(space.outside, ".agentproc"))).toBe(false);

  requests.length = 0;
  const { stdout } = await hub("list");
  expect(stdout.split("\n").slice(2, -2)).toEqual([
    "  broken          unverified   (failed to read metadata)",
    `  greeter         official     Says hello ${"x".repeat(49)}`,
  ]);
  expect([(await hub("list")).stdout, requests.length]).toEqual([stdout, 4]);
});

test("a bad name, ref or address is refused before any request or write", async () => {
  const { hub, requests, everything, base } = await hubRig();
  const before = everything();
  const refusals = await Promise.all([
    ...["..", "../../../../work", "a/b", "a\\b", "_shared", "%2e%2e"].map((name) => hub(`install ${name} --refresh`)),
    ...["../x", "a/../b", "a?b"].map((ref) => hub("show greeter", { AGENTPROC_HUB_REF: ref })),
    ...["nonsense", base.replace("//", "//me:secret@")].map((url) => hub("list", { DROVER_HUB_URL: url })),
  ]);
  for (const { exitCode, stderr } of refusals) {
    expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/^error: (?!.*secret).*(not a profile name| must )/)]);
  }
  expect([requests, everything()]).toEqual([[], before]);
});

test("a failed download leaves the cache as it was", async () => {
  const { hub, files, everything } = await hubRig();
  await Promise.all([hub("show greeter"), hub("list")]);
  const before = everything();
  const fails = async (line, reason) => {
    expect(await hub(`${line} --refresh`)).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(reason) });
    expect(everything()).toEqual(before);
  };
  const endless = (response) => response.write(Buffer.alloc(65_536), (error) => error || endless(response));

  files["greeter/README.md"] = "newer";
  files["_shared/stream_utils.js"] = (response) => response.writeHead(500).end();
  await fails("show greeter", /stream_utils\.js: HTTP 500/);
  files["_shared/stream_utils.js"] = (response) => response.write("half", () => response.destroy());
  await fails("show greeter", /could not download \S+stream_utils\.js/);
  files["_shared/stream_utils.js"] = endless;
  await fails("show greeter", /larger than 4 MiB/);
  files["broken/profile.yaml"] = (response) => response.writeHead(503).end();
  await fails("list", /HTTP 503/);
  files.listing = "<html>";
  await fails("list", /not a listing/);
  files.listing = listing(Array.from({ length: 501 }, (_, index) => `p${index}`));
  await fails("list", /more than 500/);
});
