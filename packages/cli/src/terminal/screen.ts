import { styleText } from "node:util";
import { printable } from "./printable.ts";

/** How a piece of text looks on a terminal with colours. */
export type Style = "dim" | "bold" | "red" | "yellow" | "green";

/** Writes to stdout and stderr, which may share one terminal. All text goes through `printable`. */
export class Screen {
  #openLine?: NodeJS.WriteStream;

  /** Continues the current line. */
  write(stream: NodeJS.WriteStream, text: string, style?: Style): void {
    if (text === "") return;
    if (this.#openLine !== stream) this.endLine();
    const safe = printable(text);
    stream.write(style && stream.isTTY && stream.hasColors() ? styleText(style, safe, { stream }) : safe);
    this.#openLine = safe.endsWith("\n") ? undefined : stream;
  }

  /** Writes a line of its own. */
  line(stream: NodeJS.WriteStream, text: string, style?: Style): void {
    this.endLine();
    this.write(stream, text, style);
    this.endLine();
  }

  endLine(): void {
    this.#openLine?.write("\n");
    this.#openLine = undefined;
  }
}

/** Resolves when stdout can take more, so that a slow reader costs no memory. */
export async function stdoutDrained(): Promise<void> {
  const { stdout } = process;
  if (!stdout.writableNeedDrain) return;
  await new Promise((resolve) => stdout.write("", resolve));
}
