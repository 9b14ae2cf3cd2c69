import type { Listener } from "@drover/core";
import { Approvals } from "./approvals.ts";
import type { Link } from "./link.ts";
import { Translator } from "./translate.ts";

/** One turn, or the time between two: what the agent says and asks during it goes to one listener. */
export class Stretch {
  readonly listener: Listener;
  readonly translator: Translator;
  readonly approvals: Approvals;

  constructor(link: Link, cwd: string, listener: Listener, previous?: Stretch) {
    const { redact } = link.channel;
    this.listener = listener;
    this.translator = new Translator(
      { emit: listener.emit, redact, cwd, isNotice: link.profile.isNotice },
      previous?.translator,
    );
    this.approvals = new Approvals(link, cwd, listener, this.translator);
  }

  /** Closes the requests, messages and tool calls that are still open. */
  end(): void {
    this.approvals.close();
    this.translator.end();
  }
}
