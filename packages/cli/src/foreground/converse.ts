import { messageOf } from "@drover/core";
import { exitCodes } from "../exit-codes.ts";
import { hasWork } from "../open-session.ts";
import { Approver } from "../terminal/approver.ts";
import { LineEditor } from "../terminal/line-editor.ts";
import { createTranscript } from "../terminal/transcript.ts";
import type { Foreground } from "./foreground.ts";

/** Holds a conversation at the terminal, until the person leaves or the session is closed. */
export async function converse({ host, session, after, send }: Foreground): Promise<number> {
  const typed = new Set<string>();
  const view = createTranscript({ typed });
  const { screen } = view;
  const busy = async (): Promise<boolean> => hasWork(await session.info());
  const complain = async (error: unknown): Promise<void> => {
    await editor.makeRoom();
    screen.line(process.stderr, `drover: ${messageOf(error)}`, "red");
    editor.prompt();
  };

  const say = async (text: string): Promise<void> => {
    if (text.trim() === "") return (await busy()) ? undefined : editor.prompt();
    typed.add(text);
    // A steer resolves only once it is delivered, and the next line need not wait for that.
    if ((await session.info()).runningTurnId) void session.steer(text).catch(complain);
    else await send(text);
  };
  const interrupt = async (): Promise<void> => ((await busy()) ? session.interrupt() : editor.close());

  // Pasted lines arrive together, and each must see the turn that the one before it began.
  let said = Promise.resolve();
  const editor: LineEditor = new LineEditor(screen, {
    line: (text) => void (said = said.then(() => say(text)).catch(complain)),
    interrupt: () => void said.then(interrupt).catch(complain),
  });
  const approver = new Approver(session, screen, (text, signal) => editor.question(text, signal));

  const follow = async (): Promise<void> => {
    screen.line(process.stderr, `session ${session.id}. Ctrl-C interrupts a turn, and leaves when none runs.`, "dim");
    for (const request of await session.approvals()) approver.ask(request);
    if (!(await busy())) editor.prompt();
    for await (const event of session.events({ after, follow: true })) {
      await editor.makeRoom();
      approver.see(event);
      await editor.makeRoom();
      await view.show(event);
      const mayBeLast = !event.turnId || event.type === "turn.ended" || event.type === "approval.resolved";
      if (mayBeLast && !(await busy())) editor.prompt();
    }
  };
  const leave = async (): Promise<void> => {
    await editor.closed;
    await said;
    await session.release();
    await host.close();
  };

  const following = follow().finally(() => {
    approver.close();
    editor.close();
  });
  await Promise.all([following, leave()]);
  return exitCodes.completed;
}
