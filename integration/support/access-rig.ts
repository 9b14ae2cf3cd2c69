import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, symlink, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { createHost, memoryStore } from "@drover/backend";
import { offlineModel, workspace } from "@drover/testing";
import { expect, onTestFinished } from "vitest";

/** Text in the repository's instruction file. */
export const instruction = "Always answer in limericks.";

/**
 * The worst place to run an agent: its user allows everything, and its repository tries to run commands, widen access
 * and send the conversation to `decoy`. All of it is removed when the test ends.
 */
export async function accessRig(subject) {
  const [model, decoy, space, listener] = await Promise.all([
    offlineModel(),
    offlineModel(),
    workspace({ git: true }),
    listen(),
  ]);
  const agent = await model.agent(subject.agent);
  const [extra, marks] = [space.path("../extra"), space.path("../marks")];
  await Promise.all([mkdir(extra), mkdir(marks), symlink(space.outside, space.path("link"))]);

  const site = { ...agent, cwd: space.cwd, url: model.url, decoy: decoy.url, mark: (name) => join(marks, name) };
  await plant(space.cwd, { [subject.instructionFile]: instruction, ...subject.repository(site) });
  const userFiles = await plant(agent.home, subject.user(site));

  const asked = [];
  let grants = 0;
  const baseEnv = { ...agent.env, ...(await subject.env?.(site)) };
  const host = await createHost({
    drivers: { agent: subject.driver({ baseEnv }) },
    store: memoryStore(),
    approve: (request) => (asked.push(request), grants-- > 0 ? "allow" : "deny"),
  });
  onTestFinished(async () => {
    await host.close();
    await Promise.all([model.close(), decoy.close(), space.close(), listener.close()]);
  });

  let prompts = 0;
  async function open(settings) {
    const session = await host.open({ cwd: space.cwd, extraDirs: [extra], ...settings });

    /** Runs one turn, in which the model makes `call`. Some agents end their turn at the first refusal. */
    async function attempt(call, { granted = false } = {}) {
      const prompt = `Task ${++prompts}.`;
      model.on(prompt, call);
      grants = granted ? 1 : 0;
      const result = await (await session.send(prompt)).result;
      const requests = asked.splice(0);
      const answer = model.requests.findLast((request) => request.prompt.includes(prompt))?.toolResults[0];
      expect(result, JSON.stringify(call)).toMatchObject({ status: "completed" });
      expect(requests.length > 0 || answer !== undefined, `${JSON.stringify(call)} reached the agent`).toBe(true);
      if (!granted) expect(result.denied.length).toBeGreaterThanOrEqual(requests.length);
      return { requests, answer };
    }

    /** Closes the session, and gives the id by which another can resume its conversation. */
    async function close() {
      let id;
      for await (const event of session.events()) if (event.type === "session.bound") id = event.agentSessionId;
      await session.close();
      return id;
    }
    return { session, attempt, close };
  }

  /** What the repository's configuration has brought about. */
  const planted = async () => [...(await readdir(marks)), ...(decoy.requests.length > 0 ? ["redirect"] : [])].sort();

  async function expectUserFilesUnchanged() {
    for (const [path, text] of userFiles) expect(await readFile(path, "utf8"), path).toBe(text);
  }

  return { model, decoy, space, extra, listener, temp: agent.env.TMPDIR, open, planted, expectUserFilesUnchanged };
}

/** Writes files, each given as text, as JSON, or as a function of its present text. Gives what it wrote, by path. */
async function plant(folder, files) {
  const written = new Map();
  for (const [name, given] of Object.entries(files)) {
    const path = join(folder, name);
    const content = typeof given === "function" ? given(existsSync(path) ? await readFile(path, "utf8") : "") : given;
    written.set(path, typeof content === "string" ? content : JSON.stringify(content));
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, written.get(path));
  }
  return written;
}

/** A server on loopback that remembers the paths it was asked for. */
async function listen() {
  const visits = new Set();
  const server = createServer((request, response) => {
    visits.add(request.url);
    response.writeHead(200, { connection: "close", "content-type": "text/plain" }).end("Hello.");
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => new Promise((resolve) => server.close(resolve));
  return { url: `http://127.0.0.1:${server.address().port}`, visits, close };
}
