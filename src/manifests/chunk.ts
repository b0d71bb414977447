// The types and line counting that the YAML and JSON parsers share.
import type { InputBudget } from "./limits.js";

/** The settings for parsing one file. */
export interface ParseContext {
  source: string;
  budget: InputBudget;
  scalars?: "kubectl" | "text";
  onWarning?: (message: string) => void;
}

/** The text between two `---` lines, and the number of its first line. */
export interface Chunk {
  text: string;
  line: number;
}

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

export function warnOfRepeatedKey({ source, onWarning }: ParseContext, line: number): void {
  onWarning?.(`${source}:${line}: a key is repeated; its last value is used`);
}
