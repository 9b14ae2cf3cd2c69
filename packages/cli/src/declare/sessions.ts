import { type Command, Option } from "commander";
import { toBytes, toCount, toMilliseconds } from "../flags.ts";
import { envOption, type Finish, storeCommand } from "./options.ts";

/** Declares the commands that read and control stored sessions. */
export function declareSessions(program: Command, finish: Finish): void {
  const onSession = (name: string, description: string, json = "the outcome as JSON"): Command =>
    storeCommand(program, name, description, json).argument("<session>", "the session's id");
  const reading = (name: string, description: string): Command =>
    onSession(name, description, "events, one JSON line each")
      .option("--after <seq>", "start after this event", (text) => (text === "0" ? 0 : toCount(text)))
      .action(async (id, flags) => {
        finish(await (await import("../commands/log.ts")).logCommand(id, flags, name === "attach"));
      });
  const deciding = (name: string, decision: "allow" | "deny"): Command =>
    onSession(name, `${decision} what an agent is waiting to do`)
      .argument("[approval]", "its id, or the start of it; needed if more than one is waiting")
      .addOption(envOption())
      .action(async (id, approval, flags) => {
        finish(await (await import("../commands/decide.ts")).decideCommand(decision, id, approval, flags));
      });

  storeCommand(program, "ls", "list sessions, the latest first", "one JSON line for each session")
    .option("--agent <name>", "only this agent's")
    .option("--cwd <dir>", "only those in this workspace")
    .addOption(new Option("--status <status...>", "only these").choices(["idle", "running", "waiting", "closed"]))
    .option("--since <time>", "only those active within this time, such as 2h", toMilliseconds)
    .option("--older-than <time>", "only those not active for this long", toMilliseconds)
    .option("--limit <count>", "the size of a page (default: 50)", toCount)
    .option("--cursor <cursor>", "the next page, as the previous one named it")
    .action(async (flags) => finish(await (await import("../commands/ls.ts")).lsCommand(flags)));

  reading("log", "print a session's transcript");
  reading("attach", "follow a session until its work is done; Ctrl-C only detaches").option(
    "--stay",
    "also wait for later turns",
  );
  deciding("approve", "allow");
  deciding("deny", "deny");

  onSession("steer", "add a message to the running turn, or queue it as the next")
    .argument("<text>", "the message")
    .addOption(envOption())
    .action(async (id, text, flags) => {
      finish(await (await import("../commands/steer.ts")).steerCommand(id, text, flags));
    });

  onSession("interrupt", "end a session's turns, and withdraw its approvals").action(async (id, flags) => {
    finish(await (await import("../commands/interrupt.ts")).interruptCommand(id, flags));
  });

  storeCommand(program, "prune", "delete old sessions, or drop old events", "the outcome as JSON")
    .option(
      "--older-than <time>",
      "delete sessions that have not been active for this long, such as 30d",
      toMilliseconds,
    )
    .option("--max-age <time>", "drop events older than this", toMilliseconds)
    .option("--max-bytes <size>", "drop each session's oldest events beyond this size, such as 20M", toBytes)
    .option("--dry-run", "only print what would go")
    .action(async (flags) => finish(await (await import("../commands/prune.ts")).pruneCommand(flags)));
}
