import type { Session } from "@drover/backend";
import type { SessionEvent, SessionInfo } from "@drover/core";
import { useEffect, useReducer, useState } from "preact/hooks";
import { messageOf } from "./forms.tsx";
import { emptyTranscript, reduce } from "./transcript.ts";
import type { Client } from "../../client.ts";

const batchMs = 30;
const batchEvents = 2000;

/** Follows a session's log. `opened` has the session as it was when the replay began. */
export function useSession(client: Client, id: string) {
  const [transcript, add] = useReducer(reduce, emptyTranscript);
  const [opened, setOpened] = useState<{ session: Session; info: SessionInfo }>();
  const [error, setError] = useState<string>();

  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    const follow = async () => {
      const session = await client.session(id);
      const info = await session.info();
      setOpened({ session, info });
      await inBatches(session.events({ follow: "always", signal }), add);
    };
    follow().catch((cause: unknown) => signal.aborted || setError(messageOf(cause)));
    return () => stop.abort();
  }, [client, id]);

  return { transcript, opened, error };
}

/** Renders once for many events, and lets the browser paint and take input during a long replay. */
async function inBatches(events: AsyncIterable<SessionEvent>, add: (batch: SessionEvent[]) => void): Promise<void> {
  const batch: SessionEvent[] = [];
  let count = 0;
  for await (const event of events) {
    if (batch.push(event) === 1) setTimeout(() => add(batch.splice(0)), batchMs);
    if (++count % batchEvents === 0) await new Promise((resolve) => setTimeout(resolve));
  }
}
