/** The transcript's entries, and the requests that wait. */
export const contentStyles = `
.user { padding: 8px 12px; border-radius: 8px; background: color-mix(in srgb, var(--accent) 10%, transparent); }
.reasoning { color: var(--quiet); font-style: italic; }
.nested { margin-left: 8px; padding-left: 12px; border-left: 2px solid var(--line); }
.note { font-size: 12.5px; color: var(--quiet); }
.note.warning { color: var(--warn); }
.note.error { color: var(--bad); }
.card { border: 1px solid var(--line); border-radius: 8px; overflow: hidden; }
.card > .row { padding: 6px 12px; background: var(--panel); }
.card > .stack { padding: 8px 12px; }
summary { cursor: pointer; border-radius: 8px; }
summary::before { content: "›"; flex: none; color: var(--quiet); }
[open] > summary::before { rotate: 90deg; }
summary b { flex: none; font-weight: 600; max-width: 40%; }
.diff span { display: block; padding: 0 12px; }
.added { background: color-mix(in srgb, var(--good) 14%, transparent); }
.removed { background: color-mix(in srgb, var(--bad) 14%, transparent); }
.hunk { color: var(--quiet); }
.more { border: 0; padding: 2px 12px; background: none; color: var(--accent); font-size: 12.5px; }
dd pre { padding: 4px 8px; border-radius: 4px; background: var(--panel); }
dd pre.added { background: color-mix(in srgb, var(--good) 14%, transparent); }
dd pre.removed { background: color-mix(in srgb, var(--bad) 14%, transparent); }
.request { margin-bottom: 12px; padding: 12px; border: 1px solid var(--warn); border-radius: 8px; }
.request h3 { overflow-wrap: anywhere; }
.request label { overflow-wrap: anywhere; }
`;
