import { Allowance } from "../manifests/limits.js";
import { declaredIn, emptyFile, skips } from "../manifests/omissions.js";
import { parseObjects } from "../manifests/parse.js";
import type { KubeObject } from "../objects/kube-object.js";
import { setOmissions } from "../objects/origin.js";

/** A file in memory: a key of a ConfigMap or Secret, or an entry of an artifact. */
export interface SourceFile {
  name: string;
  content: Uint8Array;
  /** Why it is no part of the input. */
  skip?: keyof typeof skips;
}

export interface FilesContent {
  objects: KubeObject[];
  /** What is odd in them, but readable. None quotes the content. */
  warnings: string[];
}

/** Reads files as those of a folder are: the objects remember what was empty or left out. */
export function readFiles(files: readonly SourceFile[], prefix: string): FilesContent {
  const allowance = new Allowance();
  const warnings: string[] = [];
  const empty: string[] = [];
  const onWarning = (message: string): void => void warnings.push(message);
  const objects = files.flatMap(({ name, content, skip }) => {
    if (skip) return [];
    const found = parseObjects(content, { source: prefix + name, allowance, onWarning });
    const message = found.length === 0 && emptyFile(content, prefix + name);
    if (message) empty.push(message);
    return found;
  });
  const left = files.filter(({ skip }) => skip);
  if (empty.length + left.length > 0) {
    const skipped = function* (): ReturnType<typeof declaredIn> {
      for (const { name, content, skip } of left) {
        if (skip) yield* declaredIn(content, prefix + name, skips[skip]);
      }
    };
    setOmissions(objects, [{ empty, skipped }]);
  }
  return { objects, warnings: [...warnings, ...empty] };
}
