// Parses files held in memory: the keys of a ConfigMap or Secret, or the entries of an artifact.
import { pacer } from "../async/timers.js";
import { InputBudget } from "../manifests/limits.js";
import { declaredIn, emptyFileWarning, skips } from "../manifests/omissions.js";
import { objectsIn } from "../manifests/parse.js";
import type { KubeObject } from "../objects/kube-object.js";
import { setOmissions, setSensitive } from "../objects/origin.js";
import { Decryptor } from "./sops/decryptor.js";
import type { SourceContext } from "./source.js";

export interface SourceFile {
  name: string;
  content: Uint8Array;
  /** Why the file is left out of the input. */
  skip?: keyof typeof skips;
}

/**
 * Records the empty and skipped files on the objects, so that a prune can refuse such input, and
 * the values that were decrypted.
 */
export async function parseFiles(
  files: readonly SourceFile[],
  prefix: string,
  context: SourceContext,
  decryptor: Pick<Decryptor, "decrypt" | "sensitive"> = new Decryptor(context),
): Promise<KubeObject[]> {
  const { onWarning } = context;
  const budget = new InputBudget();
  const pause = pacer(context.signal);
  const empty: string[] = [];
  const objects: KubeObject[] = [];
  for (const { name, content: stored, skip } of files) {
    if (skip) continue;
    const content = await decryptor.decrypt(stored, prefix + name);
    const before = objects.length;
    for (const object of objectsIn(content, { source: prefix + name, budget, onWarning })) {
      objects.push(object);
      await pause();
    }
    const message = objects.length === before && emptyFileWarning(content, prefix + name);
    if (message) empty.push(message);
  }
  setSensitive(objects, decryptor.sensitive);
  const left = files.filter(({ skip }) => skip);
  if (empty.length + left.length > 0) {
    const skipped = function* (): ReturnType<typeof declaredIn> {
      for (const { name, content, skip } of left) {
        if (skip) yield* declaredIn(content, prefix + name, skips[skip]);
      }
    };
    setOmissions(objects, [{ empty, skipped }]);
  }
  for (const message of empty) onWarning?.(message);
  return objects;
}
