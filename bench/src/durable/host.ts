import { join } from "node:path";
import { createHost, type Host, type Session, type Turn } from "@drover/backend";
import { claude } from "@drover/driver-claude";
import { sqliteStore } from "@drover/store-sqlite";
import { deltasOf, type Speech } from "../fake/speech.ts";
import type { Site } from "../stage/stage.ts";

/** A host on the site's agent and its SQLite store. */
export function hostAt({ executable, env, scratch }: Site): Promise<Host> {
  const drivers = { claude: claude({ executable, baseEnv: env }) };
  return createHost({ drivers, store: sqliteStore(join(scratch, "store.db")) });
}

/** Has the fake agent say `speech`, and checks its answer. */
export async function say(session: Session, speech: Speech): Promise<void> {
  await checkResult(await session.send(JSON.stringify(speech)), speech);
}

/** Throws unless the turn completes with the last message of `speech`. */
export async function checkResult(turn: Turn, speech: Speech): Promise<void> {
  const { status, text, error } = await turn.result;
  if (status !== "completed") throw new Error(`the turn ended ${status}: ${error?.message}`);
  if (text !== deltasOf(speech, speech.messages - 1).join("")) throw new Error("the answer is wrong");
}
