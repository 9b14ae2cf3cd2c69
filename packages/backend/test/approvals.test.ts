import { mkdir, symlink } from "node:fs/promises";
import { deferred } from "@drover/core";
import { expect, test, vi } from "vitest";
import { collect, resultOf, setup } from "./setup.ts";

const make = { name: "Bash", ask: { kind: "command", title: "make", command: "make" } };
const runMake = (_, turn) => turn.tool(make);

test.each([
  ["allows", () => "allow", "completed"],
  ["denies", async () => "deny", "denied"],
  ["is missing", undefined, "denied"],
  ["answers nonsense", () => true, "denied"],
  ["throws", () => Promise.reject(new Error("no database")), "denied"],
])("F27: a handler that %s", async (_, approve, status) => {
  const { session } = await setup(runMake, { host: { approve } });
  const result = await resultOf(session, "go");
  expect(result.text).toBe(status);
  expect(result.denied.map(({ command }) => command)).toEqual(status === "denied" ? ["make"] : []);
});

test("F25: parallel requests are each answered, in any order", async () => {
  const second = deferred();
  const approve = ({ title }) => (title === "a" ? second.promise.then(() => "deny") : (second.resolve(), "allow"));
  const ask = async (_, turn) =>
    (await Promise.all(["a", "b"].map((title) => turn.ask({ kind: "other", title })))).join();
  const { session } = await setup(ask, { host: { approve } });
  expect((await resultOf(session, "go")).text).toBe("deny,allow");
});

test("F25: a cancel withdraws the request once, and tells the handler", async () => {
  const asked = deferred();
  const approve = (_, { signal }) => (asked.resolve(signal), new Promise(() => {}));
  const { session } = await setup(runMake, { host: { approve } });
  const turn = await session.send("go");
  const signal = await asked.promise;
  expect((await session.info()).status).toBe("waiting");
  await turn.cancel();
  expect(signal.aborted).toBe(true);
  const resolved = (await collect(turn)).filter(({ type }) => type === "approval.resolved");
  expect(resolved).toMatchObject([{ decision: "withdrawn" }]);
});

test("F30: workspace-write covers plain edits inside the workspace, with links resolved", async () => {
  const edit = (prompt, turn) => turn.ask({ kind: "edit", title: "edit", paths: JSON.parse(prompt) });
  const { session, space } = await setup(edit, { open: { access: "workspace-write" } });
  await mkdir(space.path("src"));
  await symlink(space.outside, space.path("out"));
  await symlink(`${space.outside}/new`, space.path("dangling"));
  await symlink(space.path("src"), space.path("in"));
  const decide = async (...files) => {
    const paths = files.map((file) => (file.startsWith("/") ? file : `${space.cwd}/${file}`));
    return (await resultOf(session, JSON.stringify(paths))).text;
  };

  for (const file of ["a.txt", "new/deep/a.txt", "in/a.txt", "..dots", ".gitignore"])
    expect(await decide(file)).toBe("allow");
  const beyond = [
    "out/a",
    "dangling",
    "out/../a",
    "../outside/a",
    `${space.cwd}-twin/a`,
    ".git/config",
    "x/.GIT/hooks/a",
  ];
  for (const file of beyond) expect(await decide(file), file).toBe("deny");
  expect(await decide("a.txt", "out/a")).toBe("deny");
  expect(await decide()).toBe("deny");
});

test.each([
  ["read-only", "edit", 1],
  ["workspace-write", "command", 1],
  ["workspace-write", "fetch", 1],
  ["full", "command", 0],
])("at %s, a request of kind %s reaches the handler %i times", async (access, kind, times) => {
  const approve = vi.fn(() => "allow");
  const ask = (_, turn) => turn.ask({ kind, title: "x", paths: [`${turn.settings.cwd}/a`] });
  const { session } = await setup(ask, { host: { approve }, open: { access } });
  expect((await resultOf(session, "go")).text).toBe("allow");
  expect(approve).toHaveBeenCalledTimes(times);
});
