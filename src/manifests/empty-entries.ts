// Where a list ends in a bare dash just above an outer list's next entry, js-yaml puts that entry
// into the inner list. So such a dash is given a value for the parser, and null after it.
import { randomUUID } from "node:crypto";

const mark = `x${randomUUID()}`;
const mayHaveBareDash = /-(?:[ \t]+(?:#|$)|$)/m;
const bareDash = /^ *(?:- +)*-(?=[ \t]*$|[ \t]+#)/;

export function withEmptyEntriesMarked(text: string): string {
  if (!mayHaveBareDash.test(text)) return text;
  // Every second part is a line break.
  const parts = text.split(/(\r\n?|\n)/);
  let bare: { index: number; end: number } | undefined;
  for (const [index, line] of parts.entries()) {
    if (/^\s*(#|$)/.test(line)) continue;
    if (bare && /^ *-(\s|$)/.test(line) && line.indexOf("-") < bare.end - 1) {
      const marked = parts[bare.index] ?? "";
      parts[bare.index] = `${marked.slice(0, bare.end)} ${mark}${marked.slice(bare.end)}`;
    }
    const end = bareDash.exec(line)?.[0].length;
    bare = end === undefined ? undefined : { index, end };
  }
  return parts.join("");
}

/** The dash may have been part of a text. */
export function withoutMarks(value: unknown): unknown {
  if (typeof value !== "string") return value;
  return value === mark ? null : value.replaceAll(` ${mark}`, "");
}
