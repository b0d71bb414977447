// Patches as a kustomization's `patches` has them: reads their files, and applies them.
import { parseDocuments } from "../manifests/documents.js";
import { readBytes, nameOfPath } from "../manifests/files.js";
import { InputBudget, inputError } from "../manifests/limits.js";
import { isFields, type KubeObject } from "../objects/kube-object.js";
import { setOrigin, setSensitive } from "../objects/origin.js";
import type { Patch, PatchContext } from "./patches/patch.js";
import { localDecryptor } from "./sops/decryptor.js";

export type { Patch, PatchTarget } from "./patches/patch.js";

/** Each document is a strategic merge patch, a {@link Patch}, or a list of those. */
export async function readPatches(
  paths: readonly string[],
  { signal, onWarning }: { signal?: AbortSignal; onWarning?: (message: string) => void },
): Promise<Patch[]> {
  const { stepsOf } = await import("./patches/steps.js");
  const budget = new InputBudget();
  const decryptor = localDecryptor(signal);
  const patches: Patch[] = [];
  for (const path of paths) {
    const source = nameOfPath(path);
    const content = await decryptor.decrypt(await readBytes(path, budget, signal), source);
    const before = patches.length;
    for (const { value, line } of parseDocuments(content, { source, budget, onWarning })) {
      const entries = entriesIn(value);
      for (const [index, entry] of entries.entries()) {
        const place = `${source}:${line}${entries.length > 1 ? `, patch ${index + 1}` : ""}`;
        if (isFields(entry) && "op" in entry) {
          throw inputError(
            `${source}:${line}`,
            'a JSON patch needs a target; write it as "- target: {kind: …, name: …}" with "patch:" below',
          );
        }
        const isBare = !isFields(entry) || !["patch", "target", "path"].some((key) => key in entry);
        const patch = (isBare || "kind" in entry ? { patch: entry } : (entry as object)) as Patch;
        // Mistakes show before anything is asked of a cluster.
        stepsOf(patch, place, { fill: (it) => it });
        setOrigin(patch, place);
        patches.push(patch);
      }
    }
    if (patches.length === before) {
      throw inputError(source, "the file holds no patch; did the command that wrote it fail?");
    }
  }
  setSensitive(patches, decryptor.sensitive);
  return patches;
}

function entriesIn(document: unknown): unknown[] {
  const isWrapped = isFields(document) && Object.keys(document).join() === "patches";
  return [isWrapped ? document.patches : document].flat();
}

/**
 * Applies patches in order, with the real kustomize. The objects keep their order and origins.
 * Rejects if a patch matches no object.
 */
export async function applyPatches(
  objects: readonly KubeObject[],
  patches: readonly Patch[],
  context: PatchContext,
): Promise<KubeObject[]> {
  if (patches.length === 0) return [...objects];
  return (await import("./patches/apply.js")).patchObjects(objects, patches, context);
}
