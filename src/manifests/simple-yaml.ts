// A fast parser for the YAML subset that nearly every manifest uses.
import type { Fields } from "../objects/kube-object.js";
import { countLines } from "./chunk.js";
import { readScalar } from "./scalars.js";

/**
 * Reads block maps and lists, scalars, `|` text and one-line flow collections. Anything else (an
 * anchor, a tag, a repeated key, a mistake) gives no value, and is left to js-yaml. A result must
 * equal js-yaml's.
 */
export function parseSimpleYaml(
  text: string,
  maxValues: number,
): { value?: Fields; values: number } {
  const lines = text.replaceAll("\r\n", "\n");
  if (unusualCharacter.test(lines)) return { values: 0 };
  const parser = new Parser(lines.endsWith("\n") ? lines : `${lines}\n`, maxValues);
  try {
    return { value: parser.document(), values: parser.values };
  } catch {
    return { values: parser.values };
  }
}

const unusualCharacter = /[^\n -~\xa0-\u2027\u202a-\ud7ff]/;
const key = /(?:\.?[\w/$][\w./-]*|"[^"\\\n]*"|'[^'\n]*'):(?=[ \n])/y;
const plain = /(?![-?:] |[-?:]\n|[,[\]{}#&*!|>%@`])(?:[^\n :]+|:(?=[^ \n])| +(?=[^ \n#]))+/y;
const plainContinued = /(?:[^\n :]+|:(?=[^ \n])| +(?=[^ \n#]))+/y;
const plainInFlow = /(?:[\w/.]|-[\w-])(?:[^,[\]{}#:\n ]+|:[\w/]| +(?=\w))*/y;
const singleQuoted = /'[^']*(?:''[^']*)*'/y;
const doubleQuoted = /"[^"\\]*(?:\\.[^"\\]*)*"/y;
const literalHeader = /\|-?\n +(?=[^ \n])/y;
const deepest = 64;
const [newline, space, hash, dash] = [0x0a, 0x20, 0x23, 0x2d];

const notSimple = new Error("left to js-yaml");

class Parser {
  values = 0;
  private at = 0;
  /** The column of the next token, between values; -1 at the end of the text. */
  private column = 0;

  constructor(
    private readonly text: string,
    private readonly maxValues: number,
  ) {}

  document(): Fields {
    this.skipToContent();
    if (this.column !== 0) throw notSimple;
    return this.map(0);
  }

  private map(depth: number): Fields {
    const { column } = this;
    const map: Fields = {};
    while (this.column === column) {
      const name = this.key(map);
      map[name] = this.value(column, depth + 1, true);
    }
    if (this.column > column) throw notSimple;
    return map;
  }

  private list(depth: number): unknown[] {
    const { column } = this;
    const list: unknown[] = [];
    while (this.column === column && this.atDash()) {
      const start = this.at++;
      this.skipSpaces();
      this.column += this.at - start;
      key.lastIndex = this.at;
      list.push(key.test(this.text) ? this.map(depth + 1) : this.value(column, depth + 1, false));
    }
    if (this.column > column) throw notSimple;
    return list;
  }

  private key(map: Fields): string {
    const text = this.take(key).slice(0, -1);
    const name = text[0] === '"' || text[0] === "'" ? text.slice(1, -1) : this.scalar(text);
    // Inherited names such as `__proto__` count as repeats.
    if (name === null || String(name) in map) throw notSimple;
    this.values++;
    this.skipSpaces();
    return String(name);
  }

  /** What follows a key or a dash that stands at the column `parent`. */
  private value(parent: number, depth: number, afterKey: boolean): unknown {
    this.count(depth);
    const first = this.text[this.at];
    if (first === "\n" || first === "#") {
      this.skipToContent();
      if (this.column > parent) return this.atDash() ? this.list(depth) : this.map(depth);
      return afterKey && this.column === parent && this.atDash() ? this.list(depth) : null;
    }
    if (first === "|") return this.literal(parent);
    if (first !== '"' && first !== "'" && first !== "{" && first !== "[") return this.plain(parent);
    const value = this.flow(depth);
    this.endLine();
    return value;
  }

  private plain(parent: number): unknown {
    let text = this.take(plain);
    for (;;) {
      const end = this.at;
      this.endLine();
      if (this.column <= parent) return this.scalar(text);
      if (this.text.slice(end, this.at).includes("#")) throw notSimple;
      text += "\n".repeat(countLines(this.text, end, this.at) - 1) || " ";
      text += this.take(plainContinued);
    }
  }

  private literal(parent: number): string {
    const header = this.take(literalHeader);
    const indent = header.length - header.indexOf("\n") - 1;
    if (indent <= parent || indent > 4 * deepest) throw notSimple;
    const start = this.at;
    const lastBreak = new RegExp(`\\n(?! {${indent}}| *\\n)`, "g");
    lastBreak.lastIndex = start;
    lastBreak.test(this.text);
    this.at = lastBreak.lastIndex;
    const body = this.text
      .slice(start, this.at)
      .replace(new RegExp(`\\n {1,${indent}}`, "g"), "\n");
    this.skipToContent();
    let end = body.length;
    while (body[end - 1] === "\n") end--;
    return body.slice(0, header[1] === "-" ? end : end + 1);
  }

  private flow(depth: number): unknown {
    const first = this.text[this.at];
    if (first === "'") return unfolded(this.take(singleQuoted)).slice(1, -1).replaceAll("''", "'");
    // JSON's escapes are a subset of YAML's, and it throws at the others.
    if (first === '"') return JSON.parse(unfolded(this.take(doubleQuoted)));
    if (first !== "{" && first !== "[") return this.scalar(this.take(plainInFlow));

    const collection: Fields | unknown[] = first === "{" ? {} : [];
    const closer = first === "{" ? "}" : "]";
    this.at++;
    this.skipSpaces();
    while (this.text[this.at] !== closer) {
      this.count(depth);
      if (Array.isArray(collection)) collection.push(this.flow(depth + 1));
      else collection[this.key(collection)] = this.flow(depth + 1);
      this.skipSpaces();
      if (this.text[this.at] === closer) break;
      if (this.text[this.at++] !== ",") throw notSimple;
      this.skipSpaces();
    }
    this.at++;
    return collection;
  }

  private scalar(text: string): ReturnType<typeof readScalar> {
    const value = readScalar(text);
    if (typeof value === "number" && !Number.isFinite(value)) throw notSimple;
    return value;
  }

  private count(depth: number): void {
    if (++this.values > this.maxValues || depth > deepest) throw notSimple;
  }

  private take(pattern: RegExp): string {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.text)) throw notSimple;
    return this.text.slice(this.at, (this.at = pattern.lastIndex));
  }

  private atDash(): boolean {
    const next = this.text.charCodeAt(this.at + 1);
    return this.text.charCodeAt(this.at) === dash && (next === space || next === newline);
  }

  private skipSpaces(): void {
    const { text } = this;
    let { at } = this;
    while (text.charCodeAt(at) === space) at++;
    this.at = at;
  }

  private endLine(): void {
    const end = this.at;
    this.skipSpaces();
    const next = this.text.charCodeAt(this.at);
    if (next !== newline && !(next === hash && this.at > end)) throw notSimple;
    this.skipToContent();
  }

  /** From the start or the end of a line, past blank lines and comments. */
  private skipToContent(): void {
    while (this.at < this.text.length) {
      const start = this.at;
      this.skipSpaces();
      const next = this.text.charCodeAt(this.at);
      if (next !== newline && next !== hash) {
        this.column = this.at - start;
        return;
      }
      this.at = (next === newline ? this.at : this.text.indexOf("\n", this.at)) + 1;
    }
    this.column = -1;
  }
}

/** In quotes, one line break reads as a space, and several as one fewer. */
function unfolded(quoted: string): string {
  if (!quoted.includes("\n")) return quoted;
  // An unindented line may end the document, and trim() takes more than YAML's spaces.
  if (/\n[^ \n]|[^\S \n]/.test(quoted)) throw notSimple;
  const lines = quoted.split("\n").map((line) => line.trim());
  return lines.join("\n").replace(/\n(\n*)/g, (_, more: string) => more || " ");
}
