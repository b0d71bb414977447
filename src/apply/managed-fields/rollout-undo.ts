// Takes ownership of the fields that `kubectl rollout undo` brought back after they left the input,
// so that the next apply removes them.
import type { ManagedFieldsEntry } from "../../kubernetes/index.js";
import { hasRevisions } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { isBookkeeping } from "./added-fields.js";
import { isByHand } from "./classify-managers.js";
import { applyEntryOf, managedFieldsOf, type DesiredFields } from "./field-owners.js";
import {
  fieldSetOf,
  leafPathsOf,
  nestedIn,
  overlaps,
  startsWith,
  subsetAt,
  undeclaredIn,
  type FieldKeys,
} from "./field-sets.js";
import { disown, takeOwnership } from "./transfer-ownership.js";

/** Of kubectl's commands that update a workload, only `rollout undo` sets no field manager. */
function isUndo({ manager = "", operation, subresource }: ManagedFieldsEntry): boolean {
  // The manager is then the program's file name, which may have a version or an extension.
  return (
    /^(kubectl([._-]v?\d.*)?|oc)(\.exe)?$/.test(manager) && operation === "Update" && !subresource
  );
}

/** Removing a field replaces the Pods, so one that survived an apply waits for new input. */
export function takeFromUndo(
  live: KubeObject,
  desired: DesiredFields,
  us: string,
  { wasApplied, appliedFields }: { wasApplied: boolean; appliedFields: string | undefined },
): KubeObject {
  const [undo, ours] = [managedFieldsOf(live).find(isUndo), applyEntryOf(live, us)];
  if (!hasRevisions(live) || !undo || !ours) return live;
  if (wasApplied && (undo.time ?? "") < (ours.time ?? "")) return live;

  const restored = fieldSetOf(undo);
  const undeclared = undeclaredIn(restored, desired.object);
  const changedDeclared = leafPathsOf(restored).some(
    (leaf) => !undeclared.some((it) => startsWith(leaf, it)),
  );
  // An earlier Keelson, which stored no `appliedFields`, may have seen this undo and not written.
  if (wasApplied && !appliedFields && !changedDeclared) return live;

  // The undo may have changed only a field of an item that someone else put in the list.
  const hasOtherOwner = (keys: FieldKeys): boolean =>
    (keys.at(-1)?.startsWith("k:") && !subsetAt(restored, [...keys, "."])) ||
    managedFieldsOf(live).some(
      (it) => it !== ours && !isByHand(it) && subsetAt(fieldSetOf(it), keys),
    );

  return undeclared
    .filter((keys) => isRestored(live, keys) && (!isBookkeeping(keys) || isDirective(keys)))
    .filter((keys) => !overlaps(live, keys, desired.ignore) && !hasOtherOwner(keys))
    .reduce((rest, keys) => {
      const field = nestedIn(keys, subsetAt(restored, keys) ?? {});
      return disown(takeOwnership(rest, us, [], [field]), [keys], isUndo);
    }, live);
}

/** An undo restores the Pod template, and a Deployment's annotations from its ReplicaSet. */
function isRestored({ kind }: KubeObject, keys: FieldKeys): boolean {
  return (
    startsWith(keys, ["f:spec", "f:template"]) ||
    (kind === "Deployment" && startsWith(keys, ["f:metadata", "f:annotations"]))
  );
}

/** Excludes `keelson.dev/apply`: the undo may have restored a hold that a person set. */
function isDirective(keys: FieldKeys): boolean {
  return /^f:keelson\.dev\/(prune|wait|ignore|recreate)$/.test(keys.at(-1) ?? "");
}
