// Shows progress on standard error: redrawn on a terminal, appended to a log.
import type { Line } from "./line.js";
import type { Terminal } from "./terminal.js";

/** A run's state in a line, and in at most `height` more. */
type Frame = (height: number) => { headline: string; details: Line[] };

const spinner = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const liveInterval = 100;
const plainHeight = 5;
const longestPlainInterval = 10_000;

/** Returns the function that stops the display. */
export function displayProgress(terminal: Terminal, frame: Frame): () => void {
  return terminal.isLive ? displayLive(terminal, frame) : displayPlain(terminal, frame);
}

function indented(lines: Line[]): Line[] {
  return lines.map((line) => ({ ...line, text: `  ${line.text}` }));
}

function displayLive(terminal: Terminal, frame: Frame): () => void {
  const start = Date.now();
  let ticks = 0;
  const timer = setInterval(() => {
    const { headline, details } = frame(terminal.liveHeight - 1);
    const seconds = Math.floor((Date.now() - start) / 1000);
    const text = `${spinner[ticks++ % spinner.length]} ${headline} (${seconds}s)`;
    terminal.showLive([{ text, style: "bold" }, ...indented(details)]);
  }, liveInterval);
  return () => {
    clearInterval(timer);
    terminal.clearLive();
  };
}

/** A log grows with the time that a run takes, never with the number of its objects. */
function displayPlain(terminal: Terminal, frame: Frame): () => void {
  let shown = "";
  let interval = 1000;
  const show = (): void => {
    const { headline, details } = frame(plainHeight);
    const lines = [{ text: headline }, ...indented(details)];
    const text = JSON.stringify(lines);
    if (text !== shown) {
      terminal.note(...lines);
      interval = Math.min(interval + 1000, longestPlainInterval);
    }
    shown = text;
    timer = setTimeout(show, interval);
  };
  let timer = setTimeout(show, interval);
  return () => clearTimeout(timer);
}
