// Mirrors a revision's copy of a ConfigMap in a Secret of the same name, and recreates either from the
// other. A backup of a Fleet's Secrets is then enough to roll back.
import { hasCode } from "../../objects/errors.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Hub } from "../hub.js";
import type { Fleet } from "./fleet-schema.js";
import { storedMetadata } from "./ownership.js";

/** On the Secret, the keys that the ConfigMap has in `binaryData`, joined by commas. */
const binaryKeysAnnotation = "keelson.dev/binary-keys";
const secretType = "keelson.dev/source";

export async function backUpSource(
  hub: Hub,
  fleet: Fleet,
  { id, name }: { id: string; name: string },
  signal: AbortSignal,
): Promise<void> {
  const { client } = hub.cluster;
  const metadata = storedMetadata(fleet, name, id);
  const place = { namespace: metadata.namespace, name };
  const [hasCopy, hasBackup] = [hub.configMaps, hub.secrets].map((it) => !!it.get(place));
  if (hasCopy === hasBackup) return;
  const head = { apiVersion: "v1", metadata, immutable: true };
  let missing: KubeObject;
  if (hasCopy) {
    const copy = await client.find("ConfigMap", { ...place, signal });
    if (!copy?.immutable) return;
    const { data: stringData, binaryData: data = {} } = copy;
    const binaryKeys = { [binaryKeysAnnotation]: Object.keys(data).join() };
    metadata.annotations = { ...metadata.annotations, ...binaryKeys };
    missing = { ...head, kind: "Secret", type: secretType, stringData, data };
  } else {
    const backup = await client.find("Secret", { ...place, signal });
    if (backup?.type !== secretType || !backup.immutable) return;
    const binaryKeys = new Set(backup.metadata.annotations?.[binaryKeysAnnotation]?.split(","));
    const files = Object.entries(backup.data ?? {});
    const texts = files
      .filter(([key]) => !binaryKeys.has(key))
      .map(([key, value]) => [key, Buffer.from(value, "base64").toString()] as const);
    const binaryData = Object.fromEntries(files.filter(([key]) => binaryKeys.has(key)));
    missing = { ...head, kind: "ConfigMap", data: Object.fromEntries(texts), binaryData };
  }
  await client.create(missing, { metadataOnly: true, signal }).catch((error: unknown) => {
    // The cache has yet to show what an earlier reconcile made.
    if (!hasCode(error, "Conflict")) throw error;
  });
}
