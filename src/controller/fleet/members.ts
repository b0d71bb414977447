import { createHash } from "node:crypto";
import { conditionOf } from "../../health/conditions.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import type { Manifest, ManifestSpec, ManifestTemplate } from "../manifest/manifest-schema.js";
import { digestOfJson } from "../reconciler/digest.js";
import { fleetKind, type Fleet } from "./fleet-schema.js";
import type { Standing } from "./rollout-decision.js";
import { selects, type SelectedCluster } from "./selection.js";

export const fleetLabel = "keelson.dev/fleet";
const revisionLabel = "keelson.dev/revision";
const selectorLabel = "keelson.dev/selector";
const longestPlainName = 200;

/** A Fleet's name has no dot, and a shortened name is longer than any plain one: none collide. */
export function manifestNameOf(fleet: string, cluster: string): string {
  const name = `${fleet}.${cluster}`;
  if (name.length <= longestPlainName) return name;
  const digest = createHash("sha256").update(name).digest("hex");
  return name.slice(0, longestPlainName) + digest.slice(0, 20);
}

/** The metadata of something that a Fleet creates for a revision. */
export function ownedMetadata(
  { metadata }: Fleet,
  name: string,
  revision: string,
): ObjectHead["metadata"] {
  return {
    name,
    namespace: metadata.namespace,
    labels: { [fleetLabel]: metadata.name, [revisionLabel]: revision },
    ownerReferences: [
      { ...fleetKind, name: metadata.name, uid: metadata.uid ?? "", controller: true },
    ],
  };
}

/** The Fleet that controls an object. A label proves nothing, since anyone may copy it. */
export function fleetOf({ metadata }: ObjectHead): { name: string; uid: string } | undefined {
  return metadata.ownerReferences?.find(
    ({ apiVersion, kind, controller }) =>
      controller && kind === fleetKind.kind && apiVersion.startsWith("keelson.dev/"),
  );
}

/** Groups what a Fleet controls. An owner reference counts only within the owner's namespace. */
export function familyOf({ metadata }: ObjectHead, uid = metadata.uid): string {
  return `${metadata.namespace}/${uid}`;
}

export function belongsTo(fleet: Fleet, object: ObjectHead): boolean {
  return fleetOf(object)?.uid === fleet.metadata.uid;
}

/** Whether the Fleet keeps this very Manifest for the cluster of a Secret. */
export function isWanted(
  { metadata, spec }: Fleet,
  manifest: Manifest,
  secret: ObjectHead,
): boolean {
  return (
    !metadata.deletionTimestamp &&
    selects(spec.clusters, secret) &&
    manifest.metadata.name === manifestNameOf(metadata.name, secret.metadata.name)
  );
}

export function revisionOf({ metadata }: ObjectHead): string | undefined {
  return metadata.labels?.[revisionLabel];
}

/** The label that says that the Fleet's selector, as it is now, has matched a Manifest's cluster. */
export function selectorMarkOf({ spec }: Fleet): Record<string, string> {
  return { [selectorLabel]: digestOfJson(spec.clusters).slice(-12) };
}

/** The fields of a Manifest that say what goes with it. */
export type DeletionPolicy = Partial<Pick<ManifestSpec, "deletion" | "deleteData">>;

/**
 * What the Fleet forbids now. Its Manifests carry that at once, whatever their revision, since the
 * garbage collector and the namespace controller delete them without asking the Fleet.
 */
export function restraintsOf({ spec: { departure, template } }: Fleet): DeletionPolicy {
  return {
    ...((departure === "Orphan" || template.deletion === "Orphan") && { deletion: "Orphan" }),
    ...(!template.deleteData && { deleteData: false }),
  };
}

/** The spec of a cluster's Manifest. */
export function specFor(
  fleet: Fleet,
  template: ManifestTemplate,
  cluster: SelectedCluster,
): ManifestSpec {
  const variables = { ...template.variables, ...cluster.variables };
  return {
    ...template,
    ...(Object.keys(variables).length > 0 && { variables }),
    ...restraintsOf(fleet),
    cluster: { secret: cluster.name },
    setName: fleet.metadata.name,
  };
}

export function healthOfManifest(manifest: Manifest): Standing["health"] {
  const { metadata, status } = manifest;
  const ready = conditionOf(manifest, "Ready");
  const observed = [status?.observedGeneration, ready?.observedGeneration ?? metadata.generation];
  if (observed.some((generation) => generation !== metadata.generation)) return "progressing";
  // A credential that has expired says as little of the revision as a cluster that is down.
  if (ready?.reason === "Unreachable" || ready?.reason === "Unauthorized") return "unreachable";
  if (metadata.deletionTimestamp) return "progressing";
  if (ready?.status === "True" || ready?.reason === "Drifted") return "ready";
  return status?.state === "Error" ? "failed" : "progressing";
}
