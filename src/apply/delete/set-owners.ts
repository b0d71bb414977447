// Recognises a Manifest, a Fleet or another Reconciler's resource, whose deletion deletes sets.
import { fieldAt } from "../../objects/field-path.js";
import { isCustom, isFleet } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";

export function mayOwnSets(live: KubeObject): boolean {
  return isCustom(live) && !!live.metadata.finalizers?.some((it) => it.endsWith("/finalizer"));
}

export function deletesItsSets(live: KubeObject): boolean {
  const spec = (...path: string[]): unknown => fieldAt(live, "spec", ...path);
  if (!mayOwnSets(live) || spec("suspend") === true) return false;
  if (!isFleet(live)) return spec("deletion") !== "Orphan";
  return spec("departure") === "Delete" && spec("template", "deletion") !== "Orphan";
}
