// Parses a stream of JSON objects, with line numbers and within the input limits.
import { tryParseJson } from "../objects/json.js";
import {
  countLines,
  warnOfRepeatedKey,
  type Chunk,
  type Document,
  type ParseContext,
} from "./chunk.js";
import { inputError, maxDepth, tooDeep } from "./limits.js";

interface Outline {
  end: number;
  values: number;
  itemLines: number[];
  repeatedKeyLine?: number;
  overflowLine?: number;
}

/**
 * Parses the leading JSON objects. The rest goes to the YAML parser: it may be flow-style YAML, and
 * for broken JSON that parser gives the line and quotes nothing.
 */
export function takeJson(
  { text, line }: Chunk,
  context: ParseContext,
): { documents: Document[]; rest: Chunk } {
  const documents: Document[] = [];
  const opening = /\s*\{/y;
  let offset = 0;
  while (opening.test(text)) {
    const start = opening.lastIndex - 1;
    const startLine = line + countLines(text, offset, start);
    const outline = outlineOf(text, start, startLine, context);
    const value = outline && tryParseJson(text.slice(start, outline.end));
    if (!outline || !value) break;

    const place = `${context.source}:${startLine}`;
    if (documents.length > 0) context.budget.takeDocument(place);
    context.budget.takeValues(outline.values, place);
    if (outline.overflowLine) {
      throw inputError(`${context.source}:${outline.overflowLine}`, "a number is too large");
    }
    if (outline.repeatedKeyLine) warnOfRepeatedKey(context, outline.repeatedKeyLine);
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
  context: ParseContext,
): Outline | undefined {
  const { source, budget } = context;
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
    if ("{[:,".includes(token) && ++outline.values > budget.values) {
      budget.takeValues(outline.values, `${source}:${line}`);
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
