/** The colours of the arguments in which file tools carry the text before and after. */
const tints = new Map([
  ["old_string", "removed"],
  ["new_string", "added"],
  ["content", "added"],
]);

/** A tool's arguments, whole, with each text on its own lines instead of JSON's escapes. */
export function Fields({ input }: { input: unknown }) {
  return (
    <dl class="stack">
      {leaves(input, "").map(([name, text]) => (
        <div>
          <dt class="quiet prose">{visible(name)}</dt>
          <dd>
            <pre class={tints.get(name)}>{visible(text)}</pre>
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** Spells out control and direction characters, with which a command could look like another. */
export function visible(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (mark) => `\\u{${mark.codePointAt(0)!.toString(16)}}`);
}

function leaves(value: unknown, path: string): [name: string, text: string][] {
  if (value === undefined) return [];
  if (typeof value === "string") return [[path, value]];
  const children = typeof value === "object" && value !== null ? Object.entries(value) : [];
  if (children.length === 0) return path ? [[path, JSON.stringify(value)]] : [];
  return children.flatMap(([name, child]) => leaves(child, path ? `${path}.${name}` : name));
}
