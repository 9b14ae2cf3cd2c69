import { clearLine, createInterface, cursorTo, type Interface } from "node:readline";
import { type Deferred, deferred, onAbort } from "@drover/core";
import type { Screen } from "./screen.ts";

/** What a person does at a `LineEditor`. */
export interface Keys {
  readonly line: (text: string) => void;
  /** Ctrl-C, with nothing typed. */
  readonly interrupt: () => void;
}

/** A line to type on, on a terminal that also shows the agent's output. Output waits while something is typed. */
export class LineEditor {
  /** Resolves after Ctrl-D or `close()`. */
  readonly closed: Promise<void>;

  readonly #screen: Screen;
  readonly #readline: Interface;
  #isClosed = false;
  #prompting = false;
  #edited?: Deferred<void>;
  #answer?: (text: string) => void;

  constructor(screen: Screen, keys: Keys) {
    const { stdin, stdout } = process;
    this.#screen = screen;
    this.#readline = createInterface({ input: stdin, output: stdout });
    // Readline echoes a key in its own listener, which these two surround.
    stdin.prependListener("keypress", () => this.prompt());
    stdin.on("keypress", () => this.#edited?.resolve());

    this.#readline.on("line", (text) => {
      this.#prompting = false;
      (this.#answer ?? keys.line)(text);
    });
    this.#readline.on("SIGINT", () => (this.#readline.line === "" ? keys.interrupt() : this.#discard()));
    this.closed = new Promise((resolve) => {
      this.#readline.once("close", () => {
        this.#isClosed = true;
        this.#hide();
        this.#answer?.("");
        this.#edited?.resolve();
        resolve();
      });
    });
  }

  /** Shows the prompt, unless one is showing. */
  prompt(text = "> "): void {
    if (this.#prompting || this.#isClosed) return;
    this.#prompting = true;
    this.#screen.endLine();
    this.#readline.setPrompt(text);
    this.#readline.prompt(true);
  }

  /** Resolves once nothing is typed, with the prompt taken away. An open question stays. */
  async makeRoom(): Promise<void> {
    while (this.#readline.line !== "" && !this.#isClosed && !this.#answer) await (this.#edited = deferred()).promise;
    if (!this.#answer) this.#hide();
  }

  /** Takes the next line as the answer. What was typed before the question never counts as one. */
  async question(text: string, signal: AbortSignal): Promise<string> {
    await this.makeRoom();
    if (this.#isClosed) return "";
    const answer = deferred<string>();
    const settle = (line: string): void => {
      this.#answer = undefined;
      answer.resolve(line);
    };
    this.#answer = settle;
    this.prompt(text);
    const unlisten = onAbort(signal, () => {
      this.#discard();
      this.#hide();
      settle("");
    });
    return answer.promise.finally(unlisten);
  }

  close(): void {
    this.#readline.close();
  }

  #discard(): void {
    if (this.#isClosed) return;
    this.#readline.write(null, { ctrl: true, name: "e" });
    this.#readline.write(null, { ctrl: true, name: "u" });
  }

  #hide(): void {
    if (!this.#prompting) return;
    this.#prompting = false;
    cursorTo(process.stdout, 0);
    clearLine(process.stdout, 0);
  }
}
