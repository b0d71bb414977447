// Names the version of its source that a Manifest or a Fleet has taken, so that a client can tell
// whether their status is about the present one.
import { hash } from "node:crypto";
import { fieldAt } from "../objects/field-path.js";
import { stringifyJson } from "../objects/json.js";
import type { ObjectHead } from "../objects/kube-object.js";

/** The name of the immutable copy that a Fleet rolls out as its revision `id`. */
export function copyNameOf(fleet: ObjectHead, id: string | undefined): string {
  return `${fleet.metadata.name}.source-${id}`;
}

/**
 * A Manifest's `status.observedSource`. It hashes only the spec and the resourceVersion of the
 * ConfigMap or Secret, so it confirms no guess at what a Secret holds.
 */
export function observedSourceOf(spec: unknown, object: ObjectHead | undefined): string {
  const fields = ["source", "variables", "resource"].map((key) => fieldAt(spec, key) ?? null);
  const version = object?.metadata.resourceVersion ?? null;
  return hash("sha256", stringifyJson([fields, version])).slice(0, 16);
}
