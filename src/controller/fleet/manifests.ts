// Builds the Manifest that a Fleet creates for each cluster, and reads that Manifest's health.
import { hash } from "node:crypto";
import { conditionOf, trueCondition } from "../../health/conditions.js";
import { digestOfJson } from "../../objects/digest.js";
import { fleetLabel, revisionLabel } from "../../objects/kinds.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { mergeValues } from "../../sources/helm/values.js";
import type { Manifest, ManifestSpec } from "../manifest/manifest-schema.js";
import { isObserved, isRetryPending } from "../status/status.js";
import type { Fleet } from "./fleet-schema.js";
import { referenceTo } from "./ownership.js";
import type { ClusterProgress } from "./rollout-decision.js";
import { matches, selects, type ClusterInputs, type SelectedCluster } from "./selection.js";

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
 * The Fleet's settings against deletion, and the template's `suspend`. They reach every Manifest at
 * once, whatever its revision, since the garbage collector and people delete Manifests without
 * asking the Fleet. A Manifest that a person suspended is left so, unless the template's ends.
 */
export function safeguardsOf({ spec: { departure, template }, status }: Fleet): DeletionPolicy {
  const { suspend } = template;
  return {
    ...((departure === "Orphan" || template.deletion === "Orphan") && { deletion: "Orphan" }),
    ...(!template.deleteData && { deleteData: false }),
    ...((suspend || status?.rollout?.suspendedManifests) && { suspend }),
  };
}

type Release = Pick<Fleet["spec"], "template" | "overrides">;

export function overridesFor(
  { overrides = [] }: Pick<Release, "overrides">,
  { labels }: ClusterInputs,
): NonNullable<Release["overrides"]> {
  return overrides.filter(({ clusters }) => matches(clusters, labels));
}

/** The template, then each override that selects the cluster, then the cluster's own variables. */
export function specFor(fleet: Fleet, release: Release, cluster: SelectedCluster): ManifestSpec {
  const overrides = overridesFor(release, cluster);
  const layers = [release.template, ...overrides];
  const variables = Object.fromEntries(
    [...layers, cluster].flatMap((it) => Object.entries(it.variables ?? {})),
  );
  return {
    ...release.template,
    ...(Object.keys(variables).length > 0 && { variables }),
    ...(overrides.some((it) => it.values) && {
      values: mergeValues(...layers.map((it) => it.values ?? {})),
    }),
    ...(overrides.some((it) => it.patches?.length) && {
      patches: layers.flatMap((it) => it.patches ?? []),
    }),
    suspend: fleet.spec.template.suspend,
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
  if (ready?.reason === "Unreachable")
    return isRetryPending(manifest) ? "progressing" : "unreachable";
  // A host that is down says nothing of the revision.
  if (metadata.deletionTimestamp || ready?.reason === "SourceUnavailable") return "progressing";
  if (ready?.status === "True" || hasDrifted(manifest)) return "ready";
  return status?.state === "Error" && !isRetryPending(manifest) ? "failed" : "progressing";
}

/** Whether a Manifest that has not failed will get no further until a person acts. */
export function isHeld(manifest: Manifest): boolean {
  if (!isObserved(manifest)) return false;
  const isStalled = trueCondition(manifest, "Stalled") !== undefined;
  const hasFailed =
    manifest.status?.state === "Error" && reasonOf(manifest) !== "SourceUnavailable";
  return !hasFailed && (isStalled || reasonOf(manifest) === "Suspended");
}

export function hasDrifted(manifest: Manifest): boolean {
  return reasonOf(manifest) === "Drifted";
}

export function reasonOf(manifest: Manifest): string | undefined {
  return conditionOf(manifest, "Ready")?.reason;
}
