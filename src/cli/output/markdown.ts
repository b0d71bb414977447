// Puts any text into Markdown so that it stays text, and within a given size.
//
// GitHub and GitLab find mentions and references even behind Markdown's escapes, but not in code.
// So text that Keelson did not write is always a code span, or a line of a fenced block.
import { count } from "../../objects/phrases.js";

const longestSpan = 500;
const longestLine = 1000;
const longestError = 8000;
/** Enough for any one line that says what was cut. */
export const noticeSize = 100;

/** Control and bidi characters, those that do not show, and half of a surrogate pair. */
const unseen = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;

function escape(character: string): string {
  const units = character.split("").map((it) => it.charCodeAt(0).toString(16).padStart(4, "0"));
  return character === "\n" ? "\\n" : `\\u${units.join("\\u")}`;
}

function oneLine(text: string, most: number): string {
  const safe = text.slice(0, most + 1).replace(unseen, escape);
  return safe.length > most ? `${safe.slice(0, most).replace(/\p{Cs}$/u, "")}… (cut)` : safe;
}

export function codeSpan(text: string): string {
  return `\`${oneLine(text.replaceAll("`", escape), longestSpan) || " "}\``;
}

/** A line for `fenced`. Indented, it ends no fence, and is neither a quick action nor a quote. */
export function codeLine(text: string): string {
  return oneLine(text, longestLine).replace(/^(?= {0,3}[`/>])/, "    ");
}

/** Each line comes from `codeLine`. */
export function fenced(lines: readonly string[], language: "diff" | "text"): string {
  return ["```" + language, ...lines, "```"].join("\n");
}

export function sizeOf(lines: readonly string[]): number {
  return lines.reduce((size, line) => size + line.length + 1, 0);
}

/** The lines that fit, and a last one that counts the rest. `room` is at least `noticeSize`. */
export function cutToFit(
  lines: readonly string[],
  room: number,
  notice = (rest: number) => `# … ${count(rest, "more line")} cut to fit`,
): readonly string[] {
  if (sizeOf(lines) <= room) return lines;
  let left = room - noticeSize;
  const kept = lines.findIndex((line) => (left -= line.length + 1) < 0);
  return [...lines.slice(0, kept), notice(lines.length - kept)];
}

/** The most that each of some parts may take, if the small ones are to stay whole. */
export function fairShare(sizes: readonly number[], room: number): number {
  let left = room;
  for (const [at, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - at));
    if (size > share) return share;
    left -= size;
  }
  return room;
}

/** A comment's heading. If the run failed, that comes first. */
export function headingOf(heading: string, error: string | undefined): string {
  if (error === undefined) return `## ${codeSpan(heading)}`;
  return [
    `## Failed: ${codeSpan(heading)}`,
    "**The run failed, so this comment does not show all that would change.**",
    fenced(cutToFit(error.split("\n").map(codeLine), longestError), "text"),
  ].join("\n\n");
}
