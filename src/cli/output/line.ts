// Lines of terminal output: escaping, tables and counts.
import { withEscapes } from "../../objects/json.js";
import { count } from "../../objects/phrases.js";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

/** A line of output. `Terminal` escapes the text, then adds the style. */
export interface Line {
  text: string;
  style?: Style;
  /** An escape would change what a program reads, so it is escaped only for a terminal. */
  isData?: true;
}

// Besides the control characters: line separators, and the marks that reorder what is shown.
const unprintable = /(?!\t)[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Escapes whatever a terminal would act on. The escapes are JSON's, so JSON keeps its meaning. */
export function escaped(text: string): string {
  return withEscapes(text.replaceAll("\n", "\\n"), unprintable);
}

export function linesOf(text: string, style?: Style): Line[] {
  return text.split("\n").map((line) => ({ text: line, style }));
}

/** `2 created, 1 deleted`: how often each word occurs, in the order of `words`. */
export function tally<Word extends string>(found: readonly Word[], words: readonly Word[]): string {
  return words
    .map((word) => `${found.filter((other) => other === word).length} ${word}`)
    .filter((text) => !text.startsWith("0 "))
    .join(", ");
}

const mostLines = 10;

/** The first of some lines, and a last one that counts the rest. */
export function abridged(lines: string[], noun: string): string[] {
  if (lines.length <= mostLines) return lines;
  const rest = count(lines.length - mostLines, `more ${noun}`);
  return [...lines.slice(0, mostLines), `and ${rest}; -o json lists them all`];
}

/** Aligns rows under a heading, as kubectl does. Without rows there is no heading. */
export function table(heading: string[], rows: { cells: string[]; style?: Style }[]): Line[] {
  if (rows.length === 0) return [];
  const all = [{ cells: heading, style: "bold" as const }, ...rows];
  const widths = heading.map((_, column) =>
    all.reduce((width, { cells }) => Math.max(width, cells[column]?.length ?? 0), 0),
  );
  widths.pop();
  return all.map(({ cells, style }) => {
    const padded = cells.map((cell, column) => cell.padEnd(widths[column] ?? 0));
    return { text: padded.join("   ").trimEnd(), style };
  });
}
