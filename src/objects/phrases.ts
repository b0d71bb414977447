// Formats counts and lists for messages.
import { subjectOf, type ObjectRef } from "./identity.js";

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** `a, b, c and 4 more`. */
export function listOf(items: readonly string[], most: number): string {
  const named = items.slice(0, most).join(", ");
  return items.length > most ? `${named} and ${items.length - most} more` : named;
}

/** The first `most` lines, then `and 4 more`. */
export function firstLines(lines: readonly string[], most: number): readonly string[] {
  return lines.length > most ? [...lines.slice(0, most), `and ${lines.length - most} more`] : lines;
}

export function someOf(refs: readonly ObjectRef[], most = 3): string {
  return listOf(refs.map(subjectOf), most);
}
