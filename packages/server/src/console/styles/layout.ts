/** The frame: two panes side by side, or one at a time on a phone. */
export const layoutStyles = `
body { height: 100dvh; display: flex; flex-direction: column; }
.lost { padding: 6px 16px; text-align: center; background: var(--warn); color: var(--page); }
.panes { flex: 1; min-height: 0; display: grid; grid-template: minmax(0, 1fr) / 280px 1fr; }
nav { background: var(--panel); border-right: 1px solid var(--line); overflow-y: auto; }
header { min-height: 62px; padding: 8px 16px; border-bottom: 1px solid var(--line); flex: none; }
nav ul, nav > p { padding: 8px; }
nav > p { padding-inline: 16px; }
nav li a { display: grid; gap: 2px; padding: 8px; border-radius: 6px; }
nav li a:hover, nav li a[aria-current="page"] { background: color-mix(in srgb, var(--accent) 11%, transparent); }
main { display: flex; flex-direction: column; overflow-y: auto; }
.form { width: min(560px, 100%); margin: 6dvh auto; padding: 16px; display: grid; gap: 16px; }
.form label { display: grid; gap: 4px; flex: 1; }
.form textarea { min-height: 96px; }
.form button { justify-self: start; }
.log, .requests, .composer { padding: 16px max(16px, 50% - 400px); }
.log { flex: 1; min-height: 64px; overflow-y: auto; }
.entries { display: grid; gap: 12px; }
.entries > button { justify-self: center; }
.requests { flex: none; max-height: 55dvh; overflow-y: auto; padding-block: 0; }
.composer { flex: none; border-top: 1px solid var(--line); padding-block: 12px; }
.composer .row { align-items: end; }
.back { display: none; }
@media (max-width: 720px) {
  .panes { grid-template-columns: 1fr; }
  .panes.list main, .panes.detail nav { display: none; }
  .back { display: block; }
  input, select, textarea { font-size: 16px; }
  button, .button { padding-block: 9px; }
  textarea { padding-block: 7.5px; }
}
`;
