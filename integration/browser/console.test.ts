import { expect, test } from "vitest";
import { enter, openPage, phone, photograph, serveScript, tabBackTo, token } from "./rig.ts";

const markup = '<img src="/x" onerror="document.title=1"><b>bold</b>';

test("the token comes from the address or a form, and is kept only for the tab", async () => {
  const { url } = await serveScript("Hello.");
  const page = await openPage(url);
  await enter(page, "Token", "wrong");
  await page.getByText("The server refused that token.").waitFor();
  await enter(page, "Token", token);
  await page.getByText("No sessions yet.").waitFor();

  await page.evaluate(() => sessionStorage.clear());
  await page.goto("about:blank");
  const response = await page.goto(`${url}#token=${token}`);
  expect(response.headers()["content-security-policy"]).toMatch(/^default-src 'none'(?!.*unsafe)/);
  await page.getByText("No sessions yet.").waitFor();
  expect(page.url()).toBe(url);
  await page.reload();
  await page.getByLabel("Folder").fill("/");
  await page.getByLabel("Task").fill("Look around");
  await page.getByRole("button", { name: "Start" }).click();
  expect(await page.getByRole("alert").textContent()).toMatch(/root/);
  expect(await page.evaluate(() => localStorage.length)).toBe(0);
});

test("on a dark phone, the keyboard alone starts, denies, answers and interrupts, and text stays text", async () => {
  const command = `echo ${"long".repeat(60)} \u202e&& npm publish`;
  const { url } = await serveScript([
    async (_prompt, turn) => {
      turn.say(markup);
      turn.usage({ inputTokens: 1200, outputTokens: 8 });
      const ask = { kind: "command", title: markup, command, input: {} };
      const status = await turn.tool({ name: "shell", kind: "command", ask });
      const answer = await turn.question({ text: "Which one?", options: [{ label: "npm" }, { label: "pnpm" }] });
      return `It was ${status}, and you chose ${answer}.`;
    },
    (_prompt, turn) => turn.hang(),
  ]);
  const page = await openPage(`${url}#token=${token}`, { viewport: phone, colorScheme: "dark" });
  const button = (name) => page.getByRole("button", { name, exact: true });
  await tabBackTo(page, page.getByRole("link", { name: "New session" }));
  await enter(page, "Task", "Publish it");

  const approval = page.getByRole("region", { name: "Approval" });
  expect(await approval.locator("pre").textContent()).toBe(command.replace("\u202e", "\\u{202e}"));
  expect(await page.locator(".text").textContent()).toBe(markup);
  expect(await page.locator("img").count()).toBe(0);
  const overflowing = await page
    .locator("html, main, .log, .requests")
    .evaluateAll((boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).length);
  expect(overflowing).toBe(0);
  expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe("rgb(22, 24, 28)");
  await photograph(page, "phone-dark");

  await tabBackTo(page, button("Deny"));
  await tabBackTo(page, page.getByRole("radio", { name: "pnpm" }), "Space");
  await page.keyboard.press("Enter");
  await page.getByText("It was denied, and you chose pnpm.").waitFor();
  await button("Send").waitFor();
  await enter(page, "Message", "Again");
  await tabBackTo(page, button("Interrupt"));
  await page.getByText("Interrupted · cancelled").waitFor();
  await tabBackTo(page, page.getByRole("link", { name: "All sessions" }));
  await page.getByRole("link", { name: /Publish it.*idle.*1\.2K in · 8 out/ }).waitFor();
});

test("a closed session goes on when it is written to", async () => {
  const { url, host, cwd } = await serveScript((prompt) => `You said: ${prompt}`);
  const session = await host.open({ id: "T-42", cwd });
  await (
    await session.send("One")
  ).result;
  await session.close();
  const page = await openPage(`${url}#token=${token}&session=T-42`);
  await page.getByRole("main").getByText("closed").waitFor();
  await enter(page, "Message", "Two");
  await page.getByText("You said: Two").waitFor();
});

test("100,000 events leave a small page, from which every entry can be reached", async ({ annotate }) => {
  const { url, host, cwd } = await serveScript(async (_prompt, turn) => {
    for (let step = 0; step < 25_000; step++) {
      turn.say(`Step ${step}.`);
      await turn.tool({ name: "shell", kind: "command" });
      if (step % 100 === 0) await new Promise(setImmediate);
    }
    return `${"All done. ".repeat(10_000)}The end.`;
  });
  const session = await host.open({ cwd });
  await (
    await session.send("Build everything")
  ).result;
  expect((await session.info()).lastSeq).toBeGreaterThan(100_000);

  const page = await openPage(`${url}#token=${token}`);
  await page.evaluate(() => {
    globalThis.longest = 0;
    new PerformanceObserver((tasks) => {
      for (const { duration } of tasks.getEntries()) globalThis.longest = Math.max(globalThis.longest, duration);
    }).observe({ type: "longtask" });
  });
  await page.getByRole("link", { name: "Build everything" }).click();
  const started = performance.now();
  await page.getByText(/^Completed/).waitFor({ timeout: 60_000 });
  const ms = Math.round(performance.now() - started);
  const elements = await page.locator("*").count();
  const longest = await page.evaluate(() => globalThis.longest);
  await annotate(`Replayed in ${ms} ms, with ${elements} elements. Longest task over 50 ms: ${longest} ms.`);
  expect(elements).toBeLessThan(1000);
  expect((await page.locator(".log").textContent()).length).toBeLessThan(20_000);
  expect((await page.getByText(/^Completed/).boundingBox()).y).toBeLessThan(680);

  for (const [name, text] of [
    [/^Earlier/, "Step 24900."],
    ["First", "Step 0."],
    [/^Later/, "Step 100."],
    ["Latest", "Step 24999."],
  ]) {
    expect(await page.getByText(text, { exact: true }).count()).toBe(0);
    await page.getByRole("button", { name }).click();
    await page.getByText(text, { exact: true }).waitFor();
    expect(await page.locator("*").count()).toBeLessThan(1000);
  }
  await page.getByRole("button", { name: /more characters/ }).click();
  expect(await page.locator(".text").last().textContent()).toHaveLength(100_008);
});
