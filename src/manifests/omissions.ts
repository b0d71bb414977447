// Describes empty and skipped input files, whose objects must not be pruned by mistake.
import { hasCode } from "../objects/errors.js";
import { refOf } from "../objects/identity.js";
import type { KubeObject } from "../objects/kube-object.js";
import { originOf, type SkippedObject } from "../objects/origin.js";
import { decodeText } from "../objects/text.js";
import type { Chunk } from "./chunk.js";
import { chunksIn, documentsIn } from "./documents.js";
import { InputBudget } from "./limits.js";
import { objectsOfDocument } from "./parse.js";

type Skip = Pick<SkippedObject, "reason" | "advice">;

export const skips = {
  subfolder: { reason: "it is in a subfolder, and -R is missing", advice: "pass -R" },
  extension: { reason: "its name does not end in .yaml, .yml or .json", advice: "rename it" },
  hidden: { reason: "its path is hidden", advice: "move it to a path with no leading dot" },
} as const satisfies Record<string, Skip>;

export function emptyInputWarning(source: string): string {
  return `${source} holds no objects; did the command that makes it fail, or is it the wrong path?`;
}

/**
 * The warning for a file with no objects, unless it is commented out: a failed command leaves a
 * blank file or an empty List, never only comments.
 */
export function emptyFileWarning(content: Uint8Array, source: string): string | undefined {
  const lines = decodeText(content, source).split(/[\r\n]/);
  const written = lines.map((line) => line.replace(/^(---|\.\.\.)/, "").trim()).filter(Boolean);
  if (written.length > 0 && written.every((line) => line.startsWith("#"))) return undefined;
  return `${source} holds no objects; did the command that wrote it fail?`;
}

/** The objects in a skipped file. Parse errors are ignored: most such files are not manifests. */
export function* declaredIn(
  content: Uint8Array,
  source: string,
  skip: Skip,
): Generator<SkippedObject> {
  const context = { source, budget: new InputBudget() };
  const objectsOf = function* (chunk: Chunk): Generator<KubeObject> {
    for (const document of documentsIn(chunk, context)) yield* objectsOfDocument(document, source);
  };
  for (const chunk of untilInvalid(() => chunksIn(content, context))) {
    for (const object of untilInvalid(() => objectsOf(chunk))) {
      const { namespace, ...ref } = refOf(object);
      const origin = originOf(object) ?? source;
      yield { ref: typeof namespace === "string" ? { ...ref, namespace } : ref, origin, ...skip };
    }
  }
}

function* untilInvalid<T>(read: () => Iterable<T>): Generator<T> {
  try {
    yield* read();
  } catch (error) {
    if (!hasCode(error, "InvalidInput")) throw error;
  }
}
