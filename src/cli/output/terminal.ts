// The only writer to standard output and standard error.
import type { Writable } from "node:stream";
import { stripVTControlCharacters, styleText } from "node:util";
import { escaped, type Line } from "./line.js";

type Stream = Writable & { isTTY?: boolean; columns?: number; rows?: number };

const eraseLine = "\x1b[2K";
// From the top left corner, a plain erase makes tmux copy the screen into its history.
const eraseBelow = `${eraseLine}\x1b[C\x1b[J\r`;
const unwrapped = (text: string): string => `\x1b[?7l${text}\x1b[?7h`;

/**
 * Escapes every line, and keeps live progress below everything else. Between writes no mode is set
 * and the cursor is visible, so the terminal stays usable however the process ends.
 */
export class Terminal {
  /** Whether standard error can be redrawn. */
  readonly isLive: boolean;
  /** Whether standard output is a terminal, and so no log or pipe keeps it. */
  readonly showsResults: boolean;
  readonly #stdout: Stream;
  readonly #stderr: Stream;
  readonly #env: NodeJS.ProcessEnv;
  readonly #failures = new Map<Stream, NodeJS.ErrnoException>();
  #results = "";
  #live: readonly Line[] = [];
  #drawn = 0;
  /** How many other programs may be using the terminal. */
  #borrowers = 0;
  /** What waits for the terminal while another program has it to itself. */
  #held: [Stream, string][] | undefined;
  /** Whether what was relayed last left its line open. */
  #midLine = false;

  constructor(stdout: Stream, stderr: Stream, env: NodeJS.ProcessEnv) {
    this.#stdout = stdout;
    this.#stderr = stderr;
    this.#env = env;
    this.isLive = stderr.isTTY === true && env.TERM !== "dumb";
    this.showsResults = stdout.isTTY === true;
    // A reader that goes away, as `head` does, must not stop a run halfway.
    for (const stream of [stdout, stderr]) {
      stream.on("error", (error) => this.#failures.set(stream, error));
    }
  }

  /** How many lines live progress may take. */
  get liveHeight(): number {
    return Math.max(1, Math.min(12, (this.#stderr.rows || 24) - 2));
  }

  /** Writes results to standard output. Calls in one turn of the event loop share a write. */
  print(lines: readonly Line[]): void {
    if (this.#results === "") setImmediate(() => this.#flush());
    for (const line of lines) this.#results += `${this.#render(line, this.#stdout)}\n`;
  }

  /** Writes to standard error, after the results so far. */
  note(...lines: Line[]): void {
    this.#flush();
    this.#above(this.#stderr, lines.map((l) => `${this.#render(l, this.#stderr)}\n`).join(""));
  }

  /** Writes a question to standard error, and leaves the cursor after it. */
  prompt(text: string): void {
    this.clearLive();
    this.#write(this.#stderr, `${this.#render({ text, style: "bold" }, this.#stderr)} `);
  }

  /**
   * Hides live progress, which would erase another program's prompt, until `reclaim`. With
   * `exclusive`, nothing else is written to the terminal either.
   */
  lend(exclusive: boolean): void {
    this.#flush();
    this.#erase();
    this.#borrowers++;
    if (exclusive) this.#held ??= [];
  }

  reclaim(exclusive: boolean): void {
    this.#borrowers--;
    this.#endLine();
    if (exclusive) this.#release();
  }

  /** Writes another program's text to standard error at once, since a prompt ends no line. */
  relay(text: string): void {
    const safe = stripVTControlCharacters(text)
      .split(/\r*\n|\r/)
      .map(escaped)
      .join("\n");
    if (safe === "") return;
    this.#erase();
    this.#write(this.#stderr, safe);
    this.#midLine = !safe.endsWith("\n");
  }

  /** Draws live progress over the last. */
  showLive(lines: readonly Line[]): void {
    this.#live = lines.slice(0, this.liveHeight);
    if (this.#borrowers === 0) this.#write(this.#stderr, this.#rewind() + this.#frame());
  }

  /** Removes live progress, and writes the results so far. */
  clearLive(): void {
    this.#live = [];
    this.#erase();
    this.#flush();
  }

  /** Removes the `^C` that a terminal shows. */
  coverEcho(): void {
    if (this.isLive) this.#write(this.#stderr, `\r${eraseLine}`);
  }

  /** Waits for all writes. Returns false if results were lost, other than to a closed pipe. */
  async close(): Promise<boolean> {
    this.#release();
    this.clearLive();
    await this.#drain(this.#stdout);
    const failure = this.#failures.get(this.#stdout);
    const lost = failure !== undefined && failure.code !== "EPIPE";
    if (lost) this.note({ text: `error: cannot write the output: ${failure.message}` });
    await this.#drain(this.#stderr);
    return !lost;
  }

  #flush(): void {
    // A pipe's reader may print to this terminal at any moment, into the middle of a frame.
    if (this.#results === "" || (this.#live.length > 0 && !this.#stdout.isTTY)) return;
    this.#above(this.#stdout, this.#results);
    this.#results = "";
  }

  #above(stream: Stream, text: string): void {
    if (this.#held && stream.isTTY) return void this.#held.push([stream, text]);
    this.#erase();
    if (stream === this.#stderr || stream.isTTY) this.#endLine();
    this.#write(stream, text);
    if (this.#live.length > 0 && this.#borrowers === 0) this.#write(this.#stderr, this.#frame());
  }

  #release(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const [stream, text] of held) this.#above(stream, text);
  }

  #endLine(): void {
    if (this.#midLine) this.#write(this.#stderr, "\n");
    this.#midLine = false;
  }

  #erase(): void {
    if (this.#drawn > 0) this.#write(this.#stderr, this.#rewind() + eraseBelow);
  }

  #rewind(): string {
    const up = this.#drawn > 0 ? `\x1b[${this.#drawn}A` : "";
    this.#drawn = 0;
    return `\r${up}`;
  }

  #frame(): string {
    const width = (this.#stderr.columns || 80) - 1;
    const rows = this.#live.map(({ text, style }) => {
      const whole = escaped(text).replaceAll("\t", " ");
      const fitted = whole.length > width ? `${whole.slice(0, Math.max(0, width - 1))}…` : whole;
      return `${this.#render({ text: fitted, style }, this.#stderr)}\x1b[K\n`;
    });
    this.#drawn = rows.length;
    // Wide characters can still overrun a row, and a wrapped row would spoil the count.
    return unwrapped(rows.join("")) + eraseBelow;
  }

  #render({ text, style, isData }: Line, stream: Stream): string {
    if (isData && !stream.isTTY) return text;
    const safe = escaped(text);
    const coloured = style !== undefined && this.#hasColour(stream);
    return coloured ? styleText(style, safe, { validateStream: false }) : safe;
  }

  #hasColour(stream: Stream): boolean {
    const { NO_COLOR, FORCE_COLOR, TERM } = this.#env;
    if (NO_COLOR) return false;
    if (FORCE_COLOR) return FORCE_COLOR !== "0" && FORCE_COLOR !== "false";
    return stream.isTTY === true && TERM !== "dumb";
  }

  #write(stream: Stream, text: string): void {
    if (!this.#failures.has(stream)) stream.write(text);
  }

  async #drain(stream: Stream): Promise<void> {
    if (this.#failures.has(stream)) return;
    const error = await new Promise<Error | null | undefined>((done) => stream.write("", done));
    if (error && !this.#failures.has(stream)) this.#failures.set(stream, stream.errored ?? error);
  }
}
