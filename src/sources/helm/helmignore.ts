// Reads a .helmignore as Helm does, which is not as Git reads a .gitignore.
import { inputError } from "../../manifests/limits.js";
import { formatSize, KiB } from "../../objects/size.js";

/** Takes a path from the chart's root. */
type Ignores = (path: string, isFolder: boolean) => boolean;

/** Helm adds this to every chart, for the files that editors leave. */
const builtInRule = "templates/.?*";

/** Every rule is tried on every file. */
const longestFile = 16 * KiB;
/** A much longer one would overflow the stack when it is first tried. */
const longestRule = 1024;

const globPart = /\\.|\[\^?(?:(?:\\.|[^\\\]-])(?:-(?:\\.|[^\\\]-]))?)+\]|./gsu;

export function parseHelmignore(text: string, source: string): Ignores {
  if (text.length > longestFile)
    throw inputError(source, `the file is past the limit of ${formatSize(longestFile)}`);
  const rules = [...text.split("\n"), builtInRule].flatMap((line, index) => {
    const rule = line.trim();
    return rule === "" || rule.startsWith("#") ? [] : ruleOf(rule, `${source}:${index + 1}`);
  });
  return (path, isFolder) => rules.some((ignores) => ignores(path, isFolder));
}

/** A rule with `!` brings nothing back. It ignores all that does not match it. */
function ruleOf(rule: string, place: string): Ignores {
  if (rule.length > longestRule)
    throw inputError(place, `the pattern is past the limit of ${longestRule} characters`);
  if (rule.includes("**")) throw inputError(place, "Helm does not support **");
  const [, negation, glob = "", slash] = /^(!?)(.*?)(\/?)$/s.exec(rule) ?? [];
  const start = glob.includes("/") ? "^" : "(?:^|/)";
  const parts = glob.replace(/^\//, "").match(globPart) ?? [];
  let pattern: RegExp;
  try {
    pattern = new RegExp(`${start}${patternOfGlob(parts)}$`, "u");
  } catch {
    throw inputError(place, "the pattern is malformed; write \\[ for a bracket");
  }
  return (path, isFolder) => ((isFolder || !slash) && pattern.test(path)) !== Boolean(negation);
}

/** As in Go, what follows a star is taken at its first place, so that many stars take no long time. */
function patternOfGlob(parts: readonly string[]): string {
  const chunks = [""];
  for (const part of parts) chunks.push(part === "*" ? "" : `${chunks.pop()}${patternOf(part)}`);
  const afterStar = (chunk: string, at: number): string =>
    at === chunks.length - 1 ? `[^/]*${chunk}` : `(?=([^/]*?${chunk}))(?:\\${at})`;
  return chunks.map((chunk, at) => (at === 0 ? chunk : afterStar(chunk, at))).join("");
}

/** Go's filepath.Match, where nothing but a slash matches a slash. */
function patternOf(part: string): string {
  if (part === "?") return "[^/]";
  if (part === "[" || part === "\\") throw new SyntaxError("unfinished");
  if (!part.startsWith("[")) return literal(part);
  const [, negation, members = ""] = /^\[(\^?)(.*)\]$/s.exec(part) ?? [];
  return `(?!/)[${negation}${members.replace(/\\.|[^-]/gsu, literal)}]`;
}

function literal(character: string): string {
  return `\\u{${character.replace(/^\\/, "").codePointAt(0)?.toString(16)}}`;
}
