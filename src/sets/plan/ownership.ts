import type { Desired } from "../../apply/input/desired.js";
import { lastAppliedAnnotation } from "../../apply/input/normalize.js";
import { startsWith } from "../../apply/managed-fields/field-sets.js";
import { entriesOf } from "../../apply/managed-fields/managers.js";
import { trackingOf } from "../../apply/managed-fields/tracking.js";
import { hasLabels, ownerNameOf, partOfLabel, type Owner } from "../../apply/owner.js";
import type { Ownership } from "../../apply/plan/dry-run.js";
import { isNamespace } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Member } from "../inventory/inventory.js";
import type { SetIdentity } from "../set-identity.js";

interface OwnershipCheck {
  set: SetIdentity;
  owner: Owner;
  adopt: boolean | undefined;
  /** Whether `adopt` also takes Flux's or Argo CD's tracking off what is a member already. */
  mayRetake: boolean;
}

/** Whether the set may write to an object of its input that exists already. */
export function ownershipOf(
  desired: Desired,
  live: KubeObject,
  member: Member | undefined,
  { set, owner, adopt, mayRetake }: OwnershipCheck,
): Ownership {
  const isTracked = mayRetake && trackingOf(live).length > 0;
  const isLabelled = hasLabels(live, set.labels);
  const other = isLabelled ? undefined : otherSetOf(live, set, owner);
  // A member whose labels were taken off is still ours. Its namesake with another UID is not.
  const ours =
    live.metadata.labels?.[partOfLabel] === set.applySetId || member?.uid === live.metadata.uid;
  if (ours && !other) {
    if (adopt) return isTracked ? "adopted" : "ours";
    return isNamespace(live) && !member?.created && !member?.adopted ? "shared" : "ours";
  }

  if (isNamespace(live)) {
    if (other) return ownershipInOtherSet(desired, live, set, other);
    return adopt ? "adopted" : "shared";
  }
  if (adopt) return "adopted";
  const message = `it exists and belongs to ${other ?? installerOf(live)}; --adopt takes it over`;
  return { action: "failed", reason: "NotOwned", message };
}

/** Another set's Namespace is never written, so it must be as declared already. */
function ownershipInOtherSet(
  { object, ignore }: Desired,
  live: KubeObject,
  set: SetIdentity,
  other: string,
): Ownership {
  // These speak to this set's own runs, and not to the cluster.
  const isDirective = (key: string): boolean =>
    key.startsWith("keelson.dev/") || key === "config.kubernetes.io/depends-on";
  const lacking = (["labels", "annotations"] as const).flatMap((place) =>
    Object.entries(object.metadata[place] ?? {})
      .filter(([key]) => !(key in set.labels) && !isDirective(key))
      .filter(([key]) => !ignore.some((it) => startsWith(["metadata", place, key], it)))
      .filter(([key, value]) => live.metadata[place]?.[key] !== value)
      .map(([key, value]) =>
        place === "labels" ? `the label ${key}=${value}` : `the declared annotation ${key}`,
      ),
  );
  if (lacking.length === 0)
    return { action: "skipped", reason: "OtherSet", message: `it belongs to ${other}` };
  const message = `it belongs to ${other}, and lacks ${lacking.join(", ")}; declare that there, or take it out of this input`;
  return { action: "failed", reason: "NotOwned", message };
}

/** The other set that the object's labels put it in. */
export function otherSetOf(live: KubeObject, set: SetIdentity, owner: Owner): string | undefined {
  const partOf = live.metadata.labels?.[partOfLabel];
  if (partOf === set.applySetId) return undefined;
  const named = ownerNameOf(owner, live);
  if (named && (named.name !== set.name || named.namespace !== set.namespace)) {
    return `the set ${named.namespace}/${named.name}`;
  }
  return partOf && `the ApplySet ${partOf}`;
}

export function helmReleaseOf({ metadata: { annotations = {} } }: KubeObject): string | undefined {
  const name = annotations["meta.helm.sh/release-name"];
  return name && `${annotations["meta.helm.sh/release-namespace"]}/${name}`;
}

function installerOf(live: KubeObject): string {
  const [tracking] = trackingOf(live);
  if (tracking) return tracking.tool;
  const release = helmReleaseOf(live);
  if (release) return `the Helm release ${release}`;
  const controller = live.metadata.ownerReferences?.find((reference) => reference.controller);
  if (controller) return `${controller.kind} ${controller.name}`;
  if (live.metadata.annotations?.[lastAppliedAnnotation]) return "kubectl (client-side apply)";
  const managers = new Set(
    entriesOf(live).flatMap((it) => (it.subresource ? [] : `"${it.manager}"`)),
  );
  return managers.size > 0 ? `no set (its managers: ${[...managers].join(", ")})` : "no set";
}
