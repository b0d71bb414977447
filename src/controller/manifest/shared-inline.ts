// Lets the cached Manifests of one namespace share one copy of an equal inline source.
import { digestOfJson } from "../../objects/digest.js";
import { fieldAt, withField } from "../../objects/field-path.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { SharedCopies } from "../../sources/shared-copies.js";

const path = ["spec", "source", "inline"];
const sources = new SharedCopies<object>();

/** A Fleet writes its inline source into the Manifest of each of its clusters. */
export function withSharedInline<T extends ObjectHead>(manifest: T): T {
  const inline = fieldAt<object>(manifest, ...path);
  if (!inline) return manifest;
  try {
    const key = `${manifest.metadata.namespace} ${digestOfJson(inline)}`;
    return withField(manifest, path, sources.get(key) ?? sources.keep(key, inline));
  } catch {
    // It is nested too deep, which its reconcile reports. The cache must go on for the others.
    return manifest;
  }
}
