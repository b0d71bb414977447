// Writes the checkpoint that restore.ts chose back to a restored Fleet's status.
import { fleetRetryPrefix } from "../status/status.js";
import { isCheckpoint, type CheckpointStore } from "./checkpoint.js";
import { cacheDelay, type FleetScope } from "./fleet-scope.js";
import { runAll } from "./fleet-writes.js";
import { healthOfManifest } from "./manifests.js";
import { belongsTo } from "./ownership.js";
import { hasOwnStatus, type Restore } from "./restore.js";
import type { RevisionStore } from "./revisions.js";

/** Held per Fleet between reconciles. */
export interface FleetStores {
  revisions: RevisionStore;
  checkpoints: CheckpointStore;
  restore: Restore;
}

/** If the rollout must wait, returns when to requeue. */
export async function resumeRollout(
  scope: FleetScope,
  { restore, checkpoints, revisions }: FleetStores,
): Promise<number | undefined> {
  const { fleet, clusters, write, signal } = scope;
  const stored = scope.storedObjects().filter(({ kind }) => kind === "Secret");
  if (hasOwnStatus(fleet, stored)) return undefined;
  const manifests = scope.ownedManifests();
  const { wait, resumeFrom } = await restore.next(fleet, { clusters, stored, manifests }, signal);
  if (wait) {
    await scope.propagateSafeguards();
    await scope.report(wait.summary);
    return wait.until;
  }
  if (resumeFrom) {
    const rollout = { ...resumeFrom.status.rollout, fleetUID: fleet.metadata.uid };
    // The restored Secrets have other UIDs.
    delete rollout.revisionUID;
    delete rollout.lastGoodUID;
    const status = { ...resumeFrom.status, rollout };
    // Recreates missing copies of sources, before any Manifest is asked to read one.
    await revisions.stored({ ...fleet, status }, resumeFrom, signal);
    // They may have lacked a Secret that was not restored yet, and no wave may pass them for that.
    const failed = manifests.filter((it) =>
      ["failed", "unreachable"].includes(healthOfManifest(it)),
    );
    const mark = fleetRetryPrefix + new Date().toISOString();
    await runAll(failed.map((manifest) => () => write.recheck(manifest, mark)));
    await checkpoints.save(fleet, resumeFrom, signal);
    await write.status(status);
  }
  const inherited = stored.filter((secret) => isCheckpoint(secret) && !belongsTo(fleet, secret));
  await runAll(inherited.map((secret) => () => write.remove(secret)));
  // Wait until the deleted checkpoints leave the cache, or the Fleet would resume from them.
  return inherited.length > 0 ? Date.now() + cacheDelay : undefined;
}
