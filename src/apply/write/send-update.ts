// Sends the server-side apply to an existing object, and the writes that must come before it.
import { backoff } from "../../async/backoff.js";
import { sleep } from "../../async/timers.js";
import { refOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { getLive } from "../live/live-state.js";
import { takeFromOwnUpdate } from "../managed-fields/transfer-ownership.js";
import type { ExistingStep, Update } from "../plan/apply-step.js";
import { withoutServerFields } from "../plan/compare.js";
import { deleteExactly, patchMetadata, setManagedFields, withMetadata } from "../requests.js";
import type { Run } from "../run.js";

export async function sendUpdate(
  { run, pinsUpdates }: { run: Run; pinsUpdates?: boolean },
  { live, preview, expands }: ExistingStep,
  { payload, pinned, force, migrated, patch }: Update,
): Promise<KubeObject> {
  const options = { fieldManager: run.owner.field, signal: run.writeSignal };
  const apply = (metadata: object, force: boolean | undefined): Promise<KubeObject> =>
    run.client.apply(withMetadata(payload, metadata), { ...options, force, metadataOnly: true });

  // After either of these the values are in place, and the apply only records whose they are.
  if (expands && preview) {
    const created = await replaceKeepingDependents(run, live, preview);
    await setManagedFields(run, created, migrated ?? live);
    return apply({ uid: created.metadata.uid }, true);
  }
  if (patch) {
    const precondition = {
      op: "replace",
      path: "/metadata/resourceVersion",
      value: live.metadata.resourceVersion,
    };
    const request = {
      ...refOf(live),
      ...options,
      patch: [...patch, precondition],
      type: "json",
    } as const;
    const patched = await run.client.patch(live, request);
    await setManagedFields(run, patched, takeFromOwnUpdate(patched, payload, run.owner.field));
    return apply({}, true);
  }

  const { managedFields } = migrated?.metadata ?? {};
  const read = managedFields ? await patchMetadata(run, live, { managedFields }) : live;
  const { resourceVersion } = read.metadata;
  return apply(pinned || pinsUpdates ? { resourceVersion } : {}, force);
}

/** `next` has the fields that others set too, such as the mark of a restart, so no Pod is replaced. */
async function replaceKeepingDependents(
  run: Run,
  live: KubeObject,
  next: KubeObject,
): Promise<KubeObject> {
  const { client, owner, writeSignal: signal } = run;
  let old = await deleteExactly(run, live, "Orphan");
  for (let round = 0; old?.metadata.uid === live.metadata.uid; round++) {
    await sleep(backoff(10, round, 500), signal);
    old = await getLive({ client, signal }, refOf(live), true);
  }
  return client.create(withoutServerFields(next), { fieldManager: owner.field, signal });
}
