// Builds the Manifest that a Fleet creates for each cluster, and reads that Manifest's health.
import { hash } from "node:crypto";
import { conditionOf, trueCondition } from "../../health/conditions.js";
import { digestOfJson } from "../../objects/digest.js";
import { fleetLabel, revisionLabel } from "../../objects/kinds.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import type { Manifest, ManifestSpec, ManifestTemplate } from "../manifest/manifest-schema.js";
import { reconcileAtAnnotation } from "../status/status.js";
import type { Fleet } from "./fleet-schema.js";
import { referenceTo } from "./ownership.js";
import type { ClusterProgress } from "./rollout-decision.js";
import { selects, type SelectedCluster } from "./selection.js";

/** Prefixes the `keelson.dev/reconcile-at` value that retries a failure seen during a restore. */
export const afterRestore = "restored-";
const selectorLabel = "keelson.dev/selector";
const longestPlainName = 200;

/** A Fleet's name has no dot, and a shortened name is longer than any plain one: none collide. */
export function manifestNameOf(fleet: string, cluster: string): string {
  const name = `${fleet}.${cluster}`;
  if (name.length <= longestPlainName) return name;
  return name.slice(0, longestPlainName) + hash("sha256", name).slice(0, 20);
}

export function manifestMetadata(
  fleet: Fleet,
  name: string,
  revision: string,
): ObjectHead["metadata"] {
  const labels = { [fleetLabel]: fleet.metadata.name, [revisionLabel]: revision };
  return {
    name,
    namespace: fleet.metadata.namespace,
    labels: { ...labels, ...selectorLabelOf(fleet) },
    ownerReferences: [referenceTo(fleet)],
  };
}

/** The name of a Manifest's kubeconfig Secret. */
export function clusterOf({ spec }: Manifest): string {
  return spec.cluster?.secret ?? "";
}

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

/** The label that records which selector last matched a Manifest's cluster. */
export function selectorLabelOf({ spec }: Fleet): Record<string, string> {
  return { [selectorLabel]: digestOfJson(spec.clusters).slice(-12) };
}

export type DeletionPolicy = Partial<Pick<ManifestSpec, "deletion" | "deleteData" | "suspend">>;

/**
 * The Fleet's settings against deletion. They reach every Manifest at once, whatever its revision,
 * since the garbage collector and people delete Manifests without asking the Fleet.
 */
export function safeguardsOf({ spec: { departure, template } }: Fleet): DeletionPolicy {
  return {
    ...((departure === "Orphan" || template.deletion === "Orphan") && { deletion: "Orphan" }),
    ...(!template.deleteData && { deleteData: false }),
  };
}

export function specFor(
  fleet: Fleet,
  template: ManifestTemplate,
  cluster: SelectedCluster,
): ManifestSpec {
  const variables = { ...template.variables, ...cluster.variables };
  return {
    ...template,
    ...(Object.keys(variables).length > 0 && { variables }),
    ...safeguardsOf(fleet),
    cluster: { secret: cluster.name },
    setName: fleet.metadata.name,
  };
}

export function healthOfManifest(manifest: Manifest): ClusterProgress["health"] {
  const { metadata, status } = manifest;
  const ready = conditionOf(manifest, "Ready");
  const observed = [status?.observedGeneration, ready?.observedGeneration ?? metadata.generation];
  if (observed.some((generation) => generation !== metadata.generation)) return "progressing";
  // A rejected credential is a failure instead, since it stays rejected until someone acts.
  if (ready?.reason === "Unreachable") return "unreachable";
  // A host that is down says nothing of the revision.
  if (metadata.deletionTimestamp || ready?.reason === "SourceUnavailable") return "progressing";
  if (ready?.status === "True" || hasDrifted(manifest)) return "ready";
  const asked = metadata.annotations?.[reconcileAtAnnotation];
  if (asked?.startsWith(afterRestore) && asked !== status?.lastHandledReconcileAt) {
    return "progressing";
  }
  return status?.state === "Error" ? "failed" : "progressing";
}

/** Whether a Manifest that has not failed will get no further until a person acts. */
export function isHeld(manifest: Manifest): boolean {
  const { metadata, status } = manifest;
  if (status?.observedGeneration !== metadata.generation) return false;
  const isStalled = trueCondition(manifest, "Stalled") !== undefined;
  const hasFailed = status?.state === "Error" && reasonOf(manifest) !== "SourceUnavailable";
  return !hasFailed && (isStalled || reasonOf(manifest) === "Suspended");
}

export function hasDrifted(manifest: Manifest): boolean {
  return reasonOf(manifest) === "Drifted";
}

export function reasonOf(manifest: Manifest): string | undefined {
  return conditionOf(manifest, "Ready")?.reason;
}
