// Reads a set's Secrets, to mask their values where no input has them: in a deletion, or after a
// resolver has failed.
import { getLive } from "../../apply/live/live-state.js";
import { unlessOutage } from "../../apply/refusals.js";
import { isManifest, isSecret } from "../../objects/kinds.js";
import { refsOf } from "../../sets/inventory/inventory.js";
import type { ReconcileScope } from "./reconcile-scope.js";

export async function maskLiveSecrets({
  resource,
  set,
  draft,
  signal,
}: ReconcileScope): Promise<void> {
  if (isManifest(resource)) return;
  const inventory = await set.inventory({ signal });
  const refs = refsOf(inventory?.members.values() ?? []).filter(isSecret);
  const secrets = await set.withRun({ signal }, (run) =>
    run.map(refs, (ref) => getLive(run, ref).catch(unlessOutage)),
  );
  draft.secrets = () => ({ objects: secrets.filter((it) => it !== undefined) });
}
