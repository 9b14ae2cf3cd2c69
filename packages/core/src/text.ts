/** Shortens `text` to at most `length` UTF-16 units, ending in an ellipsis. It never splits a surrogate pair. */
export function truncate(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\uD800-\uDBFF]$/, "")}…`;
}

/** The first line of `text`, short enough for a title. */
export function headline(text: string): string {
  const [first = "", ...rest] = truncate(text.trim(), 200).split("\n");
  return rest.length === 0 ? first : `${first.trimEnd()} …`;
}
