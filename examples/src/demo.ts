// The real Claude Code and Codex each fix a failing test. Only the model is scripted, so no account is needed.
import { spawnSync } from "node:child_process";
import { createHost, memoryStore, type Session } from "@drover/backend";
import { claude } from "@drover/driver-claude";
import { codex } from "@drover/driver-codex";
import { offlineModel, workspace } from "@drover/testing";

const files = {
  "add.mjs": "export const add = (a, b) => a - b;\n",
  "add.test.mjs": 'import assert from "node:assert";\nimport { add } from "./add.mjs";\nassert.equal(add(2, 3), 5);\n',
};

console.log("The agents are the real programs. The model is scripted and runs on this machine.");

await using model = await offlineModel();
const { options } = await model.agent("claude", "codex");

await using host = await createHost({
  drivers: { claude: claude(options), codex: codex(options) },
  store: memoryStore(),
  approve: (request) => {
    const decision = request.kind === "edit" || request.command?.includes("add.test.mjs") ? "allow" : "deny";
    console.log(`  approval  ${request.title}: ${decision}`);
    return decision;
  },
});

for (const driver of ["claude", "codex"]) {
  await using repository = await workspace({ files, git: true });
  const testPasses = (): boolean => spawnSync(process.execPath, ["add.test.mjs"], { cwd: repository.cwd }).status === 0;
  model.on(
    "Fix the failing test",
    { write: { path: repository.path("add.mjs"), content: "export const add = (a, b) => a + b;\n" } },
    { shell: "node add.test.mjs" },
    { text: "add() subtracted its arguments. It now adds them, and the test passes." },
  );
  model.on("commit message", { text: "Make add() add" });

  console.log(`\n${driver}: the test ${testPasses() ? "passes" : "fails"}`);
  // Read-only is the default, so the edit needs an approval.
  await using session = await host.open({ driver, cwd: repository.cwd });
  await converse(session, "Fix the failing test");
  await converse(session, "Suggest a commit message");

  if (!testPasses()) throw new Error(`${driver} did not fix the test.`);
  console.log(`${driver}: the test passes`);
}

console.log('\nWith your own login and a live model:\n  npm start -- run claude "Explain this repository"');

async function converse(session: Session, prompt: string): Promise<void> {
  console.log(`  you       ${prompt}`);
  const turn = await session.send(prompt);
  for await (const event of turn) {
    if (event.type === "tool.started" || event.type === "tool.updated") {
      if (event.title) console.log(`  tool      ${event.title}`);
    }
    if (event.type === "message.completed") console.log(`  agent     ${event.text}`);
  }
  const { status, error, usage } = await turn.result;
  if (status !== "completed") throw new Error(`The turn ended as ${status}. ${error?.message ?? ""}`);
  console.log(`  result    ${status}, ${usage?.inputTokens} tokens in, ${usage?.outputTokens} out`);
}
