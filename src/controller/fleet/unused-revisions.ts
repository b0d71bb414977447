// Deletes the Secrets and ConfigMaps of revisions that a Fleet no longer uses.
import type { KubeObject, ObjectHead } from "../../objects/kube-object.js";
import { manifestKind } from "../manifest/manifest-schema.js";
import { isCheckpoint } from "./checkpoint.js";
import type { FleetScope } from "./fleet-scope.js";
import { runAll } from "./fleet-writes.js";
import { belongsTo, revisionOf } from "./ownership.js";
import { goodRevisionsIn } from "./steering/history.js";

/** A revision is in use if the status, a Manifest or `given` names it, or a rollback could. */
export async function deleteUnusedRevisions(
  scope: FleetScope,
  given: readonly (string | null)[],
): Promise<void> {
  const { fleet, write } = scope;
  const { revision, lastGoodRevision } = fleet.status ?? {};
  const unusedBy = (manifests: readonly ObjectHead[]): KubeObject[] => {
    const good = goodRevisionsIn(fleet.status ?? {});
    const used = new Set([revision, ...good, ...given, ...manifests.map(revisionOf)]);
    // Until the Fleet has a good revision, restored objects may belong to a checkpoint yet to come.
    const isUnused = (object: KubeObject): boolean =>
      belongsTo(fleet, object)
        ? !isCheckpoint(object) && !used.has(revisionOf(object))
        : !!lastGoodRevision && (isCheckpoint(object) || !used.has(revisionOf(object)));
    return scope.storedObjects().filter(isUnused);
  };
  if (unusedBy(scope.labelledManifests()).length === 0) return;
  const unused = unusedBy(await scope.listLabelled(manifestKind, true));
  await runAll(unused.map((object) => () => write.remove(object)));
}
