import type { Cluster } from "../../src/index.js";

/** Velero brings `managedFields` back; `kubectl get -o yaml` leaves them out. */
type Backup = { managedFields: boolean };

/** Creates an exported object again, with a new UID. */
export async function createFromExport({ client }: Cluster, object, { managedFields }: Backup) {
  const { uid, resourceVersion, managedFields: managers, ...metadata } = object.metadata;
  const created = await client.create({ ...object, metadata }, { fieldManager: "restore" });
  if (!managedFields || !managers) return created;
  return client.patch(object, { ...metadata, patch: { metadata: { managedFields: managers } } });
}

/** Deletes objects, and creates them again from their export. */
export async function restore(admin: Cluster, objects, backup: Backup) {
  const restored = [];
  for (const object of objects) {
    const { name, namespace, uid } = object.metadata;
    const lingers = await admin.client.delete(object, { name, namespace, uid });
    if (lingers) await admin.manager.waitForTermination([object]);
    restored.push(await createFromExport(admin, object, backup));
  }
  return restored;
}
