// Renders the hunks of a unified diff between two texts.
import { structuredPatch, type StructuredPatchHunk } from "diff";
import type { Line, Style } from "./line.js";

const context = 3;
const styles: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan" };

// The search is quadratic in the edits. Unlike a timeout, this gives every machine the same output.
const mostEdits = 1000;

/** Each text is empty or ends in a newline. */
export function unifiedDiff(before: string, after: string): Line[] {
  const options = { context, maxEditLength: mostEdits };
  const patch = before && after && structuredPatch("", "", before, after, "", "", options);
  return (patch ? patch.hunks : [replacement(before, after)])
    .flatMap((hunk) => [
      `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
      ...hunk.lines,
    ])
    .map((text) => ({ text, style: styles[text.charAt(0)] }));
}

function range(start: number, length: number): string {
  return `${length === 0 ? start - 1 : start},${length}`;
}

/** One hunk that replaces all between the first difference and the last: correct, if not minimal. */
function replacement(before: string, after: string): StructuredPatchHunk {
  const old = before.split("\n").slice(0, -1);
  const next = after.split("\n").slice(0, -1);
  const shorter = Math.min(old.length, next.length);
  let head = 0;
  while (head < shorter && old[head] === next[head]) head++;
  let tail = 0;
  while (head + tail < shorter && old.at(-1 - tail) === next.at(-1 - tail)) tail++;

  const start = Math.max(0, head - context);
  const leading = old.slice(start, head);
  const removed = old.slice(head, old.length - tail);
  const added = next.slice(head, next.length - tail);
  const trailing = old.slice(old.length - tail).slice(0, context);
  const marked = (mark: string, lines: string[]): string[] => lines.map((line) => mark + line);
  return {
    oldStart: start + 1,
    oldLines: leading.length + removed.length + trailing.length,
    newStart: start + 1,
    newLines: leading.length + added.length + trailing.length,
    lines: [
      ...marked(" ", leading),
      ...marked("-", removed),
      ...marked("+", added),
      ...marked(" ", trailing),
    ],
  };
}
