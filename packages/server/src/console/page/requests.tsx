import type { Session } from "@drover/backend";
import type { Answer, ApprovalRequest, Decision, Question } from "@drover/core";
import { Fields, visible } from "./fields.tsx";
import { fieldsOf, useAction } from "./forms.tsx";

interface Props {
  readonly session: Session;
  readonly onDone: () => void;
}

/** An action that waits for a decision. Nothing of it is cut, and it never takes the keyboard from someone typing. */
export function Approval({ session, request, onDone }: Props & { request: ApprovalRequest }) {
  const { run, busy, failure } = useAction();
  const decide = (decision: Decision) => run(() => session.decide(request.id, decision).then(onDone));
  const { command, paths, input } = request;
  // The command and the paths are what the host judged. They are repeated only if the arguments do not spell them out.
  const inInput = (text: string) => JSON.stringify(input ?? null).includes(JSON.stringify(text));
  const judged = {
    ...(command !== undefined && !inInput(command) && { command }),
    ...(paths && !paths.every(inInput) && { paths: paths.join("\n") }),
  };
  return (
    <section class="request stack" aria-label="Approval" aria-busy={busy}>
      <h3>Approve? {visible(request.title)}</h3>
      {Object.keys(judged).length > 0 && <Fields input={judged} />}
      <Fields input={input} />
      {failure}
      <div class="row">
        <button class="primary" onClick={() => decide("allow")}>
          Approve
        </button>
        <button onClick={() => decide("deny")}>Deny</button>
        {busy && <span class="quiet">Telling the agent…</span>}
      </div>
    </section>
  );
}

/** A question from the agent. Where only one answer is allowed, a typed one wins over a chosen one. */
export function Asked({ session, question, onDone }: Props & { question: Question }) {
  const { run, failure } = useAction();
  const answer = (given: Answer | undefined) => run(() => session.answer(question.id, given).then(onDone));
  return (
    <form
      class="request stack"
      aria-label="Question"
      onSubmit={(event) => {
        event.preventDefault();
        const given = fieldsOf(event.currentTarget, "answer");
        if (given.length > 0) answer(question.multiple ? given : given.at(-1));
      }}
    >
      <h3 class="prose">{question.text}</h3>
      {question.options?.map(({ label, description }) => (
        <label>
          <input type={question.multiple ? "checkbox" : "radio"} name="answer" value={label} /> {label}{" "}
          <span class="quiet">{description}</span>
        </label>
      ))}
      <input name="answer" aria-label="Your own answer" placeholder="Your own answer" autocomplete="off" />
      {failure}
      <div class="row">
        <button class="primary">Answer</button>
        <button type="button" onClick={() => answer(undefined)}>
          Decline
        </button>
      </div>
    </form>
  );
}
