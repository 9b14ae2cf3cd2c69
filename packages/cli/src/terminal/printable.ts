// Control characters but tab and newline, and the marks that reorder text.
const unprintable = /[^\P{Cc}\t\n]|[\u202A-\u202E\u2066-\u2069]/gu;

/**
 * Makes text from an agent safe for a terminal, by writing out what would act on it as an escape. It looks at single
 * characters, so it also holds for a sequence that is split between two deltas.
 */
export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(unprintable, escape);
}

/** One line of JSON that a terminal shows as it is, and that every line splitter keeps whole. */
export function jsonLine(value: unknown): string {
  return `${JSON.stringify(value)
    .replace(unprintable, escape)
    .replace(/[\u2028\u2029]/g, escape)}\n`;
}

function escape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
