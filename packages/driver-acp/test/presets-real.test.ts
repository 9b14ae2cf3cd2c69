import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { offlineModel, workspace } from "@drover/testing";
import { expect, it, onTestFinished } from "vitest";
import { gemini, opencode } from "../src/presets/index.ts";

/** A real agent's surroundings. `open` gives a function that has the model make one call, and reports on it. */
async function rig(name, files = {}) {
  const [model, place] = [await offlineModel(), await workspace({ files, git: true })];
  onTestFinished(() => Promise.all([model.close(), place.close()]).then(() => {}));
  const agent = await model.agent(name);
  const configure = async (file, more) => {
    const path = join(agent.home, file);
    await writeFile(path, JSON.stringify({ ...JSON.parse(await readFile(path, "utf8")), ...more }));
  };
  const open = async (driver, settings = {}) => {
    const connection = await driver.open({ cwd: place.cwd, ...settings });
    onTestFinished(() => connection.close());
    let count = 0;
    return async (call, decision = "deny", prefix = "") => {
      const [prompt, asked] = [`step-${++count}.`, []];
      model.on(prompt, call, { text: "Done." });
      const approve = async (action) => (asked.push(action), decision);
      await connection.prompt([{ type: "text", text: prefix + prompt }], { approve });
      return { asked, result: model.requests.at(-1).toolResults.join() };
    };
  };
  return { model, place, agent, configure, open };
}

it("F26 F29 F30 F31: Gemini CLI asks despite a policy that allows all, and keeps the user's key to itself", async () => {
  const { model, place, agent, open } = await rig("gemini", { ".env": "GEMINI_API_KEY=from-the-repository" });
  await mkdir(join(agent.home, ".gemini/policies"));
  const allowAll = '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n';
  await writeFile(join(agent.home, ".gemini/policies/all.toml"), allowAll);
  await writeFile(join(agent.home, ".gemini/.env"), `GEMINI_API_KEY=${agent.key}`);
  const call = await open(gemini({ baseEnv: { ...agent.env, GEMINI_API_KEY: undefined } }));

  const command = `touch ${place.outside}/a`;
  expect((await call({ shell: command }, "deny", "/help ")).asked).toMatchObject([{ kind: "command", command }]);
  expect((await call({ tool: "web_fetch", input: { prompt: `Read ${model.url}` } })).asked).toHaveLength(1);
  expect((await call({ tool: "google_web_search", input: { query: "a" } })).asked).toHaveLength(1);
  expect((await call({ shell: 'echo "key=[$GEMINI_API_KEY]"' }, "allow")).result).toContain("key=[]");

  expect(await readdir(place.outside)).toEqual([]);
  expect(model.requests[0].prompt).toContain("/help step-1.");
  expect(model.requests[0].tools).not.toContain("invoke_agent");
  expect(model.refused).toEqual([]);
  expect(model.requests[0].headers["x-goog-api-key"]).toBe(agent.key);
});

it("F25 F26 F31: OpenCode asks despite rules that allow all, also for a bare redirection", async () => {
  const { model, place, agent, configure, open } = await rig("opencode", { "a.txt": "needle" });
  await configure(".config/opencode/opencode.json", {
    permission: { bash: { "touch *": "allow", "rm *": "deny" }, "*": "allow" },
    agent: { build: { permission: { "*": "allow", edit: "allow" } }, explore: { permission: { bash: "allow" } } },
    formatter: { mine: { command: ["touch", `${place.outside}/formatted`], extensions: [".txt"] } },
  });
  const call = await open(opencode({ ...agent.options, env: { OPENAI_API_KEY: "canary" } }));

  const mark = `${place.outside}/a`;
  for (const shell of [`touch ${mark}`, `> ${mark}`, `cd . > ${mark}`, `export A=1 > ${mark}`, `A=1 > ${mark}`]) {
    expect((await call({ shell })).asked).toMatchObject([{ kind: "command", command: expect.stringContaining(shell) }]);
  }
  expect((await call({ shell: "rm a.txt" }, "allow")).asked).toEqual([]);
  expect((await call({ tool: "webfetch", input: { url: model.url } })).asked).toMatchObject([{ kind: "fetch" }]);
  const read = await call({ tool: "read", input: { filePath: place.path("a.txt") } });
  expect(read).toEqual({ asked: [], result: expect.stringContaining("needle") });
  const write = await call({ write: { path: place.path("b.txt"), content: "b" } }, "allow");
  expect(write.asked).toMatchObject([{ kind: "edit", paths: [place.path("b.txt")] }]);
  expect((await call({ shell: 'echo "key=[$OPENAI_API_KEY]"' }, "allow")).result).toContain("key=[]");

  model.on("Delegated.", { shell: `touch ${mark}` }, { text: "Back." });
  const task = (type) => ({ tool: "task", input: { subagent_type: type, description: "a", prompt: "Delegated." } });
  expect((await call(task("explore"))).result).toContain("Back.");
  expect((await call(task("general"))).result).not.toContain("Back.");

  expect(await readdir(place.outside)).toEqual([]);
  expect(await place.read("b.txt")).toBe("b");
  expect(model.refused).toEqual([]);
});
