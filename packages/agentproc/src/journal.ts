/** What a journal entry says: an event from the agent, or what the runner decided. */
export type JournalFact =
  | { readonly kind: string; readonly line: string }
  | { readonly decision: "timeout"; readonly budget_secs?: number }
  | { readonly decision: "sigterm_process_group" | "sigkill_process_group" };

/** One entry of a run's journal. `seq` counts from 1, and `ts` is an ISO 8601 time in UTC. */
export type JournalEntry = { readonly seq: number; readonly ts: string } & JournalFact;

const longestLine = 2000;

/** Gives the function that numbers and dates each fact, and passes it to `write`. */
export function startJournal(write: (entry: JournalEntry) => void): (fact: JournalFact) => void {
  let seq = 0;
  return (fact) => {
    const cut = "line" in fact && { line: fact.line.slice(0, longestLine).toWellFormed() };
    write({ seq: ++seq, ts: new Date().toISOString(), ...fact, ...cut });
  };
}
