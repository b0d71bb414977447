// Turns the release that helm prints into objects.
import { setImmediate } from "node:timers/promises";
import type { Document, ParseContext } from "../../manifests/chunk.js";
import { chunksIn, documentsIn } from "../../manifests/documents.js";
import { inputError } from "../../manifests/limits.js";
import { objectsOfDocument } from "../../manifests/parse.js";
import { throwIfAborted } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { longestLabel } from "../../objects/identity.js";
import { isFields, type Fields, type KubeObject } from "../../objects/kube-object.js";
import { setOrigin } from "../../objects/origin.js";
import { printable } from "../../objects/printable.js";
import { formatSize } from "../../objects/size.js";

/** As `helm -o json` prints it, and as Helm's Secrets hold it. */
export interface HelmOutput {
  chart?: { metadata?: { type?: string } };
  manifest?: string;
  hooks?: { path: string; manifest: string }[];
  info?: { notes?: string };
}

export interface OutputContext extends Omit<ParseContext, "source"> {
  signal: AbortSignal;
  /** The most bytes of one document. */
  largest?: number;
}

/** Milliseconds of parsing, after which other work gets the event loop. */
const longestStretch = 20;
let pausedAt = 0;

/** Parses text in stretches, so that a large render holds up no other tenant. */
export async function* documentsOf(
  content: string | Uint8Array,
  source: string,
  { signal, largest = Infinity, ...rest }: OutputContext,
): AsyncGenerator<Document> {
  const context = { ...rest, source };
  for (const chunk of chunksIn(content, context)) {
    if (chunk.text.length > largest) {
      throw inputError(source, `a document is larger than the limit of ${formatSize(largest)}`);
    }
    yield* documentsIn(chunk, context);
    if (performance.now() - pausedAt < longestStretch) continue;
    await setImmediate();
    throwIfAborted(signal);
    pausedAt = performance.now();
  }
}

/** The manifest's objects, then the hooks, each in helm's order. */
export async function objectsOfRelease(
  { manifest = "", hooks = [] }: HelmOutput,
  revision: number,
  context: OutputContext,
): Promise<KubeObject[]> {
  const parts = [
    ...templatesIn(manifest),
    ...hooks.map(({ path, manifest: text }) => ({ path, text, isHook: true })),
  ];
  const objects: KubeObject[] = [];
  const generated = new Map<string, number>();
  for (const { path, text, isHook } of parts) {
    const origin = printable(path);
    // Its line numbers are those of one rendered document, not of the template.
    const source = `${origin} (rendered)`;
    // Helm ends the last line before it parses, which a block of text would show.
    const ended = text.endsWith("\n") ? text : `${text}\n`;
    for await (const document of documentsOf(ended, source, context)) {
      if (isHook) for (const it of hooksIn(document.value)) giveName(it, revision, generated);
      for (const object of objectsOfDocument(document, source)) {
        setOrigin(object, origin);
        objects.push(object);
      }
    }
  }
  return objects;
}

function* templatesIn(manifest: string): Generator<{ path: string; text: string; isHook: false }> {
  for (const part of manifest.split(/(?<=^|\n)---\n# Source: /)) {
    const end = part.indexOf("\n");
    if (part) yield { path: part.slice(0, end), text: part.slice(end + 1), isHook: false };
  }
}

/** The metadata of each object of a hook. A List's items get the annotations that make it one. */
function hooksIn(hook: unknown): Fields[] {
  const items = fieldAt(hook, "kind") === "List" ? fieldAt(hook, "items") : [hook];
  const marks = Object.entries(fieldAt<Fields>(hook, "metadata", "annotations") ?? {}).filter(
    ([key]) => key.startsWith("helm.sh/hook"),
  );
  const all = [items].flat().map((item) => fieldAt(item, "metadata"));
  return all.filter(isFields).map((metadata) => {
    metadata.annotations = { ...(metadata.annotations as Fields), ...Object.fromEntries(marks) };
    return metadata;
  });
}

/** A random name could not be found again by the run that finishes a killed one. */
function giveName(metadata: Fields, revision: number, generated: Map<string, number>): void {
  const { name, generateName } = metadata;
  if (name || typeof generateName !== "string") return;
  // A Job's name is also a label's value.
  const start = generateName.slice(0, longestLabel - `${revision}-999`.length);
  const count = (generated.get(start) ?? 0) + 1;
  generated.set(start, count);
  metadata.name = `${start}${revision}${count > 1 ? `-${count}` : ""}`;
  delete metadata.generateName;
}
