import type { SessionInfo } from "@drover/core";
import { Failure } from "./forms.tsx";
import { dotted, sessionLink, Status, usageText } from "./labels.tsx";
import { NewSession } from "./new-session.tsx";
import { SessionView } from "./session-view.tsx";
import { useServer } from "./use-server.ts";

/** The list of sessions, beside the one that `route` names or else the form for a new one. */
export function Console({ token, route, onRefused }: { token: string; route: URLSearchParams; onRefused: () => void }) {
  const { client, lost, error, list, showMore } = useServer(token, onRefused);
  const id = route.get("session");
  return (
    <>
      <div role="status">{lost && <p class="lost">Connection lost. Reconnecting…</p>}</div>
      <div class={`panes ${id || route.has("new") ? "detail" : "list"}`}>
        <nav aria-label="Sessions">
          <header class="row">
            <h1 class="grow">Drover</h1>
            <a class="button" href="#new">
              New session
            </a>
          </header>
          {!lost && <Failure message={error} />}
          {list?.sessions.length === 0 && <p class="quiet">No sessions yet.</p>}
          <ul>
            {list?.sessions.map((info) => (
              <Listed key={info.id} info={info} current={info.id === id} />
            ))}
          </ul>
          {list?.more && (
            <button class="more" onClick={showMore}>
              Show older sessions
            </button>
          )}
        </nav>
        <main>
          {list && id && (
            <SessionView key={id} client={client} id={id} listed={list.sessions.find((info) => info.id === id)} />
          )}
          {list && !id && <NewSession key={route.has("new")} client={client} />}
        </main>
      </div>
    </>
  );
}

function Listed({ info, current }: { info: SessionInfo; current: boolean }) {
  return (
    <li>
      <a href={sessionLink(info.id)} aria-current={current ? "page" : undefined}>
        <span class="row">
          <span class="grow cut">{info.title ?? info.id}</span>
          <Status status={info.status} />
        </span>
        <span class="quiet cut">{dotted(info.driver, usageText(info.usage))}</span>
      </a>
    </li>
  );
}
