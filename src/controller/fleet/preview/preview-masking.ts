// Masks what only the Fleet knows to be secret: a source that is a Secret, and a decrypted file.
import { copyMaskerOf, type CopyMasker } from "../../../masking/copy-masking.js";
import type { Side } from "../../../masking/diff-masking.js";
import { mask, maskQuoted } from "../../../masking/text-masking.js";
import type { Plan } from "../../../objects/change-set.js";
import { KeelsonError } from "../../../objects/errors.js";
import { fieldAt, mapLeaves } from "../../../objects/field-path.js";
import type { KubeObject } from "../../../objects/kube-object.js";
import { sensitiveOf } from "../../../objects/origin.js";
import { maskedEntry } from "../../../sets/plan/masked-diff.js";
import { sourceOf } from "../../../sources/source-kinds.js";
import type { ManifestTemplate } from "../../manifest/manifest-schema.js";

const identity = ["apiVersion", "kind", "metadata.name", "metadata.namespace"];

/** Masks the values that SOPS decrypted in the file. Undefined if there are none. */
export function decryptedMaskerOf(file: readonly KubeObject[]): CopyMasker | undefined {
  const sensitive = sensitiveOf(file);
  return sensitive.length > 0 ? copyMaskerOf([{ objects: file, sensitive }], "") : undefined;
}

export function maskedError(error: unknown, masker?: (text: string) => string): unknown {
  if (!masker || !(error instanceof KeelsonError)) return error;
  return new KeelsonError(error.code, masker(error.message));
}

/** `templates` are those of both sides: the live objects may have come from a Secret too. */
export function maskedPlan(
  plan: Plan,
  templates: readonly (ManifestTemplate | undefined)[],
  decrypted: CopyMasker | undefined,
): Plan {
  const isSecret = templates.some((it) => it && sourceOf(it.source).object?.kind === "Secret");
  const masker = isSecret ? maskAllValues : decrypted;
  return masker ? { ...plan, entries: plan.entries.map((it) => maskedEntry(it, masker)) } : plan;
}

/** Whatever their kinds, the objects of a Secret show only their names and the names of fields. */
function maskAllValues<T>(value: T, other?: unknown, side?: Side): T {
  // A field's name quotes the keys of list items.
  if (typeof value === "string") return maskQuoted(value) as T;
  return mapLeaves(value, (leaf, path) => {
    if (identity.includes(path.join("."))) return leaf;
    const counterpart = fieldAt(other, ...path);
    return counterpart === undefined || counterpart === leaf ? mask : `${mask} (${side})`;
  });
}
