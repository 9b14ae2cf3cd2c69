import { randomBytes } from "node:crypto";
import type { Listener } from "@drover/core";
import { Approvals } from "./approvals.ts";
import { hostToolIn, type Served } from "./host-tools.ts";
import type { Link } from "./link.ts";
import { Translator, type TranslatorContext } from "./translate.ts";

/** One turn, or the time between two: what the agent says and asks during it goes to one listener. */
export class Stretch {
  readonly listener: Listener;
  readonly translator: Translator;
  readonly approvals: Approvals;

  constructor(link: Link, opening: Served, listener: Listener, previous?: Stretch) {
    const { profile, channel } = link;
    const { cwd, toolServer } = opening;
    const context: TranslatorContext = {
      emit: listener.emit,
      redact: channel.redact,
      cwd,
      idPrefix: `${randomBytes(6).toString("hex")}:`,
      isNotice: profile.isNotice,
      hostToolIn: toolServer && ((call) => hostToolIn(call, toolServer, profile)),
      argumentsOf: profile.argumentsOf,
    };
    this.listener = listener;
    this.translator = new Translator(context, previous?.translator);
    this.approvals = new Approvals(link, opening, listener, this.translator);
  }

  /** Closes the requests, messages and tool calls that are still open. */
  end(): void {
    this.approvals.close();
    this.translator.end();
  }
}
