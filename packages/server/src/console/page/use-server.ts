import type { SessionInfo } from "@drover/core";
import { useEffect, useMemo, useState } from "preact/hooks";
import { type Client, ClientError, createClient } from "../../client.ts";
import { messageOf } from "./forms.tsx";

const pollMs = 1000;

/** A client, whether the server answers it, and the latest sessions, kept fresh. */
export function useServer(token: string, onRefused: () => void) {
  const [lost, setLost] = useState(false);
  const [error, setError] = useState<string>();
  const [pages, setPages] = useState(1);
  const [list, setList] = useState<{ sessions: readonly SessionInfo[]; more: boolean }>();

  const client = useMemo(
    () => createClient({ url: location.origin, token, onConnection: (state) => setLost(state === "lost") }),
    [token],
  );

  useEffect(() => {
    let stopped = false;
    let timer: number;
    const poll = async () => {
      try {
        const latest = await listPages(client, pages);
        if (!stopped) setList(latest);
        setError(undefined);
      } catch (cause) {
        if (cause instanceof ClientError && cause.status === 401 && !stopped) onRefused();
        setError(messageOf(cause));
      }
      if (!stopped) timer = window.setTimeout(() => void poll(), pollMs);
    };
    void poll();
    return () => {
      stopped = true;
      clearTimeout(timer);
    };
  }, [client, pages]);

  return { client, lost, error, list, showMore: () => setPages(pages + 1) };
}

async function listPages(client: Client, pages: number) {
  const sessions = new Map<string, SessionInfo>();
  let cursor: string | undefined;
  do {
    const page = await client.list({ limit: 50, ...(cursor && { cursor }) });
    for (const info of page.sessions) sessions.set(info.id, info);
    cursor = page.cursor;
  } while (cursor && --pages > 0);
  return { sessions: [...sessions.values()], more: cursor !== undefined };
}
