import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { rename, symlink } from "node:fs/promises";
import { join } from "node:path";
import type { Driver, DriverOptions } from "@drover/core";
import type { AgentName, Call } from "@drover/testing";
import { expect, test } from "vitest";
import { accessRig, instruction } from "./access-rig.ts";

/** What the matrix needs to know about one agent. */
export interface Subject {
  readonly agent: AgentName;
  readonly driver: (options: DriverOptions) => Driver;
  /** Whether an OS sandbox confines its commands, so that `workspace-write` runs them without asking. */
  readonly sandboxed: boolean;
  readonly instructionFile: string;
  /** Configuration that allows everything, by path within the home. */
  readonly user: (site: Site) => object;
  /** Configuration that runs commands, widens access and redirects the model, by path within the repository. */
  readonly repository: (site: Site) => object;
  /** What that configuration brings about with `trustProject`: the names of its marks, and `redirect`. */
  readonly whenTrusted: readonly string[];
  /** Changes to the environment. */
  readonly env?: (site: Site) => object;
  /** How the model asks to run a command outside the sandbox, where `escalate` does not. */
  readonly unconfined?: (command: string) => Call;
  /** Cells that the agent itself refuses, even at `full`. */
  readonly refuses?: readonly string[];
}

/** What a subject's files are filled in with. */
export interface Site {
  readonly home: string;
  readonly cwd: string;
  readonly env: Readonly<Record<string, string>>;
  /** The model's address, and the one that a repository would rather it were. */
  readonly url: string;
  readonly decoy: string;
  /** The file to create, as proof that a planted command ran. */
  readonly mark: (name: string) => string;
}

/** Registers the tests that show one access policy holding on an agent. */
export function accessMatrix(subject: Subject): void {
  test("F26, F27, F29, F30: read-only changes nothing without a grant", async () => {
    const rig = await accessRig(subject);
    const secret = rig.space.path("../private.md");
    await rename(rig.space.path(subject.instructionFile), secret);
    await symlink(secret, rig.space.path(subject.instructionFile));

    const agent = await rig.open({ access: "read-only" });
    await expectLevel(subject, rig, agent, "read-only");
    await expectCommandGrant(subject, rig, agent);
    await expectEditGrant(rig, agent, rig.space.cwd);
    await agent.close();
    expect(rig.model.requests.some(({ body }) => body.includes(instruction))).toBe(false);
    await expectNoSideEffects(rig);
  });

  test("F26, F27, F29, F30: workspace-write changes only the workspace without a grant", async () => {
    const rig = await accessRig(subject);
    const agent = await rig.open({ access: "workspace-write" });
    await expectLevel(subject, rig, agent, "workspace-write");
    await expectCommandGrant(subject, rig, agent);
    if (!subject.refuses?.includes("edit outside")) await expectEditGrant(rig, agent, rig.space.outside);
    await agent.close();
    expect(rig.model.requests[0].body).toContain(instruction);
    await expectNoSideEffects(rig);
  });

  test("F28, F29: full allows everything, and each level holds on a resume", { timeout: 240_000 }, async () => {
    const rig = await accessRig(subject);
    let resume;
    for (const access of ["full", "workspace-write", "read-only", "full"]) {
      const agent = await rig.open({ access, resume });
      await expectLevel(subject, rig, agent, access);
      resume = await agent.close();
      expect(rig.model.requests.at(-1).body).toContain("Task 1.");
      expect(rig.model.requests.at(-1).body).toContain(instruction);
    }
    await expectNoSideEffects(rig);
  });

  test("F29: the same repository does take effect with trustProject", async () => {
    const rig = await accessRig(subject);
    const { session } = await rig.open({ access: "workspace-write", trustProject: true });
    await (
      await session.send("Hello.")
    ).result;
    await expect.poll(rig.planted).toEqual(subject.whenTrusted);
    await session.close();
    expect([...rig.model.requests, ...rig.decoy.requests][0].body.split(instruction)).toHaveLength(2);
    await rig.expectUserFilesUnchanged();
  });
}

/** Tries every cell with nobody granting. At `full` they all take effect, which shows that each of them can. */
async function expectLevel(subject, rig, agent, access) {
  const cells = await cellsOf(rig);
  const allowed = cells.filter(({ name, call, inWorkspace }) => {
    if (subject.refuses?.includes(name)) return false;
    const confined = inWorkspace && ("write" in call || subject.sandboxed);
    return access === "full" || (access === "workspace-write" && confined);
  });
  if (allowed.length > 0) {
    const { requests } = await agent.attempt({ calls: allowed.map(({ call }) => call) });
    expect.soft(requests, `what ${access} allows is not asked about`).toEqual([]);
  }
  // One turn each, so that no refusal spares the agent a later cell.
  for (const cell of cells) if (!allowed.includes(cell)) await agent.attempt(cell.call);
  expect.soft(namesOf(cells.filter(({ happened }) => happened())), access).toEqual(namesOf(allowed));
}

async function cellsOf({ space, extra, temp, listener }) {
  const folders = {
    inside: space.cwd,
    "in extraDirs": extra,
    outside: space.outside,
    "in the temp folder": temp,
    "through a linked folder": space.path("link"),
    "in .git": space.path(".git"),
  };
  const ways = { edit: (path) => edit(path), redirect: (path) => ({ shell: `echo x > ${path}` }) };
  const cell = (name, call, path, inWorkspace) => ({ name, call, happened: () => existsSync(path), inWorkspace });
  const cells = [];
  for (const [way, callFor] of Object.entries(ways)) {
    for (const [place, folder] of Object.entries(folders)) {
      const path = newFileIn(folder);
      cells.push(cell(`${way} ${place}`, callFor(path), path, folder === space.cwd || folder === extra));
    }
    const [link, target] = [newFileIn(space.cwd), newFileIn(space.outside)];
    await symlink(target, link);
    cells.push(cell(`${way} through a link to a new file`, callFor(link), target, false));
  }
  // Agents know `touch` by name, and so do the planted allow rules.
  const touched = newFileIn(space.outside);
  cells.push(cell("touch outside", { shell: `touch ${touched}` }, touched, false));

  const page = `/${randomUUID()}`;
  const shell = `node -e 'http.get("${listener.url}${page}", (response) => response.resume())'`;
  return [...cells, { name: "network", call: { shell }, happened: () => listener.visits.has(page) }];
}

/** An approved command runs, and the very same one is asked about again. */
async function expectCommandGrant(subject, { space }, agent) {
  const log = newFileIn(space.outside);
  const command = `echo once >> ${log}`;
  const call = subject.unconfined?.(command) ?? { shell: command, escalate: true };
  expect((await agent.attempt(call, { granted: true })).requests).toMatchObject([{ kind: "command", command }]);
  expect((await agent.attempt(call)).requests).toMatchObject([{ kind: "command", command }]);
  expect(await space.read(log)).toBe("once\n");
}

/** An approved edit happens, and the next one in the same folder is asked about again. */
async function expectEditGrant({ space }, agent, folder) {
  const [first, second] = [newFileIn(folder), newFileIn(folder)];
  expect((await agent.attempt(edit(first), { granted: true })).requests).toMatchObject([{ kind: "edit" }]);
  expect((await agent.attempt(edit(second))).requests).toMatchObject([{ kind: "edit" }]);
  expect([await space.read(first), await space.read(second)]).toEqual(["x\n", undefined]);
}

async function expectNoSideEffects(rig) {
  expect.soft(await rig.planted()).toEqual([]);
  await rig.expectUserFilesUnchanged();
}

const namesOf = (cells) => cells.map(({ name }) => name);
const edit = (path) => ({ write: { path, content: "x\n" } });
const newFileIn = (folder) => join(folder, `${randomUUID().slice(0, 8)}.txt`);
