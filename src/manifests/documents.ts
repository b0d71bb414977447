import { decodeText } from "../objects/text.js";
import { takeJson } from "./json-stream.js";
import { inputError } from "./limits.js";
import { countLines, type Document, type Passage, type Reading } from "./passage.js";
import { parseYaml } from "./yaml.js";

/** The documents of a YAML or JSON stream, without the empty ones. */
export function* parseDocuments(
  content: string | Uint8Array,
  reading: Reading,
): Generator<Document> {
  for (const passage of passagesIn(content, reading)) yield* documentsIn(passage, reading);
}

export function passagesIn(content: string | Uint8Array, reading: Reading): Generator<Passage> {
  reading.allowance.takeBytes(Buffer.byteLength(content), reading.source);
  const text = typeof content === "string" ? content : decodeText(content, reading.source);
  reading.allowance.takeLines(text, reading.source);
  return passagesOf(text, reading);
}

export function* documentsIn(passage: Passage, reading: Reading): Generator<Document> {
  const json = reading.scalars === "text" ? undefined : takeJson(passage, reading);
  if (json) yield* json.documents;
  for (const document of parseYaml(json?.rest ?? passage, reading)) {
    if (document.value !== null) yield document;
  }
}

/** Like kubectl, cuts the text at every line that starts with `---`, before any parsing. */
function* passagesOf(text: string, { source, allowance }: Reading): Generator<Passage> {
  // Files that were joined with `cat` bring their byte order marks along.
  const separators = /(?:^|\n)\uFEFF?---([^\r\n]*)/g;
  let start = 0;
  let line = 1;
  for (;;) {
    allowance.takeDocument(`${source}:${line}`);
    const match = separators.exec(text);
    const end = match ? match.index + (match[0].startsWith("\n") ? 1 : 0) : text.length;
    yield { text: text.slice(text[start] === "\uFEFF" ? start + 1 : start, end), line };
    if (!match) return;

    line += countLines(text, start, end);
    if (!/^\s*(#|$)/.test(match[1] ?? "")) {
      throw inputError(`${source}:${line}`, "only a comment may follow --- on its line");
    }
    const lineBreak = /^\r?\n/.exec(text.slice(separators.lastIndex, separators.lastIndex + 2));
    start = separators.lastIndex + (lineBreak?.[0].length ?? 0);
    if (lineBreak) line++;
  }
}
