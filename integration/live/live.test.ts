// The only suite that uses the logins on this machine. It spends a few cents.
import { createHost, memoryStore } from "@drover/backend";
import { claude } from "@drover/driver-claude";
import { codex } from "@drover/driver-codex";
import { assertEventOrder, workspace } from "@drover/testing";
import { expect, test } from "vitest";

if (process.env.DROVER_LIVE !== "1") throw new Error("This suite uses your own accounts. Set DROVER_LIVE=1 to run it.");

test.each(["claude", "codex"])(
  "%s edits a file and remembers it after a resume",
  { timeout: 300_000 },
  async (driver) => {
    await using space = await workspace({ git: true });
    await using host = await createHost({ drivers: { claude: claude(), codex: codex() }, store: memoryStore() });
    const session = await host.open({ driver, cwd: space.cwd, access: "workspace-write", keepAlive: false });

    const turn = await session.send("Create animal.txt, holding only the word okapi.");
    const events = [];
    for await (const event of turn) events.push(event);
    assertEventOrder(events);
    expect(await turn.result).toMatchObject({ status: "completed", usage: { outputTokens: expect.any(Number) } });
    expect(await space.read("animal.txt")).toMatch(/okapi/i);

    const recall = await session.send("Without using a tool: which word did you write?");
    expect((await recall.result).text).toMatch(/okapi/i);
  },
);
