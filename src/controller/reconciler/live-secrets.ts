// Reads a set's Secrets, to mask the values that no input has: a password that was generated once,
// and any during a deletion or after a resolver has failed.
import { getLive } from "../../apply/live/live-state.js";
import { unlessOutage } from "../../apply/refusals.js";
import { isManifest, isSecret } from "../../objects/kinds.js";
import { refsOf, type Inventory } from "../../sets/inventory/inventory.js";
import type { ReconcileScope } from "./reconcile-scope.js";

export async function maskLiveSecrets(
  { resource, set, draft, signal }: ReconcileScope,
  known: Inventory | undefined,
): Promise<void> {
  if (isManifest(resource)) return;
  const inventory = known ?? (await set.inventory({ signal }).catch(unlessOutage));
  const refs = refsOf(inventory?.members.values() ?? []).filter(isSecret);
  const secrets = await set.withRun({ signal }, (run) =>
    run.map(refs, (ref) => getLive(run, ref).catch(unlessOutage)),
  );
  draft.secrets.push(() => ({ objects: secrets.filter((it) => it !== undefined) }));
}
