/** Colours, type and controls. The styles are modules because the package is built by `tsc` alone. */
export const themeStyles = `
:root {
  color-scheme: light dark;
  --page: light-dark(#ffffff, #16181c);
  --panel: light-dark(#f6f7f8, #1d2025);
  --line: light-dark(#dfe2e6, #32363e);
  --text: light-dark(#1d2229, #e4e7eb);
  --quiet: light-dark(#5c6672, #9ba4b0);
  --accent: light-dark(#27599b, #8db6f0);
  --good: light-dark(#1c6e3d, #76cf98);
  --warn: light-dark(#8a5a00, #e6b85c);
  --bad: light-dark(#b02a2a, #f29191);
  --mono: 12.5px/1.55 ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
* { box-sizing: border-box; min-width: 0; }
body { margin: 0; background: var(--page); color: var(--text); font: 14px/1.5 system-ui, sans-serif; }
h1, h2, h3, p, pre, ul, dl, dd { margin: 0; padding: 0; }
h1, h2 { font-size: 16px; font-weight: 600; }
h3 { font-size: 14px; font-weight: 600; }
ul { list-style: none; }
a { color: inherit; text-decoration: none; }
code, pre { font: var(--mono); }
pre, .prose { white-space: pre-wrap; overflow-wrap: anywhere; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: -1px; }
button, .button, input, select, textarea {
  font: inherit; color: inherit; background: var(--page);
  border: 1px solid var(--line); border-radius: 6px; padding: 6px 12px;
}
button, .button { cursor: pointer; font-weight: 500; flex: none; max-width: 100%; }
button:hover, .button:hover { border-color: var(--quiet); }
button:focus-visible { outline-offset: 2px; }
button:disabled { opacity: 0.5; cursor: default; }
.primary { background: var(--accent); border-color: var(--accent); color: var(--page); }
textarea { resize: none; field-sizing: content; max-height: 30dvh; }
fieldset { border: 0; margin: 0; padding: 0; }
.quiet { color: var(--quiet); font-size: 12.5px; }
.error { color: var(--bad); overflow-wrap: anywhere; }
.cut { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.row { display: flex; align-items: center; gap: 8px; }
.grow { flex: 1; }
.stack { display: grid; gap: 8px; }
.status { flex: none; font-size: 12px; font-weight: 500; color: var(--quiet); }
.status::before {
  content: ""; display: inline-block; width: 7px; height: 7px; margin-right: 5px;
  border-radius: 50%; background: currentColor;
}
.status.running { color: var(--accent); }
.status.completed { color: var(--good); }
.status.waiting { color: var(--warn); }
.status.failed, .status.denied { color: var(--bad); }
`;
