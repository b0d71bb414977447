// Makes a Manifest small enough to cache by the thousand.
import { digestOfJson } from "../../objects/digest.js";
import { SharedCopies } from "../../sources/shared-copies.js";
import type { Manifest, ManifestTemplate } from "./manifest-schema.js";

/** The fields of a spec that may be large, and that a Fleet gives to each of its clusters. */
const sharedFields = ["source", "values", "patches"] as const;
const copies = new SharedCopies<object>();

/** Equal fields in a namespace become one frozen object, which takes memory once and compares at once. */
export function withSharedFields<T extends ManifestTemplate>(spec: T, namespace = ""): T {
  const copyOf = (value: object): object => {
    const key = `${namespace} ${digestOfJson(value)}`;
    return copies.get(key) ?? copies.keep(key, value);
  };
  try {
    const shared = sharedFields.flatMap((key) => (spec[key] ? [[key, copyOf(spec[key])]] : []));
    return { ...spec, ...(Object.fromEntries(shared) as Partial<T>) };
  } catch {
    // It is nested too deep, which its reconcile reports. The cache must go on for the others.
    return spec;
  }
}

/** What a Fleet reads of the status of a Manifest that another shard reconciles. */
export function statusForFleet({ status = {} }: Manifest): Manifest["status"] {
  const { state, observedGeneration, revision, lastHandledReconcileAt, conditions } = status;
  return { state, observedGeneration, revision, lastHandledReconcileAt, conditions };
}
