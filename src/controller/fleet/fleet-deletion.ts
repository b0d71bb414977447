import type { KubeObject, ObjectHead } from "../../objects/kube-object.js";
import type { Hub } from "../hub.js";
import type { Fleet } from "./fleet-schema.js";

const crdKind = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };

/** Whether a Fleet is being deleted only because its CRD or its namespace is. */
export async function goesWithAnother(
  { cluster: { client } }: Hub,
  { metadata: { namespace = "" } }: Fleet,
  signal: AbortSignal,
): Promise<boolean> {
  const options = { metadataOnly: true, signal };
  // The controller may list CRDs, and may not get one.
  const fieldSelector = "metadata.name=fleets.keelson.dev";
  const [crd]: KubeObject[] = (await client.list(crdKind, { ...options, fieldSelector })).items;
  const home = await client.find("Namespace", { ...options, name: namespace });
  return [crd, home].some((it?: ObjectHead) => !it || it.metadata.deletionTimestamp);
}
