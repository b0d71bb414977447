import { getLive } from "../../apply/live/live-state.js";
import { asRefusal } from "../../apply/refusals.js";
import { hasTimedOut, signalToExplain, withRun, type Run } from "../../apply/run.js";
import { LiveHealth } from "../../apply/wait/live-health.js";
import { isSuspended, SourceHealth } from "../../apply/wait/source-health.js";
import { watchHealth } from "../../apply/wait/watch-health.js";
import { textAt } from "../../health/conditions.js";
import type { HealthEntry } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import type { Health } from "../../objects/health.js";
import { subjectOf, type ObjectRef } from "../../objects/identity.js";
import { isManifest } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { readInventory, type Stored } from "../inventory/inventory-secret.js";
import type { ManagerDetails } from "../inventory/inventory.js";
import type { SetIdentity } from "../set-identity.js";

interface MembersStatus {
  healthy: boolean;
  entries: HealthEntry[];
}

/**
 * The status of a set's members, which counts only once the Manifest that keeps the set has applied
 * its present source. Until then they may be healthy, and of the previous release.
 */
export async function statusWithClaimant<S extends MembersStatus>(
  run: Run,
  set: SetIdentity,
  wait: boolean,
  ofMembers: (run: Run, set: SetIdentity, stored: Stored | undefined, wait: boolean) => Promise<S>,
): Promise<S> {
  const stored = await readInventory(run, set);
  const { claimant = "", claimantDetails, deleted } = stored?.inventory ?? {};
  const [, namespace, name = ""] = /^Manifest (.+)\/(.+)$/.exec(claimant) ?? [];
  const { apiVersion = "keelson.dev/v1alpha1" } = claimantDetails ?? {};
  const ref = { apiVersion, kind: "Manifest", namespace, name };
  // The controller asks in the midst of a reconcile, whose outcome the Manifest has yet to show.
  const counts = name !== "" && isManifest(ref) && !deleted && !run.nonBlocking;
  const health = counts && (await healthOfClaimant(run, set, ref, claimantDetails, wait));
  if (!health) return ofMembers(run, set, stored, wait);

  // The release that the Manifest has applied meanwhile may have other members.
  const again = async (run: Run, wait: boolean): Promise<S> =>
    ofMembers(run, set, await readInventory(run, set), wait);
  if (health.status === "Current") return again(run, wait);
  const members = await (hasTimedOut(run)
    ? withRun(run, { signal: signalToExplain(run) }, {}, (late) => again(late, false))
    : again(run, false));
  const entry = { ...ref, subject: subjectOf(ref), ...health };
  return { ...members, healthy: false, entries: [...members.entries, entry] };
}

/** Undefined if the Manifest has no say: it is gone, on another cluster, or suspended with nothing new. */
async function healthOfClaimant(
  run: Run,
  set: SetIdentity,
  ref: ObjectRef,
  details: ManagerDetails | undefined,
  wait: boolean,
): Promise<Health | undefined> {
  const live = await getLive(run, ref).catch(asRefusal);
  const isRefused = live instanceof KeelsonError;
  // A hub may be one of its own managed clusters.
  if (details?.remote && (isRefused || !live || live.metadata.uid !== details.resource?.uid)) {
    const owner = details.fleet ? `fleet/${details.fleet}` : `manifest/${ref.name}`;
    const message = `only the members are judged, since the set is kept from another cluster; to await its present source, run there: keelson reconcile ${owner} -n ${ref.namespace}`;
    if (!details.state) run.emit({ type: "warning", message });
    return undefined;
  }
  if (isRefused) {
    const message = `keeps the set, and cannot be read to tell whether it has applied its source: ${live.message}`;
    return { status: "Unknown", message };
  }
  if (!live || !(details?.remote ?? keeps(live, set))) return undefined;

  if (isSuspended(live)) {
    const behind = await new SourceHealth(run, { resolvesTags: true }).behind(live);
    if (behind?.status !== "InProgress") return behind;
    return { status: "Failed", message: `is suspended, and ${behind.message}` };
  }
  if (!wait) return new LiveHealth(run).of(live);
  run.emit({ type: "phase", phase: "wait", total: 1 });
  const [entry] = await watchHealth(run, [{ ref }], {});
  return entry && { status: entry.status, message: entry.message };
}

/** A Manifest that was made again under its name may be about another set. */
function keeps(manifest: KubeObject, set: SetIdentity): boolean {
  const { name, namespace } = manifest.metadata;
  return (
    (textAt(manifest, "spec", "setName") ?? name) === set.name &&
    (textAt(manifest, "spec", "targetNamespace") ?? namespace) === set.namespace &&
    !textAt(manifest, "spec", "cluster", "secret")
  );
}
