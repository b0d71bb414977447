import { tryParseJson } from "../objects/json.js";
import { inputError, maxDepth, tooDeep } from "./limits.js";
import {
  countLines,
  warnOfRepeatedKey,
  type Document,
  type Passage,
  type Reading,
} from "./passage.js";

/** What a scan finds out about the JSON object at some offset, before it is parsed. */
interface Outline {
  end: number;
  values: number;
  itemLines: number[];
  repeatedKeyLine?: number;
  overflowLine?: number;
}

/**
 * Takes the JSON objects that a passage starts with. The rest is left to the YAML parser: it may
 * be YAML in flow style, and if it is broken JSON, that parser tells the line and quotes nothing.
 */
export function takeJson(
  { text, line }: Passage,
  reading: Reading,
): { documents: Document[]; rest: Passage } {
  const documents: Document[] = [];
  const opening = /\s*\{/y;
  let offset = 0;
  while (opening.test(text)) {
    const start = opening.lastIndex - 1;
    const startLine = line + countLines(text, offset, start);
    const outline = outlineOf(text, start, startLine, reading);
    const value = outline && tryParseJson(text.slice(start, outline.end));
    if (!outline || !value) break;

    const place = `${reading.source}:${startLine}`;
    if (documents.length > 0) reading.allowance.takeDocument(place);
    reading.allowance.takeValues(outline.values, place);
    if (outline.overflowLine) {
      throw inputError(`${reading.source}:${outline.overflowLine}`, "a number is too large");
    }
    if (outline.repeatedKeyLine) warnOfRepeatedKey(reading, outline.repeatedKeyLine);
    documents.push({ value, line: startLine, itemLines: () => outline.itemLines });
    line = startLine + countLines(text, start, outline.end);
    offset = opening.lastIndex = outline.end;
  }
  return { documents, rest: { text: text.slice(offset), line } };
}

function outlineOf(
  text: string,
  start: number,
  line: number,
  reading: Reading,
): Outline | undefined {
  const { source, allowance } = reading;
  const outline: Outline = { end: start, values: 0, itemLines: [] };
  const tokens = /["{}[\]:,\n]|\d[\d.eE+-]*/g;
  const open: (Set<string> | undefined)[] = [];
  let lastString = "";
  let topKey = "";
  tokens.lastIndex = start;
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    const [token] = match;
    if (token === '"') {
      tokens.lastIndex = endOfString(text, match.index);
      lastString = text.slice(match.index, tokens.lastIndex);
    } else if (token === "\n") {
      line++;
    } else if (token === "{" || token === "[") {
      if (open.length === 2 && topKey === '"items"') outline.itemLines.push(line);
      if (open.push(token === "{" ? new Set() : undefined) > maxDepth) {
        throw inputError(`${source}:${line}`, tooDeep);
      }
    } else if (token === "}" || token === "]") {
      open.pop();
      if (open.length === 0) return { ...outline, end: tokens.lastIndex };
    } else if (token === ":") {
      if (open.at(-1)?.has(lastString)) outline.repeatedKeyLine ??= line;
      open.at(-1)?.add(lastString);
      if (open.length === 1) topKey = lastString;
    } else if (Number(token) === Infinity) {
      outline.overflowLine ??= line;
    }
    if ("{[:,".includes(token) && ++outline.values > allowance.values) {
      allowance.takeValues(outline.values, `${source}:${line}`);
    }
  }
  return undefined;
}

function endOfString(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === "\\") backslashes++;
    if (backslashes % 2 === 0) return at + 1;
  }
  return text.length;
}
