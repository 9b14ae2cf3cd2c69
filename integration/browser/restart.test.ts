import { writeFile } from "node:fs/promises";
import { expect, onTestFinished, test } from "vitest";
import { commandFor, printed } from "../support/command.ts";
import { enter, openPage, phone, photograph, token } from "./rig.ts";

const before = "export function retryDelay(attempt) {\n  return 100 * 2 ** attempt;\n}\n";
const change = { old_string: "return 100 * 2 ** attempt;", new_string: "return Math.min(100 * 2 ** attempt, 30_000);" };

test("a task on Claude Code is started, steered, and approved after the server was killed", async () => {
  const { drover, model, space } = await commandFor("claude");
  const file_path = space.path("retry.js");
  await writeFile(file_path, before);
  async function start(port) {
    const server = drover(["serve", "--port", port], { env: { DROVER_TOKEN: token } });
    onTestFinished(async () => {
      server.kill();
      await server;
    });
    const [url] = await printed(server, /http:\S+(?=\n)/);
    return { server, url };
  }

  let release;
  const hold = new Promise((resolve) => (release = resolve));
  const edit = { tool: "Edit", input: { file_path, ...change } };
  const capping = { ...edit, text: "The delay doubles without limit. I will cap it at 30 seconds." };
  model.on("Put a ceiling", { tool: "Read", input: { file_path }, hold }, capping);
  model.on("Make it 30 seconds", capping);

  const { server, url } = await start("0");
  const page = await openPage(`${url}#token=${token}`);
  await page.getByLabel("Agent").selectOption("claude");
  await page.getByLabel("Access").selectOption("read-only");
  // The choices must outlast a refresh of the list.
  await page.waitForResponse(/v1\/sessions\?/);
  await page.getByLabel("Task").focus();
  await photograph(page, "new");
  await enter(page, "Task", "Put a ceiling on the retry delay");
  await model.received("Put a ceiling");
  await page.getByRole("button", { name: "Steer" }).waitFor();
  await enter(page, "Message", "Make it 30 seconds");
  await page.getByText("↳ Make it 30 seconds").waitFor();
  release();

  const approval = page.getByRole("region", { name: "Approval" });
  await approval.getByText(change.new_string).waitFor();
  await page.getByText("The agent got the steer.").waitFor();
  expect(JSON.stringify(model.requests.at(-1).body)).toContain("Make it 30 seconds");
  await page.getByRole("navigation").getByText("waiting").waitFor();
  await photograph(page, "approval");

  server.kill("SIGKILL");
  await server;
  await page.getByText("Connection lost").waitFor();
  await photograph(page, "lost");
  await start(new URL(url).port);
  await page.getByText("Connection lost").waitFor({ state: "detached" });
  await page.getByText("the server stopped").waitFor();
  expect(await space.read("retry.js")).toBe(before);

  model.on("retry.js", edit, { text: "The delay now stops growing at 30 seconds." });
  await approval.getByRole("button", { name: "Approve" }).click();
  await page.getByText(/^Completed/).waitFor();
  expect(await space.read("retry.js")).toBe(before.replace(change.old_string, change.new_string));
  expect(await page.locator(".diff .added").textContent()).toContain(change.new_string);
  expect(await page.locator(".diff .removed").textContent()).toContain(change.old_string);
  expect(await page.locator(".user").allTextContents()).toEqual([
    "Put a ceiling on the retry delay",
    "↳ Make it 30 seconds",
  ]);
  await page.getByRole("navigation").getByText(/idle/).waitFor();
  await page.setViewportSize({ width: 1040, height: 740 });
  await photograph(page, "console");
  await page.setViewportSize(phone);
  await photograph(page, "console-phone");
});
