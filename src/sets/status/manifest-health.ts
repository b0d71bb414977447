// Reads or awaits the health of the Manifest, or the resource of an operator, that manages a set.
import { getLive } from "../../apply/live/live-state.js";
import { asRefusal } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { LiveHealth } from "../../apply/wait/live-health.js";
import { isSuspended, SourceHealth } from "../../apply/wait/source-health.js";
import { watchHealth } from "../../apply/wait/watch-health.js";
import { textAt } from "../../health/conditions.js";
import { KeelsonError } from "../../objects/errors.js";
import type { Health } from "../../objects/health.js";
import { isManifest } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Inventory } from "../inventory/inventory.js";
import { isKnownSuspended, locateManager, managingRefOf } from "../inventory/managed-by.js";
import type { SetIdentity } from "../set-identity.js";

/**
 * Until the Manifest has applied its source, healthy members may be of the previous revision.
 * Undefined if no Manifest counts: it is gone, on another cluster, or suspended with nothing new.
 */
export async function healthOfManifest(
  run: Run,
  set: SetIdentity,
  inventory: Inventory,
  wait: boolean,
): Promise<Health | undefined> {
  const { claimant, claimantDetails: details } = inventory;
  const recorded = managingRefOf(inventory);
  // The controller asks during a reconcile, whose outcome the Manifest does not show yet.
  if (inventory.deleted || run.nonBlocking) return undefined;
  // So may an operator's hook, in a run that blocks.
  const isOurs = isManifest(recorded);
  if (isOurs ? !recorded.namespace : !run.anyOwner || !claimant) return undefined;
  const ref = await locateManager(run, recorded);
  if (!ref.apiVersion) {
    const message = `only the members are checked, since the API group of ${claimant} is not known`;
    return void run.emit({ type: "warning", message });
  }
  const live = await getLive(run, ref).catch(asRefusal);
  const isRefused = live instanceof KeelsonError;
  // A hub may be one of its own managed clusters.
  if (details?.remote && (isRefused || !live || live.metadata.uid !== details.resource?.uid)) {
    const owner = details.fleet ? `fleet/${details.fleet}` : `manifest/${ref.name}`;
    const advice = isOurs
      ? `to await its present source, run there: keelson reconcile ${owner} -n ${ref.namespace}`
      : `look there at ${claimant}`;
    const message = `only the members are checked, since the set is managed from another cluster; ${advice}`;
    if (!details.state) run.emit({ type: "warning", message });
    return undefined;
  }
  if (isRefused) {
    const message = `manages the set, and cannot be read to tell whether it has applied its source: ${live.message}`;
    return { status: "Unknown", message };
  }
  if (!live || (isOurs && !(details?.remote ?? manages(live, set)))) return undefined;
  if (!isOurs && isKnownSuspended(live)) return undefined;

  if (isOurs && isSuspended(live)) {
    const behind = await new SourceHealth(run, { resolvesTags: true }).behind(live);
    if (behind?.status !== "InProgress") return behind;
    return { status: "Failed", message: `is suspended, and ${behind.message}` };
  }
  if (!wait) return new LiveHealth(run).of(live);
  run.emit({ type: "phase", phase: "wait", total: 1 });
  const [entry] = await watchHealth(run, [{ ref }], {});
  return entry && { status: entry.status, message: entry.message };
}

/** A Manifest that was recreated under the same name may be for another set. */
function manages(manifest: KubeObject, set: SetIdentity): boolean {
  const { name, namespace } = manifest.metadata;
  return (
    (textAt(manifest, "spec", "setName") ?? name) === set.name &&
    (textAt(manifest, "spec", "targetNamespace") ?? namespace) === set.namespace &&
    !textAt(manifest, "spec", "cluster", "secret")
  );
}
