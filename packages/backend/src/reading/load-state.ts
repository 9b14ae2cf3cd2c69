import { DroverError, type StoreConnection } from "@drover/core";
import { reduce } from "../machine/reduce.ts";
import type { SessionState } from "../machine/state.ts";

/** A session's stored state: its checkpoint, and the few events since. Undefined if there is no such session. */
export async function loadState(store: StoreConnection, sessionId: string): Promise<SessionState | undefined> {
  const checkpoint = await store.checkpoint(sessionId);
  // An inbox shares the store, and is no session.
  if (!checkpoint || sessionId.startsWith("drover:")) return undefined;
  // We wrote it, and the store's format version vouches for its shape.
  let state = checkpoint.state as SessionState;
  for (;;) {
    const page = await store.read(sessionId, state.seq);
    if (page.length === 0) return state;
    state = page.reduce(reduce, state);
  }
}

/** The error for an id that the store does not know. */
export function notFound(sessionId: string): DroverError {
  return new DroverError("session_not_found", `There is no session "${sessionId}" in this store.`);
}
