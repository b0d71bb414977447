// Plans a Manifest on its cluster as the controller would, and writes nothing.
import { entryOf } from "../../../apply/changes.js";
import { getLive } from "../../../apply/live/live-state.js";
import { forDisplay } from "../../../apply/plan/compare.js";
import type { Cluster } from "../../../cluster/cluster.js";
import { compileHealthChecks } from "../../../health/checks.js";
import { writes, type Plan, type PlanEntry } from "../../../objects/change-set.js";
import { ignoring, KeelsonError, messageOf } from "../../../objects/errors.js";
import { refOf } from "../../../objects/identity.js";
import type { ManagedBy } from "../../../sets/reconcile-hooks.js";
import type { Hub } from "../../hub.js";
import { refuseLockout } from "../../manifest/acting-account.js";
import { crdOfResource, locate } from "../../manifest/default-resource.js";
import { settingsOf as settingsOfManifest } from "../../manifest/manifest-controller.js";
import { manifestKind, setNameOf, type Manifest } from "../../manifest/manifest-schema.js";
import type { Relations } from "../../manifest/relations.js";
import { resolveManifest, resourceOf } from "../../manifest/resolve.js";
import {
  annotatedClusterUid,
  identifyCluster,
  summaryOfChangedCluster,
} from "../../reconciler/cluster-identity.js";
import { managedByOf, managerNameOf } from "../../reconciler/managed-by.js";
import type { HookContext, ReconcilerOptions, ResolvedSpec } from "../../reconciler/options.js";
import type { ReconcileScope } from "../../reconciler/reconcile-scope.js";
import { RecordedRevisions, recordOf } from "../../reconciler/recorded-revisions.js";
import { changesSource, digestsOf, revisionStateOf } from "../../reconciler/revision.js";
import { SetRunner, type ResultSoFar } from "../../reconciler/set-runner.js";
import { settingsOf } from "../../reconciler/settings.js";
import { sourceContextOf } from "../../source-context.js";
import { Draft } from "../../status/draft.js";
import type { Reconciled } from "../../status/status.js";
import type { DeparturesStatus } from "../fleet-status-schema.js";
import { clusterOf } from "../manifests.js";

export interface ClusterPreview {
  plan: Plan;
  /** The cluster that leaves, if this one is the same under another Secret's name. */
  renames?: string;
}

export interface PreviewContext {
  hub: Hub;
  relations: Relations;
  /** The Manifests that the Fleet would delete. */
  leaving: readonly Manifest[];
  vacated: DeparturesStatus["vacated"];
  signal: AbortSignal;
  warn: (message: string) => void;
}

export async function previewCluster(
  manifest: Manifest,
  target: Cluster,
  context: PreviewContext,
): Promise<ClusterPreview> {
  const { hub, relations, signal } = context;
  const spec = await resolveManifest(
    manifest,
    sourceContextOf(hub, manifest, manifest.spec, signal),
    { siblings: () => relations.siblingsOf(manifest) },
  );
  for (const message of spec.warnings ?? []) context.warn(spec.redact?.(message) ?? message);
  const { scope, predecessor } = await scopeOf(manifest, target, spec, context);
  const result: ResultSoFar = { watched: [], warnings: [] };
  const redact = (text: string): string =>
    (result.redact ?? spec.redact?.bind(spec))?.(text) ?? text;
  const warn = (message: string): void => context.warn(redact(message));
  try {
    const runner = new SetRunner(scope, spec, result);
    const plan = await runner.diff((it) => it.type === "warning" && warn(it.message));
    const renames = predecessor && clusterOf(predecessor);
    if (await onlyReports(scope, spec, runner, plan)) {
      if (plan.entries.some(writes)) warn("the set has drifted, which drift: Report leaves alone");
      const entries = plan.entries.map((it) => (writes(it) ? unchanged(it) : it));
      return { plan: { ...plan, entries }, renames };
    }
    const entries = [...plan.entries, ...(await resourceEntries(manifest, runner.context()))].map(
      (it) => (it.message ? { ...it, message: redact(it.message) } : it),
    );
    return { plan: { ...plan, entries }, renames };
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    throw new KeelsonError(error.code, redact(messageOf(error)));
  }
}

/** What a reconcile of the Manifest would have, with its writes to the hub left out. */
async function scopeOf(
  manifest: Manifest,
  target: Cluster,
  spec: ResolvedSpec,
  { hub, leaving, vacated = [], signal }: PreviewContext,
): Promise<{ scope: ReconcileScope; predecessor?: Manifest }> {
  const options: ReconcilerOptions<Reconciled> = {
    kind: manifestKind,
    resolveSpec: () => spec,
    settings: () => settingsOfManifest(manifest, hub),
    checkObjects: (_, context) => refuseLockout(manifest, context),
    moduleCrd: (_, context) => crdOfResource(manifest, context),
  };
  const settings = settingsOf(manifest, options, target);
  const { impersonate, healthChecks = [], targetNamespace } = settings;
  const healthChecker = await compileHealthChecks(healthChecks, target.conventions.healthChecker);
  const cluster = target.derive({ impersonate, healthChecker, optionSyntax: "field" });
  const skip = (): Promise<void> => Promise.resolve();
  const connected = {
    ...{ resource: manifest, options, settings, cluster, signal, startedAt: Date.now() },
    ...{
      isFullCheck: true,
      isRequested: false,
      lastRead: {},
      draft: new Draft(hub.cluster.client.scheme),
    },
    ...{ knownRevision: undefined, knownFailure: undefined, appliedSecretDigest: undefined },
    ...{ announce: skip, forgetApplied: skip, annotateClusterUid: skip },
    revisions: new RecordedRevisions(manifest, recordOf(manifest), skip),
    set: cluster.objectSet(setNameOf(manifest), { namespace: targetNamespace }),
  };
  const kubeSystemUid = await target.client.discovery
    .kubeSystemUid(signal)
    .catch(ignoring("Forbidden", "NotFound", "Rejected"));
  const { uid, changed } = await identifyCluster(connected, { kubeSystemUid });
  if (changed) throw new KeelsonError("Refused", summaryOfChangedCluster(manifest, uid).message);

  // The Fleet hands a renamed Secret's set over, once it has deleted the earlier Manifest.
  const predecessor = uid ? leaving.find((it) => annotatedClusterUid(it) === uid) : undefined;
  const inherits = predecessor ?? vacated.some((it) => it.uid === uid);
  if (inherits && !manifest.status?.revision) settings.adopt = true;
  const details = { remote: true, clusterUid: uid } as const;
  const managedBy = managedByOf(hub.cluster.client, connected, details, () => undefined);
  const hasLapsed: ManagedBy["hasLapsed"] = async (recorded) =>
    (!!predecessor && recorded.claimant === managerNameOf(predecessor)) ||
    managedBy.hasLapsed(recorded);
  return { scope: { ...connected, managedBy: { ...managedBy, hasLapsed } }, predecessor };
}

/** Under `drift: Report`, the controller writes only for a change of the source. */
async function onlyReports(
  scope: ReconcileScope,
  spec: ResolvedSpec,
  { plan }: SetRunner,
  { entries }: Plan,
): Promise<boolean> {
  if (scope.settings.drift !== "Report" || !plan) return false;
  const digests = digestsOf(spec, scope);
  const state = revisionStateOf(digests, scope.resource.status);
  if (state === "Unapplied") return false;
  return !(await changesSource(scope, { ...digests, state }, { plan, entries }));
}

function unchanged({ apiVersion, kind, namespace, name }: PlanEntry): PlanEntry {
  return entryOf({ apiVersion, kind, namespace, name }, "unchanged");
}

/** `spec.resource` is no member. It is created once, after the set, which may bring its CRD. */
async function resourceEntries(manifest: Manifest, context: HookContext): Promise<PlanEntry[]> {
  const object = resourceOf(manifest);
  if (!object) return [];
  const { cluster, signal } = context;
  const located = await locate(manifest, context);
  if (located && (await getLive({ client: cluster.client, signal }, located.ref, true))) return [];
  const entry = entryOf(located?.ref ?? refOf(object), "created");
  return [{ ...entry, ...forDisplay(undefined, object), validated: false }];
}
