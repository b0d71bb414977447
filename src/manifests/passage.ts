import type { Allowance } from "./limits.js";

/** What holds for every document of one file. */
export interface Reading {
  source: string;
  allowance: Allowance;
  scalars?: "kubectl" | "text";
  onWarning?: (message: string) => void;
}

/** A stretch of a file, and the number of its first line. */
export interface Passage {
  text: string;
  line: number;
}

/** One parsed document. */
export interface Document {
  value: unknown;
  /** The line on which its content starts. */
  line: number;
  /** The line of each entry of its top-level `items`, as far as that can be told. */
  itemLines(): number[];
}

export function countLines(text: string, from: number, to: number): number {
  let lines = 0;
  const part = text.slice(from, to);
  for (let at = part.indexOf("\n"); at !== -1; at = part.indexOf("\n", at + 1)) lines++;
  return lines;
}

export function warnOfRepeatedKey({ source, onWarning }: Reading, line: number): void {
  onWarning?.(`${source}:${line}: a key is repeated; its last value is used`);
}
