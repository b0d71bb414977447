// The mistakes in a project file, and the one error that lists them all by line.
import { distance } from "fastest-levenshtein";
import type { KeyPath, LocatedFile } from "../../manifests/located-file.js";
import { hasCode, invalidInput } from "../../objects/errors.js";
import { firstLines, listOf } from "../../objects/phrases.js";

/** Its message quotes no value, since any may be a secret. Names are not values. */
export interface FileProblem {
  path: KeyPath;
  message: string;
}

const mostProblemsShown = 50;
const mostNamesShown = 20;

export function placeIn(file: LocatedFile, path: KeyPath): string {
  return `${file.name}:${file.lineOf(path)}`;
}

/** A repeated key counts too: a second `sets:` would drop the first. */
export function refuseProblems(file: LocatedFile, problems: readonly FileProblem[]): void {
  const repeated = "a key is repeated; join the two, or remove one";
  const lines = [
    ...file.repeats.map((line) => ({ line, message: repeated })),
    ...problems.map(({ path, message }) => ({ line: file.lineOf(path), message })),
  ]
    .sort((a, b) => a.line - b.line)
    .map(({ line, message }) => `${file.name}:${line}: ${message}`);
  if (lines.length > 0)
    throw invalidInput(firstLines([...new Set(lines)], mostProblemsShown).join("\n"));
}

/** What one of the engine's own checks refuses. */
export function problemsOf(path: KeyPath, check: () => unknown): FileProblem[] {
  try {
    check();
    return [];
  } catch (error) {
    if (!hasCode(error, "InvalidInput")) throw error;
    return [{ path, message: error.message }];
  }
}

/** The known name that this one is likely a slip for. */
export function nearest(name: string, known: readonly string[]): string | undefined {
  const [given, most] = [name.toLowerCase(), Math.max(2, name.length / 3)];
  return known
    .map((it) => ({ it, edits: distance(given, it.toLowerCase()) }))
    .filter(({ it, edits }) => (edits <= most && edits < it.length) || isShortFor(given, it))
    .sort((a, b) => a.edits - b.edits)[0]?.it;
}

function isShortFor(a: string, b: string): boolean {
  return Math.min(a.length, b.length) >= 3 && (a.startsWith(b) || b.startsWith(a));
}

export function unknownName(noun: string, name: string, known: readonly string[]): string {
  const near = nearest(name, known);
  const all = `the project has ${listOf(known, mostNamesShown) || "none"}`;
  return `there is no ${noun} ${name}; ${all}${near ? `; did you mean ${near}?` : ""}`;
}
