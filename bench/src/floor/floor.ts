// The floor is the cost of the agent alone. Nothing in this folder may load a library, or validate or store a message.
import type { Command } from "@drover/core";
import type { AgentName } from "../stage/binaries.ts";
import type { Chat } from "../routes/route.ts";
import { openClaude } from "./claude.ts";
import { openCodex } from "./codex.ts";

/** How Drover started an agent, and the messages that it sent in one turn. */
export interface Recording {
  readonly agent: AgentName;
  readonly command: Command;
  readonly sent: readonly Readonly<Record<string, unknown>>[];
}

const floors = { claude: openClaude, codex: openCodex };

/** Starts the agent as recorded, and keeps it open. */
export async function openFloor(recording: Recording): Promise<Chat> {
  return floors[recording.agent](recording);
}
