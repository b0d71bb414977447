import { isCheckpoint, type CheckpointStore } from "./checkpoint.js";
import { untilCached, type FleetScope } from "./fleet-scope.js";
import { runAll } from "./fleet-writes.js";
import { healthOfManifest } from "./members.js";
import { belongsTo } from "./ownership.js";
import { hasOwnStatus, type Restore } from "./restore.js";
import { restrainManifests } from "./restraints.js";
import type { RevisionStore } from "./revisions.js";

/** What the controller keeps of one Fleet between reconciles. */
export interface FleetStores {
  revisions: RevisionStore;
  checkpoints: CheckpointStore;
  restore: Restore;
}

/** Gives a restored Fleet its status back. If the rollout must wait, returns until when. */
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
    await restrainManifests(scope);
    await scope.report(wait.verdict);
    return wait.until;
  }
  if (resumeFrom) {
    const { revision, lastGoodRevision, rollout = {} } = resumeFrom.status;
    const { rejection, openedWave, soakingSince, departures } = rollout;
    const progress = { rejection, openedWave, soakingSince, departures };
    const status = {
      revision,
      lastGoodRevision,
      rollout: { ...progress, fleetUID: fleet.metadata.uid },
    };
    // This makes missing copies of sources again, before any Manifest is asked to look for one.
    await revisions.stored({ ...fleet, status }, resumeFrom, signal);
    const failed = manifests.filter((manifest) => healthOfManifest(manifest) === "failed");
    await runAll(failed.map((manifest) => () => write.recheck(manifest)));
    await checkpoints.save(fleet, resumeFrom, signal);
    await write.status(status);
  }
  const inherited = stored.filter((secret) => isCheckpoint(secret) && !belongsTo(fleet, secret));
  await runAll(inherited.map((secret) => () => write.remove(secret)));
  // The Fleet must not move on while the cache still offers it the checkpoint that it came from.
  return inherited.length > 0 ? Date.now() + untilCached : undefined;
}
