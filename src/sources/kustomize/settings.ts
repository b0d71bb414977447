// Reads kustomizations and plugins' configurations, and writes them so that every parser agrees.
import { parseDocuments } from "../../manifests/documents.js";
import type { ParseContext } from "../../manifests/chunk.js";
import { escapedForYaml, stringifyJson, withEscapes } from "../../objects/json.js";
import { isFields } from "../../objects/kube-object.js";

/** kustomize reads a kustomization's scalars as kubectl does. */
export function parseKustomization(content: string | Uint8Array, context: ParseContext): unknown[] {
  return Array.from(parseDocuments(content, context), ({ value }) => value);
}

/** In a plugin's configuration, kustomize reads `yes`, `no`, `on` and `off` as text. */
export function parsePlugins(content: string | Uint8Array, context: ParseContext): unknown[] {
  const typed = parseKustomization(content, context);
  const written = parseKustomization(content, { ...context, scalars: "text" });
  return written.map((document, index) => withTypes(document, typed[index]));
}

function withTypes(written: unknown, typed: unknown): unknown {
  const below = (item: unknown, key: string | number): unknown =>
    withTypes(item, (typed as Record<string, unknown> | undefined)?.[key]);
  if (Array.isArray(written)) return written.map(below);
  if (isFields(written)) {
    return Object.fromEntries(Object.entries(written).map(([key, it]) => [key, below(it, key)]));
  }
  const isWord = typeof typed === "boolean" && !/^(true|false)$/i.test(String(written));
  return isWord || typed === undefined ? written : typed;
}

/**
 * As JSON, which has no anchors, merges or repeated keys, so kustomize reads just what was checked.
 * `/` is escaped, since kustomize takes an inline configuration that it cannot read for a path.
 */
export function unambiguous(documents: readonly unknown[]): string {
  return documents
    .map((it) => withEscapes(escapedForYaml(stringifyJson(it)), /\//g))
    .join("\n---\n");
}
