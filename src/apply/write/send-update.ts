// Sends the server-side apply to an existing object, and the writes that must come before it.
import { backoff } from "../../async/backoff.js";
import { sleep } from "../../async/timers.js";
import { mentionsQuota } from "../../client/server-messages.js";
import { KeelsonError } from "../../objects/errors.js";
import { refOf, subjectOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { getLive } from "../live/live-state.js";
import { takeFromOwnUpdate } from "../managed-fields/transfer-ownership.js";
import type { ExistingStep, Update } from "../plan/apply-step.js";
import { withoutServerFields } from "../plan/compare.js";
import { asRefusal, isStale } from "../refusals.js";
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
  let last = "the garbage collector has not orphaned its Pods";
  try {
    for (let round = 0; ; round++) {
      await sleep(backoff(10, round, 500), signal);
      if (old?.metadata.uid === live.metadata.uid)
        old = await getLive({ client, signal }, refOf(live), true);
      if (old?.metadata.uid === live.metadata.uid) continue;
      const created = await client
        .create(withoutServerFields(next), { fieldManager: owner.field, signal })
        .catch(asRefusal);
      if (!(created instanceof KeelsonError)) return created;
      // Only this run knows the live fields, so it outlasts a quota that still counts the old object.
      if (!created.retryable && !mentionsQuota(created.message)) throw created;
      last = created.message;
    }
  } catch (error) {
    if (!(error instanceof KeelsonError) || isStale(error)) throw error;
    const message = `${subjectOf(refOf(live))} was deleted for its larger claim template, and is not created again: ${signal.aborted ? last : error.message}; its Pods keep running, and the next run creates it`;
    throw new KeelsonError(error.code, message, { object: refOf(live), cause: error });
  }
}
