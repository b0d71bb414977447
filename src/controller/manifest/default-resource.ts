// Creates a Manifest's `spec.resource` once the set is applied, and checks its readiness.
import { getLive } from "../../apply/live/live-state.js";
import { asRefusal } from "../../apply/refusals.js";
import { textAt } from "../../health/conditions.js";
import { staleStatus } from "../../health/lifecycle.js";
import { ignoring, KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { groupOf, refOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { HookContext, Readiness } from "../reconciler/options.js";
import { setNameOf, targetNamespaceOf, type Manifest } from "./manifest-schema.js";
import { identityOfResource, resourceOf } from "./resolve.js";

/** Names the set that a resource was created for. A resource without it is never deleted. */
export const creatorAnnotation = "keelson.dev/resource-of";

export function creatorOf(manifest: Manifest): string {
  return `${targetNamespaceOf(manifest)}/${setNameOf(manifest)}`;
}

interface Located {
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
  const namespace = given.metadata.namespace || targetNamespaceOf(manifest);
  const metadata = { ...given.metadata, namespace: served.namespaced ? namespace : undefined };
  const object = { ...given, apiVersion: served.apiVersion, metadata };
  return { object, ref: refOf(object), crd: `${served.plural}.${groupOf(given.apiVersion)}` };
}

export async function crdOfResource(
  manifest: Manifest,
  context: HookContext,
): Promise<string | undefined> {
  return (await locate(manifest, context))?.crd;
}

/** Never updates the resource: once created, it is the user's to edit. */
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
    // Dropped, as in a set's input, so that an exported object can be used.
    status: undefined,
  };
  await cluster.client.create(object, { signal }).catch(ignoring("Conflict"));
}

export async function checkResource(manifest: Manifest, context: HookContext): Promise<Readiness> {
  const { cluster, signal } = context;
  const located = manifest.spec.wait ? await locate(manifest, context) : undefined;
  if (!located) return { state: "Ready", message: "" };
  const live = await getLive({ client: cluster.client, signal }, located.ref);
  const byState = live && !cluster.conventions.healthChecker.checkFor(live) && !staleStatus(live);
  const readiness =
    byState && !live.metadata.deletionTimestamp && (await stateOf(live, located, context));
  if (readiness)
    return { ...readiness, message: `${subjectOf(located.ref)}: ${readiness.message}` };
  await cluster.manager.wait([located.object], { nonBlocking: true, signal });
  return { state: "Ready", message: "" };
}

/** The `status.state` convention, for a resource that follows it. */
async function stateOf(
  live: KubeObject,
  { crd: name }: Located,
  { cluster, signal }: HookContext,
): Promise<Readiness | undefined> {
  const given = textAt(live, "status", "state");
  const state = (["Ready", "Processing", "Warning", "Error"] as const).find((it) => it === given);
  if (state) return { state, message: `its state is ${state}` };
  if (given) return undefined;
  const crd = await cluster.client
    .find("CustomResourceDefinition", { name, signal })
    .catch(asRefusal);
  const versions = crd instanceof KeelsonError ? [] : (crd?.spec.versions ?? []);
  const path = ["openAPIV3Schema", "properties", "status", "properties", "state"];
  const declaresState = versions.some(({ schema }) => fieldAt(schema, ...path));
  return declaresState ? { state: "Processing", message: "has no state yet" } : undefined;
}
