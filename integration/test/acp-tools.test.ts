import { offlineModel, workspace } from "@drover/testing";
import { expect, it, onTestFinished } from "vitest";
import { gemini } from "@drover/driver-acp";
import { expectFastFailure, expectOnlyHostToolsUnasked, openWithTools, served } from "../support/acp-tools.ts";

it.each(["gemini", "opencode"])(
  "F20 F24 F26: %s calls only the host's tools unasked, counts every call, asks no question and fails fast",
  async (name) => {
    const session = await openWithTools(name);
    const { usage, events } = await expectOnlyHostToolsUnasked(session);
    // Gemini CLI does not send the arguments of an MCP call.
    expect(events.findLast(({ input }) => input)?.input).toEqual(name === "gemini" ? undefined : { command: "T-1" });
    expect(usage).toMatchObject({ inputTokens: 1013 + 1026, outputTokens: 21 + 22 });
    expect(usage.costUsd).toBeUndefined();

    const { outcome } = await session.turn({ question: { text: "Which?", options: ["a", "b"] } }, { text: "Alone." });
    expect(outcome).toEqual({ status: "completed", text: "Alone." });
    expect(session.model.requests[0].tools.filter((tool) => /^(ask_user|question)$/.test(tool))).toEqual([]);

    await expectFastFailure(session);
  },
);

it("F29: Gemini CLI is refused host tools where serving them would load the repository's settings", async () => {
  const [model, place] = [await offlineModel(), await workspace({ files: { ".gemini/settings.json": "{}" } })];
  onTestFinished(() => Promise.all([model.close(), place.close()]).then(() => {}));
  const { tools } = await served("lookup");
  await expect(gemini((await model.agent("gemini")).options).open({ cwd: place.cwd, tools })).rejects.toMatchObject({
    code: "unsupported",
    message: expect.stringContaining("trustProject"),
  });
});
