// Adds a finalizer before an object is reconciled, and removes it after cleanup.
import type { KubeClient } from "../client/kube-client.js";
import { hasCode, KeelsonError } from "../objects/errors.js";
import { refOf, subjectOf } from "../objects/identity.js";
import type { ObjectHead } from "../objects/kube-object.js";

/** The two halves of a reconcile that {@link withFinalizer} chooses between. */
export interface FinalizerSteps<R, T> {
  /** Runs while the object lives. It is given the object with the finalizer on. */
  apply(this: void, object: T): Promise<R>;
  /** Runs while the object is being deleted. Return undefined when done; anything else keeps the finalizer. */
  cleanup(this: void, object: T): Promise<R | void>;
  /** Aborts the finalizer's own requests. */
  signal?: AbortSignal;
}

const attempts = 5;

/**
 * Runs `apply` or `cleanup` for an object, and keeps a finalizer on it between the two.
 *
 * `apply` never runs before the finalizer is stored, so the object cannot go before `cleanup` has
 * succeeded. Other finalizers, and a later object of the same name, are never touched. `cleanup`
 * may run more than once, and without `apply` having run. The object is read again only
 * when its finalizers must change, so a step can be given a copy as stale as the one passed in.
 */
export async function withFinalizer<R, T extends ObjectHead = ObjectHead>(
  client: KubeClient,
  object: T,
  finalizer: string,
  { apply, cleanup, signal }: FinalizerSteps<R, T>,
): Promise<R | void> {
  const held = await editFinalizers(client, object, signal, (finalizers, deleting) =>
    deleting || finalizers.includes(finalizer) ? finalizers : [...finalizers, finalizer],
  );
  if (!held?.metadata.finalizers?.includes(finalizer)) return;
  if (!held.metadata.deletionTimestamp) return apply(held);
  const unfinished = await cleanup(held);
  if (unfinished !== undefined) return unfinished;
  await editFinalizers(client, held, signal, (all) => all.filter((name) => name !== finalizer));
}

/** A compare-and-swap that adds or removes entries. Undefined if the object is gone. */
async function editFinalizers<T extends ObjectHead>(
  client: KubeClient,
  object: T,
  signal: AbortSignal | undefined,
  edit: (finalizers: string[], deleting: boolean) => string[],
): Promise<T | undefined> {
  const ref = refOf(object);
  let live = object;
  for (let attempt = 0; attempt < attempts; attempt++) {
    const { finalizers: before = [], deletionTimestamp, resourceVersion } = live.metadata;
    const finalizers = edit(before, !!deletionTimestamp);
    if (finalizers.length === before.length) return live;
    try {
      // Without a version the patch would be unconditional, and undo others' edits.
      if (resourceVersion) {
        const patch = { metadata: { resourceVersion, finalizers } };
        const { metadata } = await client.patch(ref, { ...ref, patch, metadataOnly: true, signal });
        // The rest of the object is unchanged, unless an admission webhook raised the generation.
        if (metadata.generation === live.metadata.generation) return { ...live, metadata };
      }
    } catch (error) {
      if (!hasCode(error, "Conflict", "NotFound")) throw error;
    }
    const found: ObjectHead | undefined = await client.find(ref, { ...ref, signal });
    const { uid = found?.metadata.uid } = live.metadata;
    if (!found || found.metadata.uid !== uid) return undefined;
    live = found as T;
  }
  const message = `${subjectOf(ref)} kept changing while its finalizers were edited; try again`;
  throw new KeelsonError("Conflict", message, { object: ref, retryable: true });
}
