// Takes ownership of outdated fields that the API server derived from other fields. Such a field is
// unowned and outlives its source; once an apply removes it, the server derives it again.
import { fieldAt, type FieldPath } from "../../objects/field-path.js";
import { groupKindOf } from "../../objects/identity.js";
import { isClusterRole, isPod, kindIn } from "../../objects/kinds.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { otherOwnersOf, owns } from "./field-owners.js";
import { fieldKeysOf, fieldSetAt } from "./field-sets.js";
import { disown, takeOwnership } from "./transfer-ownership.js";

const aggregator = "clusterrole-aggregation-controller";

/** Each returns the derived fields that `desired` makes outdated. */
const rules = [rollingUpdate, serviceAccountAlias, policyTypes, aggregatedRules];

export function takeDerivedFields(live: KubeObject, desired: KubeObject, us: string): KubeObject {
  const outdated = rules
    .flatMap((rule) => rule(live, desired, us))
    .filter((path) => fieldAt(live, ...path) && !fieldAt(desired, ...path));
  const sets = outdated.map((path) => fieldSetAt(path, fieldAt(live, ...path)));
  const owned = takeOwnership(live, us, [], sets);
  return disown(owned, outdated.map(fieldKeysOf), ({ manager }) => manager === aggregator);
}

/** The default `rollingUpdate` is invalid beside another type of strategy. */
function rollingUpdate(live: KubeObject, desired: KubeObject): FieldPath[] {
  if (!["Deployment", "StatefulSet"].includes(live.kind)) return [];
  return Object.entries({ strategy: "Recreate", updateStrategy: "OnDelete" })
    .filter(([field, type]) => fieldAt(desired, "spec", field, "type") === type)
    .map(([field]) => ["spec", field, "rollingUpdate"]);
}

const inTemplate = ["spec", "template", "spec"];
const podSpecPaths: Record<string, FieldPath> = {
  Pod: ["spec"],
  PodTemplate: ["template", "spec"],
  ReplicationController: inTemplate,
  "Deployment.apps": inTemplate,
  "StatefulSet.apps": inTemplate,
  "DaemonSet.apps": inTemplate,
  "ReplicaSet.apps": inTemplate,
  "Job.batch": inTemplate,
  "CronJob.batch": ["spec", "jobTemplate", ...inTemplate],
};
const accountFields = ["serviceAccountName", "serviceAccount"];

/** The server copies `serviceAccountName` to the deprecated `serviceAccount`, and back again. */
function serviceAccountAlias(live: KubeObject, desired: KubeObject, us: string): FieldPath[] {
  const podSpec = podSpecPaths[groupKindOf(live)];
  if (!podSpec) return [];
  const paths = accountFields.map((name) => [...podSpec, name]);
  const accountOf = (object: KubeObject): unknown =>
    paths.map((path) => fieldAt(object, ...path)).find(Boolean) ?? (isPod(live) && "default");
  const spec = fieldAt<Fields>(desired, ...podSpec) ?? {};
  const isDeclared = accountFields.some((name) => spec[name] !== undefined);
  const wasDeclared = paths.some((path) => owns(live, us, path));
  return (isDeclared || wasDeclared) && accountOf(live) !== accountOf(desired) ? paths : [];
}

const isNetworkPolicy = kindIn("NetworkPolicy.networking.k8s.io");

/** A leftover `Egress` type denies all egress; a missing one disables new egress rules. */
function policyTypes(live: KubeObject, desired: KubeObject, us: string): FieldPath[] {
  if (!isNetworkPolicy(live)) return [];
  const egress = ["spec", "egress"];
  const types = ["spec", "policyTypes"];
  const [had, has] = [live, desired].map((it) => !!fieldAt(it, ...egress, "0"));
  const changes = has ? !had : had && owns(live, us, egress);
  return changes && otherOwnersOf(live, types, us).length === 0 ? [types] : [];
}

/** Aggregated rules would stay in a ClusterRole after its `aggregationRule` is removed. */
function aggregatedRules(live: KubeObject, desired: KubeObject, us: string): FieldPath[] {
  const stops =
    isClusterRole(live) && !desired.aggregationRule && owns(live, us, ["aggregationRule"]);
  return stops ? [["rules"]] : [];
}
