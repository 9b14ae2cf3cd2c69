import type { Session } from "@drover/backend";
import type { SessionInfo } from "@drover/core";
import { useRef } from "preact/hooks";
import { Failure, fieldOf, submitOnEnter, takeFocus, useAction } from "./forms.tsx";
import { Back, dotted, Status, usageText } from "./labels.tsx";
import { Log } from "./log.tsx";
import { Approval, Asked } from "./requests.tsx";
import type { Client } from "../../client.ts";
import { useSession } from "./use-session.ts";

/** One session: its transcript, what it waits for, and the box to write to it. */
export function SessionView({ client, id, listed }: { client: Client; id: string; listed: SessionInfo | undefined }) {
  const { transcript, opened, error } = useSession(client, id);
  const root = useRef<HTMLElement>(null);
  if (!opened) {
    return (
      <header class="row">
        <Back />
        <Failure message={error} />
      </header>
    );
  }
  const { session } = opened;
  const info = listed ?? opened.info;
  // A replay passes through requests that were settled long ago.
  const loading = transcript.seq < opened.info.lastSeq;
  const waiting = transcript.approvals.length + transcript.questions.length > 0;
  const running = transcript.turns.size > 0;
  const resting = info.status === "closed" ? "closed" : "idle";
  const status = loading ? "loading" : waiting ? "waiting" : running ? "running" : resting;
  // The control that had the keyboard is about to go.
  const refocus = () => root.current?.parentElement?.querySelector("textarea")?.focus();

  return (
    <>
      <header class="row" ref={root}>
        <Back />
        <div class="grow">
          <h2 class="cut">{info.title ?? id}</h2>
          <p class="quiet cut">{dotted(info.driver, info.model, info.access, usageText(info.usage), info.cwd)}</p>
        </div>
        <span aria-live="polite" class="row">
          <Status status={status} />
        </span>
      </header>
      <Log entries={transcript.entries} />
      <div class="requests" aria-live="polite">
        {!loading && [
          ...transcript.approvals.map((request) => (
            <Approval key={request.id} session={session} request={request} onDone={refocus} />
          )),
          ...transcript.questions.map((question) => (
            <Asked key={question.id} session={session} question={question} onDone={refocus} />
          )),
        ]}
        <Failure message={error} />
      </div>
      <Composer session={session} steering={running} stoppable={running || waiting} onStopped={refocus} />
    </>
  );
}

function Composer(props: { session: Session; steering: boolean; stoppable: boolean; onStopped: () => void }) {
  const { session, steering } = props;
  const sending = useAction();
  const stopping = useAction();
  const send = async (form: HTMLFormElement, box: HTMLTextAreaElement) => {
    const text = fieldOf(form, "message");
    // A steer is confirmed only when the model takes it, so the box is freed at once, and refilled on failure.
    form.reset();
    try {
      await (steering ? session.steer(text) : session.send(text));
    } catch (cause) {
      box.value = [text, box.value].filter(Boolean).join("\n");
      throw cause;
    }
  };
  return (
    <form
      class="composer stack"
      onSubmit={(event) => {
        event.preventDefault();
        const form = event.currentTarget;
        sending.start(() => send(form, form.querySelector("textarea")!));
      }}
    >
      {sending.failure}
      {stopping.failure}
      <div class="row">
        <textarea
          class="grow"
          name="message"
          aria-label="Message"
          placeholder={steering ? "Steer the turn" : "Send a message"}
          rows={1}
          required
          ref={takeFocus}
          onKeyDown={submitOnEnter}
        />
        <button class="primary">{steering ? "Steer" : "Send"}</button>
        {props.stoppable && (
          <button type="button" onClick={() => stopping.run(() => session.interrupt().then(props.onStopped))}>
            Interrupt
          </button>
        )}
      </div>
    </form>
  );
}
