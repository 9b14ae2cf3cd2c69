import { appendFile } from "node:fs/promises";
import { workspace } from "@drover/testing";
import { expect, onTestFinished, test } from "vitest";
import { waitForRow } from "../src/record.ts";

test("a row that is written late is awaited, and one that stays torn is reported", async () => {
  const file = "projects/elsewhere/s.jsonl";
  const space = await workspace({ files: { [file]: '{"parentUuid":"late"}\n' } });
  onTestFinished(space.close);
  const place = { configDir: space.cwd, cwd: space.cwd, sessionId: "s" };
  const [late, torn] = [waitForRow(place, "late"), waitForRow(place, "torn")];
  await appendFile(space.path(file), '{"uuid":"late"}\n{"uuid":"torn"');
  await late;
  await expect(torn).rejects.toThrow("has not written its answer");
});
