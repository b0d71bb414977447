// Works out what applying a Fleet would do, with the controller's own code, and writes nothing.
import type { ClusterResult } from "../../../fleet/rollout.js";
import type { CopyMasker } from "../../../masking/copy-masking.js";
import { isDifference, type Plan } from "../../../objects/change-set.js";
import { invalidInput, KeelsonError } from "../../../objects/errors.js";
import { refOf, subjectOf } from "../../../objects/identity.js";
import type { KubeObject, ObjectHead } from "../../../objects/kube-object.js";
import { sourceOf } from "../../../sources/source-kinds.js";
import { inputObjectsOf } from "../../../sources/source-version.js";
import type { SourceTitle } from "../../../sources/source.js";
import type { Manifest, ManifestTemplate } from "../../manifest/manifest-schema.js";
import type { Hold } from "../../reconciler/options.js";
import { CheckpointStore } from "../checkpoint.js";
import { ClusterPins } from "../cluster-pins.js";
import type { Fleet } from "../fleet-schema.js";
import { snapshotFleet } from "../fleet-snapshot.js";
import { clusterOf } from "../manifests.js";
import { nextPlan } from "../next-step.js";
import { belongsTo, fleetKeyOf, referenceTo } from "../ownership.js";
import { RevisionStore, type PinnedRevision } from "../revisions.js";
import { selectClusters } from "../selection.js";
import { withNewest } from "../steering/rollout-events.js";
import { asApplied } from "./as-applied.js";
import {
  departuresOf,
  holdsOf,
  leavingIn,
  rolloutKindOf,
  stagePreviews,
  type Departure,
  type RolloutKind,
  type StagePreview,
} from "./fleet-changes.js";
import { plannedManifests } from "./planned-manifests.js";
import { previewClusters, type PreviewOptions } from "./preview-clusters.js";
import type { PreviewHub } from "./preview-hub.js";
import { maskedPlan } from "./preview-masking.js";
import { fieldsLeftIn, settingChanges, type SettingChange } from "./setting-changes.js";

export interface FleetPreview {
  action: "created" | "configured" | "unchanged";
  settings: SettingChange[];
  /** The fields of the spec that the file lacks, and that an apply would leave. */
  leftFields: string[];
  source: { before?: SourceTitle; after?: SourceTitle };
  rollout: RolloutKind;
  /** Empty unless the revision goes through waves. */
  stages: StagePreview[];
  holds: Hold[];
  joining: string[];
  leaving: Departure[];
  clusters: ClusterResult<Plan>[];
}

/** Rejects if the Fleet or its source is invalid. A cluster's failure is in the result. */
export async function previewFleet(
  given: KubeObject,
  previewHub: PreviewHub,
  options: PreviewOptions,
  decrypted: CopyMasker | undefined,
): Promise<FleetPreview> {
  const { cluster, hub, clusters: secrets, manifests } = previewHub;
  const { signal } = options;
  const { live, applied } = await asApplied(cluster.client, given, signal);
  const fleet = applied as ObjectHead as Fleet;
  if (fleet.metadata.deletionTimestamp)
    throw new KeelsonError(
      "Conflict",
      `${subjectOf(refOf(fleet))} is being deleted; wait for that`,
    );

  const named = new Map(manifests.map((it) => [it.metadata.name, adoptedBy(fleet, it)]));
  const owned = [...named.values()].filter((it) => belongsTo(fleet, it));
  const { checkpoint } = await new CheckpointStore(hub).read(fleet, signal);
  const store = new RevisionStore(hub, { cached: () => fleet, requeue: () => undefined });
  const pins = new ClusterPins(checkpoint?.pins, owned);
  const selected = selectClusters(fleet.spec.clusters, secrets);
  const fits = (revision: PinnedRevision): boolean => pins.fits(revision, selected);
  const revisions = await store.current(fleet, checkpoint, fits, signal);
  const { newest, problem } = revisions;
  if (problem ?? !newest) {
    const code = problem?.stalled ? "InvalidInput" : "Unreachable";
    throw new KeelsonError(code, `the source cannot be read: ${problem?.message}`);
  }

  const now = Date.now();
  const snapshot = snapshotFleet(fleet, secrets, owned, (name) => named.get(name), now);
  const rollout = rolloutKindOf(fleet, newest.id);
  const stored = { checkpoint, pins, revisions };
  // A new revision starts without approvals, and may inherit the rejection of the one before it.
  const started = { ...fleet, status: withNewest(fleet.status ?? {}, revisions, undefined) };
  const plan = nextPlan(started, snapshot, newest, stored, now);
  if (plan.problem) throw invalidInput(plan.problem.message);
  for (const { name, clusters } of plan.stages)
    if (clusters.length === 0)
      options.onWarning?.(
        `the stage ${name} of ${subjectOf(refOf(fleet))} would select no cluster`,
      );
  const holds = holdsOf(started, plan, rollout, now);
  const planned = plannedManifests(fleet, snapshot, newest, stored, now);

  const templates = revisions.all.map((it) => it.template);
  const results = await previewClusters(planned, previewHub, options, {
    leaving: leavingIn(snapshot),
    vacated: snapshot.departures.status?.vacated,
    maskPlan: (plan, { metadata }) =>
      maskedPlan(plan, [...templates, named.get(metadata.name)?.spec], decrypted),
    maskText: (text) => inTermsOf(fleet.spec.template, newest.template, decrypted?.(text) ?? text),
  });

  const renames = new Map(results.map(({ context, result }) => [result?.renames, context]));
  const settings = live ? settingChanges(live.spec, fleet.spec) : [];
  const { source } = fleet.spec.template;
  const { polled } = sourceOf(source);
  return {
    action: !live ? "created" : settings.length > 0 ? "configured" : "unchanged",
    settings: decrypted?.(settings) ?? settings,
    leftFields: fieldsLeftIn(fleet.spec, given.spec),
    source: {
      before: fleet.status?.source,
      after: revisions.title ?? sourceOf(polled ? newest.template.source : source).title,
    },
    rollout,
    stages: stagePreviews(fleet, plan, rollout),
    holds,
    joining: snapshot.clusters.flatMap((it) => (it.manifest ? [] : it.cluster.name)),
    leaving: departuresOf(
      fleet,
      snapshot,
      await withSecrets(leavingIn(snapshot), previewHub, signal),
      renames,
    ),
    clusters: [
      ...results.map((it) => ({ ...it, result: it.result?.plan })),
      ...snapshot.taken.map((name) => nameTaken(fleet, name)),
    ],
  };
}

export function changesAnything(preview: FleetPreview): boolean {
  const { action, rollout, joining, leaving, clusters } = preview;
  return (
    action !== "unchanged" ||
    rollout !== "none" ||
    joining.length + leaving.length > 0 ||
    clusters.some(({ result }) => result?.entries.some(isDifference))
  );
}

/** The Manifests' clusters whose Secrets exist, even if these are no longer labelled as clusters. */
async function withSecrets(
  manifests: readonly Manifest[],
  { hub }: PreviewHub,
  signal: AbortSignal,
): Promise<Set<string>> {
  const found = await Promise.all(
    manifests.map(async (it) => {
      const place = { namespace: it.metadata.namespace, name: clusterOf(it), signal };
      return hub.secrets.get(place) ?? hub.cluster.client.find("Secret", place);
    }),
  );
  return new Set(found.flatMap((it) => it?.metadata.name ?? []));
}

/** A Fleet adopts the Manifests that an earlier one of its name has left. */
function adoptedBy(fleet: Fleet, manifest: Manifest): Manifest {
  const { namespace, name } = fleet.metadata;
  const fits =
    fleetKeyOf(manifest) === `${namespace}/${name}` &&
    manifest.spec.setName === name &&
    manifest.spec.targetNamespace === fleet.spec.template.targetNamespace;
  if (!fits) return manifest;
  return { ...manifest, metadata: { ...manifest.metadata, ownerReferences: [referenceTo(fleet)] } };
}

/** A message names a revision's copy of a ConfigMap or Secret, which does not exist yet. */
function inTermsOf(given: ManifestTemplate, pinned: ManifestTemplate, text: string): string {
  const originals = inputObjectsOf(given);
  return inputObjectsOf(pinned).reduce(
    (rest, { name }, at) => rest.replaceAll(name, originals[at]?.name ?? name),
    text,
  );
}

function nameTaken({ metadata }: Fleet, name: string): ClusterResult<Plan> {
  const message = `the Manifest ${name} is not this Fleet's, so the cluster is left out; delete that Manifest`;
  const context = name.slice(metadata.name.length + 1);
  return { context, state: "failed", error: new KeelsonError("Conflict", message) };
}
