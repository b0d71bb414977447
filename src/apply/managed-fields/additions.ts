import type { ManagedFieldsEntry } from "kubernetes-types/meta/v1.js";
import type { AddedField } from "../../objects/change-set.js";
import { isSecret } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Desired } from "../input/desired.js";
import {
  describeLeaf,
  fieldSetOf,
  isLeaf,
  locate,
  startsWith,
  subsetAt,
  type FieldKeys,
  type FieldSet,
} from "./field-sets.js";
import { isByController, isByHand } from "./manager-names.js";
import { entriesOf } from "./managers.js";
import { undeclaredIn } from "./undeclared.js";

const bookkeepingKeys =
  /^f:((kubectl\.kubernetes\.io\/(restartedAt|last-applied-configuration))|deployment\.kubernetes\.io\/.*|deprecated\.daemonset\.template\.generation|kubernetes\.io\/(change-cause|metadata\.name)|meta\.helm\.sh\/.*|keelson\.dev\/.*)$/;

/** Whether this is a label or annotation in which Kubernetes, kubectl, Helm or Keelson keeps notes. */
export function isBookkeeping(keys: FieldKeys): boolean {
  return bookkeepingKeys.test(keys.at(-1) ?? "");
}

/** The fields of built-in kinds that the server defaults. */
const defaulted = new Set(
  [
    "replicas progressDeadlineSeconds revisionHistoryLimit strategy updateStrategy rollingUpdate",
    "podManagementPolicy persistentVolumeClaimRetentionPolicy backoffLimit completionMode",
    "completions parallelism manualSelector podReplacementPolicy suspend concurrencyPolicy",
    "failedJobsHistoryLimit successfulJobsHistoryLimit dnsPolicy enableServiceLinks restartPolicy",
    "schedulerName securityContext terminationGracePeriodSeconds serviceAccount imagePullPolicy",
    "resources terminationMessagePath terminationMessagePolicy protocol scheme defaultMode",
    "failureThreshold periodSeconds successThreshold timeoutSeconds type targetPort sessionAffinity",
    "internalTrafficPolicy externalTrafficPolicy allocateLoadBalancerNodePorts volumeMode",
    "persistentVolumeReclaimPolicy reclaimPolicy volumeBindingMode policyTypes preemptionPolicy",
    "conversion listKind singular failurePolicy matchPolicy namespaceSelector objectSelector",
    "reinvocationPolicy minReplicas",
  ].flatMap((names) => names.split(" ").map((name) => `f:${name}`)),
);

/**
 * What others than controllers have added to an object, and an apply leaves in place. It is read
 * from `managedFields` alone, so it costs no request and can show no value.
 */
export function additionsTo(
  live: KubeObject,
  desired: Pick<Desired, "object" | "ignore">,
  us: string,
): AddedField[] {
  const others = entriesOf(live).filter(
    (entry) =>
      entry.manager !== us && entry.subresource !== "status" && !isByController(entry, live),
  );
  const isIgnored = (keys: FieldKeys): boolean =>
    keys.some((_, depth) => {
      const path = locate(desired.object, keys.slice(0, depth + 1));
      return path && desired.ignore.some((it) => startsWith(path, it));
    });

  return others.flatMap((entry) => {
    const { manager = "", time } = entry;
    const theirs = fieldsOf(entry, live);
    const fields = undeclaredIn(theirs, desired.object);
    const created = isCreator(manager, fields);
    return fields
      .filter(
        (keys) => !isBookkeeping(keys) && !isDefault(keys, theirs, created) && !isIgnored(keys),
      )
      .filter((keys) => isByHand(entry) || !isControllersMetadata(keys))
      .map((keys) => ({ field: describeLeaf(keys), manager, time }));
  });
}

/** A server-side apply records a Secret's keys under `stringData`, if it sent them there. */
function fieldsOf(entry: ManagedFieldsEntry, live: KubeObject): FieldSet {
  const { "f:stringData": stringData, ...rest } = fieldSetOf(entry);
  if (!isSecret(live) || !stringData) return fieldSetOf(entry);
  return { ...rest, "f:data": { ...rest["f:data"], ...stringData } };
}

/** Whoever creates a list item or a block is recorded as having set its defaults too. */
function isDefault(keys: FieldKeys, theirs: FieldSet, createdObject: boolean): boolean {
  const [parent, key = ""] = [keys.slice(0, -1), keys.at(-1)];
  const isMapKey = /^f:(labels|annotations|data|binaryData)$/.test(parent.at(-1) ?? "");
  if (isMapKey || !defaulted.has(key)) return false;
  // The server sets these two to empty maps, so whatever is in them was put there.
  if (key === "f:resources" || key === "f:securityContext")
    return isLeaf(subsetAt(theirs, keys) ?? {});
  return createdObject || subsetAt(theirs, [...parent, "."]) !== undefined;
}

/** Whoever created the object owns its defaults, of which nobody sets this many on purpose. */
function isCreator(manager: string, fields: readonly FieldKeys[]): boolean {
  const defaults = fields.filter((keys) => defaulted.has(keys.at(-1) ?? ""));
  return /^kubectl-(create|run|expose|autoscale)$/.test(manager) || defaults.length > 5;
}

function isControllersMetadata([top, key = ""]: FieldKeys): boolean {
  return top === "f:metadata" && ["f:finalizers", "f:ownerReferences"].includes(key);
}
