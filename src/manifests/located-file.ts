// Reads a file of settings so that each of its fields can be traced to a line.
import { loadAll } from "js-yaml";
import { isFields } from "../objects/kube-object.js";
import { formatSize } from "../objects/size.js";
import { decodeText } from "../objects/text.js";
import { parseDocuments } from "./documents.js";
import { readBytes, nameOfPath } from "./files.js";
import { InputBudget, inputError, maxDepth } from "./limits.js";
import { schemas } from "./scalars.js";

export type KeyPath = readonly PropertyKey[];

export interface LocatedFile {
  /** What messages call it. */
  name: string;
  /** As kubectl reads it. Null if the file is empty. */
  typed: unknown;
  /** The same, with every scalar as it is written. */
  written: unknown;
  /** The lines of keys that their map has already. */
  repeats: number[];
  /** The line of a key or an item, or of the nearest one above it. Behind an alias, the anchor's. */
  lineOf(path: KeyPath): number;
}

export async function readLocatedFile(
  path: string,
  { signal, maxBytes }: { signal?: AbortSignal; maxBytes: number },
): Promise<LocatedFile> {
  const name = nameOfPath(path);
  const bytes = await readBytes(path, new InputBudget(), signal);
  if (bytes.length > maxBytes)
    throw inputError(name, `the file is past the limit of ${formatSize(maxBytes)}`);
  const text = decodeText(bytes, name);
  const conflict = text.split("\n").findIndex((line) => /^(<{7}|>{7})(\s|$)/.test(line));
  if (conflict >= 0) throw inputError(`${name}:${conflict + 1}`, "a merge conflict is unresolved");
  const [typed, written] = (["kubectl", "text"] as const).map((scalars) => {
    const [first, second] = parseDocuments(text, {
      source: name,
      budget: new InputBudget(),
      scalars,
    });
    if (second) throw inputError(`${name}:${second.line}`, "the file must hold only one document");
    return first?.value ?? null;
  });
  return { name, typed, written, ...locate(text) };
}

interface Child {
  line: number;
  result: unknown;
  isKey: boolean;
}

const colon = /\s*:/y;

/** The text is known to be valid. Here `<<` stays a key, and an alias is its anchor's own value. */
function locate(text: string): Pick<LocatedFile, "lineOf" | "repeats"> {
  const lines = new Map<unknown, Map<string, number>>();
  const repeats: number[] = [];
  const open: { line: number; children: Child[] }[] = [];
  let firstLine: number | undefined;

  function record(collection: object, children: Child[]): void {
    const own = new Map<string, number>();
    lines.set(collection, own);
    if (Array.isArray(collection)) {
      // An empty item has no node, and `[a: b]` has two.
      const items = children.filter(({ isKey }) => !isKey);
      if (items.length === collection.length) items.forEach((it, at) => own.set(`${at}`, it.line));
      return;
    }
    for (const { line, result } of children.filter(({ isKey }) => isKey)) {
      if (own.has(String(result)) && result !== "<<") repeats.push(line);
      own.set(String(result), line);
    }
  }

  const options = { schema: schemas.text, json: true, maxDepth };
  const documents = loadAll(text, null, {
    ...options,
    listener(event, state) {
      if (event === "open") return void open.push({ line: state.line + 1, children: [] });
      const { line = 1, children = [] } = open.pop() ?? {};
      const result: unknown = state.result;
      if (typeof result === "object" && result && !lines.has(result)) record(result, children);
      if (open.length === 0 && result !== null) firstLine ??= line;
      colon.lastIndex = state.position;
      open.at(-1)?.children.push({ line, result, isKey: colon.test(state.input) });
    },
  });

  /** The collection in which a key is written: this one, or one that is merged into it. */
  function holderOf(node: unknown, key: string): unknown {
    if (lines.get(node)?.has(key)) return node;
    const merged = isFields(node) ? [node["<<"] ?? []].flat() : [];
    return merged.map((it) => holderOf(it, key)).find(Boolean);
  }

  function lineOf(path: KeyPath): number {
    let node: unknown = documents.find((it) => it !== null);
    let line = firstLine ?? 1;
    for (const key of path.map(String)) {
      const holder = holderOf(node, key) as Record<string, unknown> | undefined;
      if (!holder) break;
      [node, line] = [holder[key], lines.get(holder)?.get(key) ?? line];
    }
    return line;
  }
  return { lineOf, repeats };
}
