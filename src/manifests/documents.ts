// Splits a YAML or JSON stream into its non-empty documents.
import { decodeText } from "../objects/text.js";
import { countLines, type Chunk, type Document, type ParseContext } from "./chunk.js";
import { takeJson } from "./json-stream.js";
import { inputError } from "./limits.js";
import { parseYaml } from "./yaml.js";

export function* parseDocuments(
  content: string | Uint8Array,
  context: ParseContext,
): Generator<Document> {
  for (const chunk of chunksIn(content, context)) yield* documentsIn(chunk, context);
}

export function chunksIn(content: string | Uint8Array, context: ParseContext): Generator<Chunk> {
  context.budget.takeBytes(Buffer.byteLength(content), context.source);
  const text = typeof content === "string" ? content : decodeText(content, context.source);
  context.budget.takeLines(text, context.source);
  return chunksOf(text, context);
}

export function* documentsIn(chunk: Chunk, context: ParseContext): Generator<Document> {
  const json = context.scalars === "text" ? undefined : takeJson(chunk, context);
  if (json) yield* json.documents;
  for (const document of parseYaml(json?.rest ?? chunk, context)) {
    if (document.value !== null) yield document;
  }
}

/** Like kubectl, cuts the text at every line that starts with `---`, before any parsing. */
function* chunksOf(text: string, { source, budget }: ParseContext): Generator<Chunk> {
  // Files that were joined with `cat` bring their byte order marks along.
  const separators = /(?:^|\n)\uFEFF?---([^\r\n]*)/g;
  let start = 0;
  let line = 1;
  for (;;) {
    budget.takeDocument(`${source}:${line}`);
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
