import type { ManagedFieldsEntry } from "kubernetes-types/meta/v1.js";
import { kindIn } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Desired } from "../input/desired.js";
import { isBookkeeping } from "./additions.js";
import {
  fieldSetOf,
  leafPathsOf,
  locate,
  nestedIn,
  startsWith,
  subsetAt,
  type FieldKeys,
} from "./field-sets.js";
import { isByHand } from "./manager-names.js";
import { appliedBy, entriesOf } from "./managers.js";
import { disownKeys, takeOwnership } from "./transfers.js";
import { undeclaredIn } from "./undeclared.js";

const hasRevisions = kindIn("Deployment.apps", "StatefulSet.apps", "DaemonSet.apps");

/** Of kubectl's commands that update a workload, only `rollout undo` has no manager of its own. */
function isUndo({ manager = "", operation, subresource }: ManagedFieldsEntry): boolean {
  // It is recorded under the program's file name, which may bear a version or an extension.
  return (
    /^(kubectl([._-]v?\d.*)?|oc)(\.exe)?$/.test(manager) && operation === "Update" && !subresource
  );
}

/**
 * `kubectl rollout undo` brings back what had left the input, and becomes its owner. This makes it
 * ours again, so that the apply removes it. What outlived an apply of this very input waits for the
 * next change, since removing it replaces the Pods.
 */
export function fromUndo(
  live: KubeObject,
  desired: Pick<Desired, "object" | "ignore">,
  us: string,
  { wasApplied, appliedFields }: { wasApplied: boolean; appliedFields: string | undefined },
): KubeObject {
  const [undo, ours] = [entriesOf(live).find(isUndo), appliedBy(live, us)];
  if (!hasRevisions(live) || !undo || !ours) return live;
  if (wasApplied && (undo.time ?? "") < (ours.time ?? "")) return live;

  const theirs = fieldSetOf(undo);
  // Without a record of its fields, an earlier release may have passed over this undo with no write.
  const undeclared = undeclaredIn(theirs, desired.object);
  const changedDeclared = leafPathsOf(theirs).some(
    (leaf) => !undeclared.some((it) => startsWith(leaf, it)),
  );
  if (wasApplied && !appliedFields && !changedDeclared) return live;

  const isIgnored = (keys: FieldKeys): boolean => {
    const path = locate(live, keys) ?? [];
    return desired.ignore.some((it) => startsWith(path, it) || startsWith(it, path));
  };
  // The undo may have changed only a field of an item that someone else put in the list.
  const isOthers = (keys: FieldKeys): boolean =>
    (keys.at(-1)?.startsWith("k:") && !subsetAt(theirs, [...keys, "."])) ||
    entriesOf(live).some((it) => it !== ours && !isByHand(it) && subsetAt(fieldSetOf(it), keys));

  return undeclared
    .filter((keys) => isRestored(live, keys) && (!isBookkeeping(keys) || isDirective(keys)))
    .filter((keys) => !isIgnored(keys) && !isOthers(keys))
    .reduce((rest, keys) => {
      const claimed = takeOwnership(rest, us, [], [nestedIn(keys, subsetAt(theirs, keys) ?? {})]);
      return disownKeys(claimed, keys, entriesOf(claimed).filter(isUndo));
    }, live);
}

/** An undo restores the Pod template, and a Deployment's annotations from its ReplicaSet. */
function isRestored({ kind }: KubeObject, keys: FieldKeys): boolean {
  return (
    startsWith(keys, ["f:spec", "f:template"]) ||
    (kind === "Deployment" && startsWith(keys, ["f:metadata", "f:annotations"]))
  );
}

/** A hold is not among these: one that a person set may have come back with the undo. */
function isDirective(keys: FieldKeys): boolean {
  return /^f:keelson\.dev\/(prune|wait|ignore|recreate)$/.test(keys.at(-1) ?? "");
}
