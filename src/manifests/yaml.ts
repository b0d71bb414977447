// Parses YAML as kubectl does, with errors that give a line and never quote the input.
import { loadAll, YAMLException, type LoadOptions, type State } from "js-yaml";
import { isFields } from "../objects/kube-object.js";
import { expandAliases, mergeKey, orderedKey } from "./aliases.js";
import {
  countLines,
  warnOfRepeatedKey,
  type Chunk,
  type Document,
  type ParseContext,
} from "./chunk.js";
import { withEmptyEntriesMarked, withoutMarks } from "./empty-entries.js";
import { inputError, maxDepth, tooDeep } from "./limits.js";
import { aliasesIn, LostValueError, refuseLostValues } from "./lost-values.js";
import { isKnownTag, plainTag, schemas } from "./scalars.js";

/** The parser's state as it finishes a node, with the fields that its typings leave out. */
type ParsedNode = Omit<State, "result"> & {
  result: unknown;
  tag: string | null;
  anchor: string | null;
};

const colon = /\s*:\s/y;
const firstContent = /^ *[^\s#]/m;
const firstToken = /^[ \t]*[^\s#]/m;

/** Returns one document, unless `...` separates several. */
export function parseYaml(chunk: Chunk, context: ParseContext): Document[] {
  const line = contentLineOf(chunk);
  const itemLines = (): number[] => itemLinesOf(chunk);
  const values = loadValues(chunk, context, line);
  refuseLostValues(values, chunk, context.source);
  return values.map((value) => ({ value, line, itemLines }));
}

export function contentLineOf({ text, line }: Chunk): number {
  return line + countLines(text, 0, Math.max(0, text.search(firstContent)));
}

function loadValues(chunk: Chunk, context: ParseContext, line: number, repeats = false): unknown[] {
  try {
    return load(chunk, context, line, repeats);
  } catch (error) {
    // The exception is never kept as a cause: it holds the text around the mistake.
    if (!(error instanceof YAMLException)) throw error;
    const at = chunk.line + error.mark.line;
    if (error.reason !== "duplicated mapping key") {
      throw inputError(`${context.source}:${at}`, problemOf(error.reason));
    }
    refuseJoinedObjects(chunk, context);
    warnOfRepeatedKey(context, at);
    return loadValues(chunk, context, line, true);
  }
}

function load(
  { text: written, line: firstLine }: Chunk,
  { source, budget, scalars = "kubectl" }: ParseContext,
  line: number,
  repeats: boolean,
): unknown[] {
  const text = withEmptyEntriesMarked(written);
  const place = `${source}:${line}`;
  const placeOf = (node: ParsedNode): string => `${source}:${firstLine + node.line}`;
  const placeAfter = (start: number): string => {
    const content = start + Math.max(0, text.slice(start).search(firstToken));
    return `${source}:${firstLine + countLines(text, 0, content)}`;
  };
  const starts: number[] = [];
  let aliases: Set<string> | undefined;
  const room = budget.values;
  // js-yaml turns a map that is used as a key into this text.
  const mapAsKey = text.includes("[object Object]") ? undefined : "[object Object]";
  let values = 0;
  let merges = 0;
  let anchors = false;

  function inspect(node: ParsedNode, start: number): void {
    if (text !== written) node.result = withoutMarks(node.result);
    const { result, tag } = node;
    if (++values > room) budget.takeValues(values, place);
    if (!isKnownTag(tag)) throw new LostValueError(placeAfter(start), "tag");
    if (node.anchor !== null) {
      anchors = true;
      // `password: &abc` is an anchor on no value.
      const isBlank = result === null && tag === null;
      if (isBlank && !(aliases ??= aliasesIn(text)).has(node.anchor)) {
        throw new LostValueError(placeAfter(start), "anchor");
      }
    }
    if (typeof result === "object") {
      if (isKey(node) || (mapAsKey && isFields(result) && mapAsKey in result)) {
        throw inputError(
          placeOf(node),
          "a key is a map, a list or null; is this a template that has not been rendered?",
        );
      }
    } else if (typeof result === "number" && !Number.isFinite(result)) {
      throw inputError(placeOf(node), "Kubernetes has no infinity or NaN; quote the value");
    } else if (result === "<<" && tag === plainTag && isKey(node)) {
      node.result = mergeKey(merges++);
    } else if (merges > 0 && /^\d+$/.test(`${result as string}`) && isKey(node)) {
      node.result = orderedKey(`${result as string}`);
    }
  }

  const options: LoadOptions & { maxDepth: number } = {
    schema: schemas[scalars],
    json: repeats,
    maxDepth,
    listener(event, state) {
      if (event === "open") starts.push(state.position);
      else inspect(state as ParsedNode, starts.pop() ?? 0);
    },
  };
  const documents = loadAll(text, null, options);
  budget.takeValues(values, place);
  if (!anchors && merges === 0) return documents;
  return expandAliases(documents, { values, characters: text.length }, budget, place) as [];
}

function isKey({ input, position }: ParsedNode): boolean {
  colon.lastIndex = position;
  return colon.test(input);
}

/** js-yaml's reasons are fixed sentences, except those about aliases and tags, which quote. */
function problemOf(reason: string): string {
  if (/\btag\b/i.test(reason)) return "invalid YAML: a bad tag; quote a value that starts with !";
  if (reason.startsWith("unidentified alias")) {
    return "invalid YAML: an alias has no anchor; quote a value that starts with *";
  }
  if (reason.startsWith("nesting exceeded")) return tooDeep;
  if (reason.startsWith("null byte")) return "holds a null byte; save the file as UTF-8";
  if (reason.startsWith("directives end")) return "remove the % directive, which kubectl refuses";
  if (reason.startsWith("end of the stream or")) {
    return 'invalid YAML: expected "key: value"; look for stray text, or a no-break space';
  }
  if (reason === "bad indentation of a mapping entry") {
    return 'invalid YAML: bad indentation, or a value with ": " in it that needs quotes';
  }
  if (reason.startsWith("missed comma")) {
    return `invalid YAML: ${reason}; within {} or [], quote a value that holds a brace or a bracket`;
  }
  return `invalid YAML: ${reason}`;
}

/** If the repeated keys won here, the first object would vanish, and then be pruned. */
function refuseJoinedObjects({ text, line }: Chunk, { source }: ParseContext): void {
  const indent = (firstContent.exec(text)?.[0].length ?? 1) - 1;
  const seen = new Set<string | undefined>();
  let firstRepeat: number | undefined;
  const heads = new RegExp(`^\uFEFF? {${indent}}["']?(apiVersion|kind)["']? *:`, "gm");
  for (const { 1: key, index } of text.matchAll(heads)) {
    if (seen.has(key)) firstRepeat ??= index;
    if (seen.has(key) && key === "kind") {
      const at = line + countLines(text, 0, firstRepeat ?? index);
      throw inputError(
        `${source}:${at}`,
        "a second object starts here; is a --- missing above it?",
      );
    }
    seen.add(key);
  }
}

function itemLinesOf({ text, line }: Chunk): number[] {
  const start = text.search(/^items:/m);
  const [, indent] = /\n( *)-/.exec(text.slice(start)) ?? [];
  if (start === -1 || indent === undefined) return [];
  const entryOrNextKey = new RegExp(`\\n(?: {${indent.length}}-|[^\\s#-])`, "g");
  entryOrNextKey.lastIndex = start;
  const lines: number[] = [];
  let counted = 0;
  while (entryOrNextKey.exec(text)?.[0].endsWith("-")) {
    line += countLines(text, counted, entryOrNextKey.lastIndex);
    counted = entryOrNextKey.lastIndex;
    lines.push(line);
  }
  return lines;
}
