// Works on a ticket in the current repository. A comment on the ticket waits for a person, even across a crash.
//
//   node bot.js TICKETS_FOLDER T-42 work
//   node bot.js TICKETS_FOLDER T-42 allow    (or deny)
import { appendFile, readFile } from "node:fs/promises";
import { join } from "node:path";
import { createHost, type Session, tool } from "@drover/backend";
import { claude } from "@drover/driver-claude";
import { codex } from "@drover/driver-codex";
import { sqliteStore } from "@drover/store-sqlite";
import { z } from "zod";

const Arguments = z.tuple([z.string(), z.string().regex(/^[\w-]+$/), z.enum(["work", "allow", "deny"])]);
const { data: args } = Arguments.safeParse(process.argv.slice(2));
if (!args) {
  console.error("Usage: node bot.js TICKETS_FOLDER TICKET_ID work|allow|deny");
  process.exit(2);
}
const [folder, ticket, command] = args;
const ticketFile = (id: string): string => join(folder, `${id}.md`);

const Verdict = z.object({ outcome: z.enum(["fixed", "not_a_bug", "needs_a_person"]), summary: z.string() });

await using host = await createHost({
  drivers: { claude: claude(), codex: codex() },
  store: sqliteStore(join(folder, "sessions.db")),
  tools: {
    read_ticket: tool({
      description: "Reads the ticket and its comments.",
      input: z.object({}),
      run: (_input, { sessionId }) => readFile(ticketFile(sessionId), "utf8"),
    }),
    post_comment: tool({
      description: "Posts a comment that the customer will see.",
      input: z.object({ text: z.string() }),
      ask: true,
      async run({ text }, { sessionId }) {
        await appendFile(ticketFile(sessionId), `\nComment: ${text}\n`);
        return "Posted.";
      },
    }),
  },
  approve: (request) => {
    console.error(`Waiting for allow or deny: ${request.title} ${JSON.stringify(request.input)}`);
    return "wait";
  },
});

const session = await host.open({
  id: ticket,
  driver: "claude",
  fallback: ["codex"],
  access: "workspace-write",
  tools: ["read_ticket", "post_comment"],
  limits: { tokens: 500_000 },
});

const turn = command === "work" ? await start(session) : await decide(session, command);
const { status, error, driver, output, diff } = await turn.result;
const { usage } = await session.info();
console.log(JSON.stringify({ status, error, driver, verdict: output, diff, usage }, undefined, 2));
if (output?.outcome !== "fixed") process.exitCode = 1;

/** The turn has an id, so a second `work` follows the first and runs nothing twice. */
function start(session: Session) {
  const prompt = "Read the ticket, fix the bug, add a test, and tell the customer.";
  return session.send(prompt, { id: "fix", output: Verdict, diff: true });
}

async function decide(session: Session, decision: "allow" | "deny") {
  const [request] = await session.approvals();
  const turn = request && (await session.decide(request.id, decision, { output: Verdict }));
  if (!turn) throw new Error(`Nothing is waiting for a decision on ${ticket}.`);
  return turn;
}
