// Deletes a Manifest or a Fleet without running its finalizer.
import { defaultOwner } from "../../apply/owner.js";
import type { KubeClient } from "../../client/kube-client.js";
import { hasCode, KeelsonError } from "../../objects/errors.js";
import { subjectOf, type ObjectRef } from "../../objects/identity.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { finalizerOf } from "../reconciler/managed-by.js";

const finalizer = finalizerOf(defaultOwner);
const attempts = 20;

/**
 * The delete requires a resourceVersion without the finalizer, so it fails if a controller adds the
 * finalizer back first. None can be added afterwards.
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
        const others = finalizers.filter((it) => it !== finalizer);
        const patch = { metadata: { resourceVersion, finalizers: others } };
        live = await client.patch(ref, { ...target, patch });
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
