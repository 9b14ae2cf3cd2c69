import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createHost, memoryStore } from "@drover/backend";
import { consoleHandler, createHandler } from "@drover/server";
import { scriptedDriver, workspace } from "@drover/testing";
import { serve } from "@hono/node-server";
import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";

export const phone = { width: 375, height: 700 };
export const token = "a+test/token=";

/** A page in a new Chromium. The test fails if it throws, breaks its content policy or asks another origin. */
export async function openPage(url, options = {}) {
  const executablePath = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find((file) => existsSync(file));
  if (!executablePath) throw new Error("These tests need `chromium` on PATH. On Debian: apt-get install chromium");
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  const page = await browser.newPage({ viewport: { width: 1040, height: 680 }, ...options });
  page.setDefaultTimeout(20_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
  page.on("request", (sent) => new URL(sent.url()).origin === new URL(url).origin || faults.push(sent.url()));
  onTestFinished(async () => {
    await browser.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

/** The console and the API, in this process, over a scripted agent. */
export async function serveScript(script) {
  const space = await workspace();
  const driver = scriptedDriver(script);
  const host = await createHost({
    drivers: { scripted: driver },
    store: memoryStore(),
    approve: () => "wait",
    answer: () => "wait",
  });
  const api = createHandler(host, {
    authorize: (request) => request.headers.get("authorization") === `Bearer ${token}`,
    drivers: ["scripted"],
    roots: [space.cwd],
  });
  const page = consoleHandler();
  const fetch = async (request) => (await page(request)) ?? api(request);
  const server = serve({ fetch, hostname: "127.0.0.1", port: 0 });
  await once(server, "listening");
  onTestFinished(async () => {
    server.close();
    server.closeAllConnections();
    await host.close();
    await space.close();
  });
  return { host, cwd: space.cwd, url: `http://127.0.0.1:${server.address().port}/` };
}

/** Saves a screenshot, if `DROVER_SCREENSHOTS` names a folder. */
export async function photograph(page, name) {
  const folder = process.env.DROVER_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
}

/** Types into whatever has the keyboard, once that is `field`, and presses Enter. */
export async function enter(page, field, text) {
  await page.getByLabel(field).and(page.locator(":focus")).waitFor();
  await page.keyboard.insertText(text);
  await page.keyboard.press("Enter");
}

/** Presses Shift+Tab until `target` has the keyboard, and then `key`. */
export async function tabBackTo(page, target, key = "Enter") {
  await target.waitFor();
  for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
    expect(presses).toBeLessThan(30);
    await page.keyboard.press("Shift+Tab");
  }
  await page.keyboard.press(key);
}
