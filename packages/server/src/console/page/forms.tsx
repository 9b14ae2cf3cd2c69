import { useState } from "preact/hooks";

/** A control's requests: `run` makes one at a time, `start` any number. `failure` shows why the last one failed. */
export function useAction() {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string>();
  const start = (action: () => Promise<unknown>) => {
    setBusy(true);
    setError(undefined);
    void action()
      .catch((cause: unknown) => setError(messageOf(cause)))
      .finally(() => setBusy(false));
  };
  const run: typeof start = (action) => {
    if (!busy) start(action);
  };
  return { start, run, busy, failure: <Failure message={error} /> };
}

/** An error, if there is one. */
export function Failure({ message }: { message: string | undefined }) {
  return message === undefined ? null : (
    <p class="error" role="alert">
      {message}
    </p>
  );
}

/** What to tell a person about something thrown. */
export function messageOf(cause: unknown): string {
  return cause instanceof Error ? cause.message : String(cause);
}

/** The texts that a form has under one name, without the empty ones. */
export function fieldsOf(form: HTMLFormElement, name: string): string[] {
  return new FormData(form).getAll(name).filter((value): value is string => typeof value === "string" && value !== "");
}

/** The text of one field. */
export function fieldOf(form: HTMLFormElement, name: string): string {
  return fieldsOf(form, name)[0] ?? "";
}

/** Makes Enter submit a text area's form. Shift+Enter, and an Enter that ends an IME composition, keep their meaning. */
export function submitOnEnter(event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }): void {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

/** A ref that gives its element the keyboard when it appears. */
export function takeFocus(element: HTMLElement | null): void {
  element?.focus();
}
