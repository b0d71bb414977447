// Turns YAML or JSON text into Kubernetes objects.
import { fieldAt } from "../objects/field-path.js";
import { isFields, type Fields, type KubeObject } from "../objects/kube-object.js";
import { setOrigin } from "../objects/origin.js";
import { encryptedMessage, isCiphertext } from "../objects/sops.js";
import type { Document, ParseContext } from "./chunk.js";
import { parseDocuments } from "./documents.js";
import { InputBudget, inputError } from "./limits.js";

export const notManifests = "this is a Helm chart, not plain manifests; give it with --chart";

/** Options for {@link parseManifests}. */
export interface ParseOptions {
  /** What messages call the text, such as its file's name. By default `input`. */
  source?: string;
  /** Called with each warning, such as a repeated key. */
  onWarning?: (message: string) => void;
}

/**
 * Reads the objects in YAML or JSON text as kubectl does, with Lists unpacked. Throws
 * `InvalidInput` with the line of the first mistake; no message quotes the text.
 */
export function parseManifests(
  content: string | Uint8Array,
  { source = "input", onWarning }: ParseOptions = {},
): KubeObject[] {
  return parseObjects(content, { source, onWarning, budget: new InputBudget() });
}

export function parseObjects(content: string | Uint8Array, context: ParseContext): KubeObject[] {
  return [...objectsIn(content, context)];
}

/** Each document is parsed only when its objects are asked for. */
export function* objectsIn(
  content: string | Uint8Array,
  context: ParseContext,
): Generator<KubeObject> {
  for (const document of parseDocuments(content, context)) {
    yield* objectsOfDocument(document, context.source);
  }
}

export function objectsOfDocument(document: Document, source: string): KubeObject[] {
  return unpacked(document.value, source, document.line, () => document.itemLines());
}

function unpacked(
  value: unknown,
  source: string,
  line: number,
  itemLines?: () => number[],
): KubeObject[] {
  const origin = `${source}:${line}`;
  if (!isFields(value) || !isList(value)) {
    const problem = isFields(value)
      ? problemWith(value, origin)
      : `expected a Kubernetes object, but found ${Array.isArray(value) ? "a list" : "a bare value"}`;
    if (problem) throw inputError(origin, problem);
    setOrigin(value as KubeObject, origin);
    return [value as KubeObject];
  }
  const items: unknown = value.items === null ? [] : value.items;
  if (!Array.isArray(items)) throw inputError(origin, "a List needs items, as a list");
  const lines = itemLines?.() ?? [];
  const lineOf = (index: number): number => (lines.length === items.length && lines[index]) || line;
  return items.flatMap((item, index) => unpacked(withKindOf(value, item), source, lineOf(index)));
}

/** A name marks a custom resource such as an AllowList, which kubectl would unpack and lose. */
function isList(value: Fields): boolean {
  if (value.kind === "List") return true;
  const typed = typeof value.kind === "string" && value.kind.endsWith("List");
  return typed && "items" in value && !fieldAt(value, "metadata", "name");
}

/** The API server leaves apiVersion and kind off the items of a list such as a ConfigMapList. */
function withKindOf(list: Fields, item: unknown): unknown {
  if (!isFields(item) || item.apiVersion || item.kind) return item;
  return { ...item, apiVersion: list.apiVersion, kind: (list.kind as string).slice(0, -4) };
}

function problemWith(object: Fields, origin: string): string | undefined {
  const { apiVersion, kind } = object;
  const kustomization =
    (typeof apiVersion === "string" && apiVersion.startsWith("kustomize.config.k8s.io/")) ||
    (!kind && /(^|[\\/])kustomization\.ya?ml:\d+$/.test(origin));
  if (kustomization) return "this is a kustomization, not an object; build its folder with -k";
  if (!kind && Array.isArray(object.resources))
    return "this looks like a kustomization; name the file kustomization.yaml";
  if (!kind && /(^|[\\/])Chart\.yaml:\d+$/.test(origin)) return notManifests;

  const name = fieldAt(object, "metadata", "name");
  // An object with a readable name may yet be decrypted, so it is refused only at apply.
  const isEncrypted = kind ? [apiVersion, kind, name].some(isCiphertext) : isFields(object.sops);
  if (isEncrypted) return encryptedMessage("the object");
  if (!name && fieldAt(object, "metadata", "generateName")) {
    return "an object with generateName cannot be applied; give it a metadata.name";
  }
  return (
    textProblem("apiVersion", apiVersion) ??
    textProblem("kind", kind) ??
    textProblem("metadata.name", name)
  );
}

function textProblem(field: string, value: unknown): string | undefined {
  if ((value ?? "") === "") return `the object has no ${field}`;
  return typeof value === "string" ? undefined : `${field} must be a string; put it in quotes`;
}
