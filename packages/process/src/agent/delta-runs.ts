/** How to recognise an agent's deltas, so that many of them can be parsed at once. */
export interface DeltaSpec<Message = Record<string, unknown>> {
  /**
   * The name of the field that holds the text, at any depth, if this message is a delta. Name it only if one message
   * with the texts joined means the same as several that differ in nothing else.
   */
  readonly textField: (message: Message) => string | undefined;
  /** A later field that differs from line to line and is never read, such as the line's own id. */
  readonly stampField?: string;
}

/** A delta's line, cut around what may differ in the next: `head`, text, `middle`, stamp, `tail`. */
interface Mould {
  readonly head: string;
  readonly middle: string;
  /** Absent if the line has no stamp. */
  readonly tail?: string;
}

// oxlint-disable-next-line no-control-regex -- JSON forbids exactly these in a string.
const stringContent = /(?:[^"\\\u0000-\u001f]+|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*/y;
const stampValue = /"[\w-]*"|0|[1-9]\d*/y;
const fieldName = /"(\w+)": ?/g;

/** Beyond this, parsing costs little for each byte, and a match could need a deep stack. */
const longestLine = 4096;

/**
 * Joins the lines of one read that repeat a delta with other text. Comparing a line with the one before it costs a
 * fraction of parsing it, and all that follows the parser then runs once for the lot.
 */
export class DeltaRuns<Message> {
  readonly #spec: DeltaSpec<Message>;
  readonly #deliver: (line: string, count: number) => void;
  #first?: { readonly line: string; readonly field: string; mould?: Mould };
  #text = "";
  #ending = "";
  #count = 0;

  /** @param deliver - Gets one line that stands for `count` of them. */
  constructor(spec: DeltaSpec<Message>, deliver: (line: string, count: number) => void) {
    this.#spec = spec;
    this.#deliver = deliver;
  }

  /** Notes a line that was parsed. If it is a delta, the lines after it may join a run. */
  begin(message: Message, line: string): void {
    const field = line.length <= longestLine ? this.#spec.textField(message) : undefined;
    this.#first = field === undefined ? undefined : { line, field };
  }

  /** Holds `line` back if it continues the run. Otherwise the run is delivered, and the line is the caller's. */
  take(line: string): boolean {
    const first = this.#first;
    if (!first) return false;
    const mould = (first.mould ??= mouldOf(first.line, first.field, this.#spec.stampField));
    const end = mould && line.length <= longestLine ? endOfText(line, mould) : undefined;
    if (!mould || end === undefined) return (this.flush(), false);
    this.#text += line.slice(mould.head.length, end);
    if (this.#count++ === 0) this.#ending = line.slice(end);
    return true;
  }

  /** Delivers what is held. Call it at the end of each read. */
  flush(): void {
    if (this.#count > 0) this.#deliver(`${this.#first?.mould?.head}${this.#text}${this.#ending}`, this.#count);
    this.#first = undefined;
    this.#text = this.#ending = "";
    this.#count = 0;
  }
}

function mouldOf(line: string, textField: string, stampField: string | undefined): Mould | undefined {
  const fields = [...line.matchAll(fieldName)];
  /** Where the value starts, unless several objects on the line have such a field. */
  function valueOf(wanted: string | undefined): number {
    const [field, other] = fields.filter(([, name]) => name === wanted);
    return field && !other ? field.index + field[0].length : -1;
  }
  const quote = valueOf(textField);
  if (line[quote] !== '"') return undefined;
  const head = line.slice(0, quote + 1);
  const end = skip(stringContent, line, head.length);
  const stamp = valueOf(stampField);
  const stampEnd = stamp > end ? skip(stampValue, line, stamp) : 0;
  if (stampEnd === 0) return { head, middle: line.slice(end) };
  return { head, middle: line.slice(end, stamp), tail: line.slice(stampEnd) };
}

/** Where the text ends, if `line` fits the mould. Comparing slices is several times faster than `startsWith`. */
function endOfText(line: string, { head, middle, tail }: Mould): number | undefined {
  // oxlint-disable-next-line prefer-string-starts-ends-with
  if (line.slice(0, head.length) !== head) return undefined;
  const end = skip(stringContent, line, head.length);
  if (tail === undefined) return line.slice(end) === middle ? end : undefined;
  const stamp = end + middle.length;
  return line.slice(end, stamp) === middle && line.slice(skip(stampValue, line, stamp)) === tail ? end : undefined;
}

/** Where a match of `pattern` that starts at `start` ends, or 0 if there is none. */
function skip(pattern: RegExp, line: string, start: number): number {
  pattern.lastIndex = start;
  pattern.test(line);
  return pattern.lastIndex;
}
