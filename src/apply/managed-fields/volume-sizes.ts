// Finds the fields that hold the size of a volume, which can grow but never shrink.
import { fieldAt, withField, type FieldPath } from "../../objects/field-path.js";
import { isPersistentVolume, isPvc } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { exceeds } from "../../objects/quantity.js";
import { claimPrefixesOf } from "../delete/references.js";

export const requestPath: FieldPath = ["spec", "resources", "requests", "storage"];
export const claimTemplatesPath: FieldPath = ["spec", "volumeClaimTemplates"];

export interface VolumeSize {
  path: FieldPath;
  wanted: string;
  actual: string;
  /** For a StatefulSet's template, the name of its claims up to the ordinal. */
  prefix?: string;
}

export function sizesOf(desired: KubeObject, live: KubeObject): VolumeSize[] {
  const at = (path: FieldPath, prefix?: string): VolumeSize[] => {
    const [wanted, actual] = [desired, live].map((it) => fieldAt<string>(it, ...path));
    return wanted && actual ? [{ path, wanted, actual, prefix }] : [];
  };
  if (isPvc(live)) return at(requestPath);
  if (isPersistentVolume(live)) return at(["spec", "capacity", "storage"]);
  const prefixes = claimPrefixesOf(desired);
  return claimPrefixesOf(live).flatMap((prefix, index) =>
    prefix === prefixes[index]
      ? at([...claimTemplatesPath, `${index}`, ...requestPath], prefix)
      : [],
  );
}

export function grows({ wanted, actual }: VolumeSize): boolean {
  return exceeds(wanted, actual);
}

export function shrinks({ wanted, actual }: VolumeSize): boolean {
  return exceeds(actual, wanted);
}

export function withSizes(
  object: KubeObject,
  sizes: readonly VolumeSize[],
  which: "wanted" | "actual",
): KubeObject {
  return sizes.reduce((rest, size) => withField(rest, size.path, size[which]), object);
}
