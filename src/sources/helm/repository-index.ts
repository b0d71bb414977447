// Reads one chart's versions from a repository's index.yaml. Parsing all of a large index takes
// seconds, so the few lines that matter are cut out first.
import { parseDocuments } from "../../manifests/documents.js";
import { InputBudget } from "../../manifests/limits.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { isFields } from "../../objects/kube-object.js";
import { listOf } from "../../objects/phrases.js";
import { printable } from "../../objects/printable.js";
import { MiB } from "../../objects/size.js";
import { decodeText } from "../../objects/text.js";
import { contentError, pastLimit } from "../../oci/limits.js";
import { isVersion } from "./version-range.js";

export const maxIndexBytes = 64 * MiB;
/** Of the lines that are cut out, or of a whole index that has an unusual layout. */
const maxYamlBytes = 2 * MiB;
const maxJsonBytes = 8 * MiB;
const maxNames = 10_000;
const listedNames = 20;

export interface IndexEntry {
  version: string;
  /** Of the archive. It may be relative to the repository. */
  url: string;
  digest?: string;
}

interface Listing {
  names: string[];
  /** Undefined if the chart is not listed. */
  items: unknown;
}

/** Like Helm, leaves out an entry that has no valid version, or no URL. */
export function entriesOf(index: Uint8Array, name: string): IndexEntry[] {
  const text = decodeText(index, "index.yaml");
  const { names, items } = cutOut(text, name) ?? parseWhole(text, name);
  if (items === undefined) {
    const isAlike = (other: string): number => Number(other.includes(name) || name.includes(other));
    const sorted = names.sort((a, b) => isAlike(b) - isAlike(a));
    const others = printable(listOf(sorted, listedNames)) || "none";
    throw new KeelsonError("NotFound", `the repository has no such chart; it has ${others}`);
  }
  return [items].flat().flatMap((item) => {
    const [version, url, digest] = [["version"], ["urls", "0"], ["digest"]].map((path) =>
      fieldAt(item, ...path),
    );
    if (typeof version !== "string" || !isVersion(version) || typeof url !== "string") return [];
    const [, hex] =
      /^(?:sha256:)?([\da-f]{64})$/i.exec(typeof digest === "string" ? digest : "") ?? [];
    return [{ version, url, digest: hex && `sha256:${hex.toLowerCase()}` }];
  });
}

/** Undefined unless the index is block YAML. There all that belongs to a key is indented past it. */
function cutOut(text: string, name: string): Listing | undefined {
  const head = /^entries: *\r?\n( {1,20})(?=[^\s#])/m.exec(text);
  if (!head?.[1]) return undefined;
  const keyLine = new RegExp(String.raw`\n( {0,${head[1].length}})([^\s#-].*)`, "g");
  keyLine.lastIndex = head.index;
  const names: string[] = [];
  for (let match; names.length < maxNames && (match = keyLine.exec(text)) && match[1];) {
    const [, , key, rest] = /^(["']?)([^\s"':]+)\1:(.*)$/.exec(match[2] ?? "") ?? [];
    if (key === undefined) return undefined;
    names.push(key);
    if (key !== name) continue;
    if (rest?.trim()) return undefined;
    const lines = neededLines(text.slice(keyLine.lastIndex, keyLine.exec(text)?.index));
    return lines === undefined ? undefined : { names, items: parse(lines) };
  }
  return names.length < maxNames ? { names, items: undefined } : undefined;
}

/** A list with only the version, digest and URLs of each item. */
function neededLines(section: string): string | undefined {
  const [, dash] = /^\r?\n( {1,40}- {1,20})[\w"']/.exec(section) ?? [];
  if (dash === undefined) return undefined;
  const indent = " ".repeat(dash.length);
  const field = String.raw`["']?(?:version|digest|urls)["']?:.*(?:\r?\n${indent}[ -].*){0,20}`;
  const needed = new RegExp(String.raw`\n(?:(${dash})(${field})?|${indent}(${field}))`, "g");
  let lines = "";
  for (const [, start, first, later] of section.matchAll(needed)) {
    lines += `${start ? "-\n" : ""}${indent}${first ?? later ?? ""}\n`;
    if (lines.length > maxYamlBytes) break;
  }
  return lines;
}

function parseWhole(text: string, name: string): Listing {
  const isIndex = /^\s*\{/.test(text) || /^["']?entries["']?:/m.test(text);
  const entries = isIndex ? fieldAt(parse(text), "entries") : undefined;
  if (isFields(entries)) return { names: Object.keys(entries), items: fieldAt(entries, name) };
  throw contentError("its index.yaml is not that of a chart repository; check the URL");
}

function parse(text: string): unknown {
  const isJson = /^\s*\{/.test(text);
  const limit = isJson ? maxJsonBytes : maxYamlBytes;
  if (text.length > limit) throw pastLimit("the part of index.yaml that must be parsed", limit);
  const scalars = isJson ? "kubectl" : "text";
  const [first] = parseDocuments(text, {
    source: "index.yaml",
    budget: new InputBudget(),
    scalars,
  });
  return first?.value;
}
