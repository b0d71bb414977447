import type { Cluster } from "../../src/index.js";

/**
 * Deletes objects and creates them again from their export, so that each has a new UID. Velero
 * brings `managedFields` back; `kubectl get -o yaml` leaves them out.
 */
export async function restore(
  { client }: Cluster,
  objects,
  { managedFields }: { managedFields: boolean },
) {
  for (const object of objects) {
    const { uid, resourceVersion, managedFields: managers, ...metadata } = object.metadata;
    const { name, namespace } = metadata;
    await client.delete(object, { name, namespace, uid });
    await client.create({ ...object, metadata }, { fieldManager: "restore" });
    if (managedFields) {
      await client.patch(object, {
        name,
        namespace,
        patch: { metadata: { managedFields: managers } },
      });
    }
  }
}
