import { readFile } from "node:fs/promises";
import { join } from "node:path";

/** What `agent.sh` has recorded in a folder: its conversations, and the words that it `heard`, was `told` and `ran`. */
export async function readLedger(folder) {
  const text = await readFile(join(folder, "ledger"), "utf8");
  const rows = text
    .split("\n")
    .filter(Boolean)
    .map((line) => line.split(" "));
  const words = (kind) => rows.filter(([, deed]) => deed === kind).map((row) => row[2]);
  return {
    conversations: [...new Set(rows.map(([id]) => id))],
    heard: words("heard"),
    told: words("told"),
    ran: words("ran"),
  };
}
