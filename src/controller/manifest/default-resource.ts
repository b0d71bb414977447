import { getLive } from "../../apply/live/live-state.js";
import { hasCode, KeelsonError } from "../../objects/errors.js";
import { groupOf, refOf, type ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { HookContext } from "../reconciler/options.js";
import { setNameOf, targetNamespaceOf, type Manifest } from "./manifest-schema.js";
import { identityOfResource, resourceOf } from "./resolve.js";

/** Names the set that a resource was created for. One that was there before is never deleted. */
export const creatorAnnotation = "keelson.dev/resource-of";

export function creatorOf(manifest: Manifest): string {
  return `${targetNamespaceOf(manifest)}/${setNameOf(manifest)}`;
}

export interface Located {
  object: KubeObject;
  ref: ObjectRef;
  crd: string;
}

/** `spec.resource` as the target cluster names it. Undefined if its kind is not served there. */
export async function locate(
  manifest: Manifest,
  { cluster, signal }: HookContext,
): Promise<Located | undefined> {
  const given = identityOfResource(manifest);
  const served = given && (await cluster.client.discovery.findAnyVersion(given, { signal }));
  if (!served) return undefined;
  const home = given.metadata.namespace || targetNamespaceOf(manifest);
  const metadata = { ...given.metadata, namespace: served.namespaced ? home : undefined };
  const object = { ...given, apiVersion: served.apiVersion, metadata };
  return { object, ref: refOf(object), crd: `${served.plural}.${groupOf(given.apiVersion)}` };
}

export async function crdOfResource(
  manifest: Manifest,
  context: HookContext,
): Promise<string | undefined> {
  return (await locate(manifest, context))?.crd;
}

/** Creates it if it is absent. From then on it is its user's to edit. */
export async function createResource(manifest: Manifest, context: HookContext): Promise<void> {
  const { cluster, signal } = context;
  if (!manifest.spec.resource) return;
  const located = await locate(manifest, context);
  if (!located) {
    const { kind, apiVersion } = manifest.spec.resource;
    const message = `spec.resource is a ${kind} of ${apiVersion}, which the cluster does not serve`;
    throw new KeelsonError("UnknownKind", message, { retryable: true });
  }
  context.watch(located.ref);
  if (await getLive({ client: cluster.client, signal }, located.ref, true)) return;
  const whole = resourceOf(manifest) ?? located.object;
  const annotations = { ...whole.metadata.annotations, [creatorAnnotation]: creatorOf(manifest) };
  const object = {
    ...whole,
    metadata: { ...whole.metadata, ...located.object.metadata, annotations },
    // As in a set's input, a status is taken for that of an exported object.
    status: undefined,
  };
  await cluster.client.create(object, { signal }).catch((error: unknown) => {
    if (!hasCode(error, "Conflict")) throw error;
  });
}
