import { hasCode } from "../objects/errors.js";
import { refOf } from "../objects/identity.js";
import type { KubeObject } from "../objects/kube-object.js";
import { originOf, type SkippedObject } from "../objects/origin.js";
import { decodeText } from "../objects/text.js";
import { documentsIn, passagesIn } from "./documents.js";
import { Allowance } from "./limits.js";
import { objectsOfDocument } from "./parse.js";
import type { Passage } from "./passage.js";

/** Why a file was left out, and how to have it read. */
type Skip = Pick<SkippedObject, "reason" | "advice">;

export const skips = {
  subfolder: { reason: "it is in a subfolder, and -R is missing", advice: "pass -R" },
  extension: { reason: "its name does not end in .yaml, .yml or .json", advice: "rename it" },
  hidden: { reason: "its path is hidden", advice: "move it to a path with no leading dot" },
} as const satisfies Record<string, Skip>;

/** What to say of an input that was named, and yields no object. */
export function emptyInput(source: string): string {
  return `${source} holds no objects; did the command that makes it fail, or is it the wrong path?`;
}

/**
 * What to say of one of several files that yields no object. Nothing if someone commented it out:
 * a failed command leaves a blank file or an empty List, but no comments alone.
 */
export function emptyFile(content: Uint8Array, source: string): string | undefined {
  const lines = decodeText(content, source).split(/[\r\n]/);
  const written = lines.map((line) => line.replace(/^(---|\.\.\.)/, "").trim()).filter(Boolean);
  if (written.length > 0 && written.every((line) => line.startsWith("#"))) return undefined;
  return `${source} holds no objects; did the command that wrote it fail?`;
}

/** The objects of a file that was left out, in the documents that parse. Most such files are no manifests. */
export function* declaredIn(
  content: Uint8Array,
  source: string,
  skip: Skip,
): Generator<SkippedObject> {
  const reading = { source, allowance: new Allowance() };
  const objectsOf = function* (passage: Passage): Generator<KubeObject> {
    for (const document of documentsIn(passage, reading))
      yield* objectsOfDocument(document, source);
  };
  for (const passage of untilMistake(() => passagesIn(content, reading))) {
    for (const object of untilMistake(() => objectsOf(passage))) {
      const { namespace, ...ref } = refOf(object);
      const origin = originOf(object) ?? source;
      yield { ref: typeof namespace === "string" ? { ...ref, namespace } : ref, origin, ...skip };
    }
  }
}

function* untilMistake<T>(read: () => Iterable<T>): Generator<T> {
  try {
    yield* read();
  } catch (error) {
    if (!hasCode(error, "InvalidInput")) throw error;
  }
}
