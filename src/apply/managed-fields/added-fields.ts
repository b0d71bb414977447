// Lists the fields that managers other than controllers added to an object, which an apply leaves
// in place. Only `managedFields` is read, so this costs no request and reveals no value.
import type { AddedField } from "../../objects/change-set.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { isByController, isByHand } from "./classify-managers.js";
import { managedFieldsOf, type DesiredFields } from "./field-owners.js";
import {
  describeLeaf,
  fieldSetOf,
  isLeaf,
  locate,
  startsWith,
  stringDataAsData,
  subsetAt,
  undeclaredIn,
  type FieldKeys,
  type FieldSet,
} from "./field-sets.js";

const bookkeepingKeys =
  /^f:((kubectl\.kubernetes\.io\/(restartedAt|last-applied-configuration))|deployment\.kubernetes\.io\/.*|deprecated\.daemonset\.template\.generation|kubernetes\.io\/(change-cause|metadata\.name)|meta\.helm\.sh\/.*|keelson\.dev\/.*)$/;

/** Whether Kubernetes, kubectl, Helm or Keelson sets this label or annotation for its own use. */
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

export function addedFieldsOf(live: KubeObject, desired: DesiredFields, us: string): AddedField[] {
  const others = managedFieldsOf(live).filter(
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
    const owned = stringDataAsData(fieldSetOf(entry), live);
    const fields = undeclaredIn(owned, desired.object);
    const created = isCreator(manager, fields);
    return fields
      .filter(
        (keys) => !isBookkeeping(keys) && !isDefault(keys, owned, created) && !isIgnored(keys),
      )
      .filter((keys) => isByHand(entry) || !isControllersMetadata(keys))
      .map((keys) => ({ field: describeLeaf(keys), manager, time }));
  });
}

/** The manager that creates a list item or a map also owns the defaults within it. */
function isDefault(keys: FieldKeys, owned: FieldSet, createdObject: boolean): boolean {
  const [parent, key = ""] = [keys.slice(0, -1), keys.at(-1)];
  const isMapKey = /^f:(labels|annotations|data|binaryData)$/.test(parent.at(-1) ?? "");
  if (isMapKey || !defaulted.has(key)) return false;
  // These two default to empty maps, so any content was set on purpose.
  if (key === "f:resources" || key === "f:securityContext")
    return isLeaf(subsetAt(owned, keys) ?? {});
  return createdObject || subsetAt(owned, [...parent, "."]) !== undefined;
}

/** An object's creator owns its defaults, and nobody sets this many of them on purpose. */
function isCreator(manager: string, fields: readonly FieldKeys[]): boolean {
  const defaults = fields.filter((keys) => defaulted.has(keys.at(-1) ?? ""));
  return /^kubectl-(create|run|expose|autoscale)$/.test(manager) || defaults.length > 5;
}

function isControllersMetadata([top, key = ""]: FieldKeys): boolean {
  return top === "f:metadata" && ["f:finalizers", "f:ownerReferences"].includes(key);
}
