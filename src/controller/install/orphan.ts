import type { KubeClient } from "../../client/kube-client.js";
import { hasCode, KeelsonError } from "../../objects/errors.js";
import { subjectOf, type ObjectRef } from "../../objects/identity.js";
import type { ObjectHead } from "../../objects/kube-object.js";

const finalizer = "keelson.dev/finalizer";
const attempts = 20;

/**
 * Deletes a Manifest or a Fleet so that no controller cleans up after it. The delete holds only at
 * a version without the finalizer, and none can be added afterwards: a controller that puts it
 * back in between makes the delete fail, and never sees the two together.
 */
export async function deleteWithoutCleanup(
  client: KubeClient,
  ref: ObjectRef,
  signal: AbortSignal | undefined,
): Promise<void> {
  const target = { ...ref, metadataOnly: true, signal };
  for (let attempt = 0; attempt < attempts; attempt++) {
    try {
      let live: ObjectHead | undefined = await client.find(ref, target);
      if (!live) return;
      const { finalizers = [], resourceVersion } = live.metadata;
      if (finalizers.includes(finalizer)) {
        const metadata = {
          resourceVersion,
          finalizers: finalizers.filter((it) => it !== finalizer),
        };
        live = await client.patch(ref, { ...target, patch: { metadata } });
      }
      await client.delete(ref, { ...target, resourceVersion: live.metadata.resourceVersion });
      return;
    } catch (error) {
      if (!hasCode(error, "Conflict", "NotFound")) throw error;
    }
  }
  const message = `${subjectOf(ref)} keeps changing; stop the controller that still runs, and try again`;
  throw new KeelsonError("Conflict", message, { object: ref });
}

/** Keeps a Fleet from making its Manifests again. */
export async function suspend(
  client: KubeClient,
  fleet: ObjectRef,
  signal: AbortSignal | undefined,
): Promise<void> {
  try {
    await client.patch(fleet, { ...fleet, patch: { spec: { suspend: true } }, signal });
  } catch (error) {
    if (!hasCode(error, "NotFound")) throw error;
  }
}
