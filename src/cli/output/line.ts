/** The colours and weights that output uses. */
export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

/** A line of output. Its text is only ever text: the terminal escapes it, then adds the style. */
export interface Line {
  text: string;
  style?: Style;
}

// Besides the control characters: line separators, and the marks that reorder what is shown.
const unprintable = /(?!\t)[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

function escape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Spells out whatever a terminal would act on. The escapes are JSON's, so JSON keeps its meaning. */
export function escaped(text: string): string {
  return text.replace(unprintable, (character) => (character === "\n" ? "\\n" : escape(character)));
}

export function linesOf(text: string, style?: Style): Line[] {
  return text.split("\n").map((line) => ({ text: line, style }));
}

/** `2 created, 1 deleted`: how often each word occurs, in the order of `words`. */
export function tally<Word extends string>(found: readonly Word[], words: readonly Word[]): string {
  return words
    .map((word) => ({ word, count: found.filter((other) => other === word).length }))
    .filter(({ count }) => count > 0)
    .map(({ word, count }) => `${count} ${word}`)
    .join(", ");
}

/** Aligns rows under a heading, as kubectl does. */
export function table(heading: string[], rows: { cells: string[]; style?: Style }[]): Line[] {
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
