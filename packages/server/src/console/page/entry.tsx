import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Fields } from "./fields.tsx";
import { dotted, Status } from "./labels.tsx";
import type { Entry, ToolEntry } from "./transcript.ts";

const clipChars = 6000;

/** One entry. Whatever an agent wrote becomes a text node, never markup. */
export function EntryView({ entry }: { entry: Entry }) {
  return useMemo(() => <div class={entry.nested ? "nested" : undefined}>{content(entry)}</div>, [entry]);
}

function content(entry: Entry) {
  switch (entry.type) {
    case "tool":
      return <Tool tool={entry} />;
    case "file.changed":
      return (
        <div class="card">
          <div class="row">
            <code class="grow prose">{entry.path}</code>
            <span class="quiet">{entry.change}</span>
          </div>
          {entry.diff && <Clipped text={entry.diff} show={(diff) => <Diff diff={diff} />} />}
        </div>
      );
    case "note":
      return <Prose kind={`note ${entry.level}`} text={entry.text} />;
    case "steer":
      return <Prose kind="user" text={`↳ ${entry.text}`} />;
    default:
      return <Prose kind={entry.type} text={entry.text} />;
  }
}

function Prose({ kind, text }: { kind: string; text: string }) {
  return <Clipped text={text} show={(part) => <p class={`prose ${kind}`}>{part}</p>} />;
}

function Tool({ tool }: { tool: ToolEntry }) {
  const [open, setOpen] = useState(false);
  const subject = tool.title?.startsWith(`${tool.name} `) ? tool.title.slice(tool.name.length + 1) : tool.title;
  return (
    <details class="card" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="row">
        <b class="cut">{tool.name}</b>
        <code class="grow cut">{dotted(subject, Boolean(tool.exitCode) && `exit ${tool.exitCode}`)}</code>
        <Status status={tool.status} />
      </summary>
      {open && (
        <div class="stack">
          <Fields input={tool.input} />
          {tool.output && <Clipped text={tool.output} show={(output) => <pre>{output}</pre>} />}
        </div>
      )}
    </details>
  );
}

/** One element for each run of added, removed or unchanged lines. */
function Diff({ diff }: { diff: string }) {
  const runs = diff.match(/(?:\+[^\n]*\n?)+|(?:-[^\n]*\n?)+|@[^\n]*\n?|(?:[^-+@\n][^\n]*\n?|\n)+/g) ?? [];
  const kinds: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };
  return (
    <pre class="diff">
      {runs.map((run) => (
        <span class={kinds[run.charAt(0)]}>{run}</span>
      ))}
    </pre>
  );
}

/** Laying out a long text again at each delta would stall the page, so its middle waits to be asked for. */
function Clipped({ text, show }: { text: string; show: (part: string) => ComponentChildren }) {
  const [whole, setWhole] = useState(false);
  if (whole || text.length <= clipChars * 1.5) return <>{show(text)}</>;
  const cut = text.length - clipChars / 2;
  const lineStart = text.indexOf("\n", cut) + 1;
  const tail = lineStart > 0 && lineStart < text.length ? lineStart : cut;
  return (
    <>
      {show(text.slice(0, clipChars / 2))}
      <button class="more" onClick={() => setWhole(true)}>
        Show {(tail - clipChars / 2).toLocaleString("en")} more characters
      </button>
      {show(text.slice(tail))}
    </>
  );
}
