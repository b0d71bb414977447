// The create, patch and delete requests of a run, each with a precondition.
import { ApiError } from "../client/api-error.js";
import { refusesResourceVersion } from "../client/server-messages.js";
import { withField } from "../objects/field-path.js";
import { refOf } from "../objects/identity.js";
import { isCustom } from "../objects/kinds.js";
import type { KubeObject, ObjectHead } from "../objects/kube-object.js";
import { takeFromOwnUpdate } from "./managed-fields/transfer-ownership.js";
import type { Run } from "./run.js";

/** How often an object is planned again while others keep changing it. */
export const mostAttempts = 8;

/** Never updates: no stored object has resourceVersion 1, so one that exists answers 409. */
export async function create(run: Run, object: KubeObject, dryRun = false): Promise<KubeObject> {
  const signal = dryRun ? run.signal : run.writeSignal;
  const options = { fieldManager: run.owner.field, metadataOnly: true, dryRun, signal };
  try {
    return await run.client.apply(withMetadata(object, { resourceVersion: "1" }), options);
  } catch (error) {
    if (!cannotCreateByApply(error, object)) throw error;
    return dryRun ? run.client.create(object, options) : createWith(run, object, object);
  }
}

/** Some aggregated API servers refuse that resourceVersion, and some find no object to apply to. */
function cannotCreateByApply(error: unknown, object: KubeObject): boolean {
  if (!(error instanceof ApiError)) return false;
  const { kind, name } = error.missing ?? {};
  const isAbsent = isCustom(object) && name === object.metadata.name && kind !== "namespaces";
  return isAbsent || refusesResourceVersion(error.message);
}

/** Creates `object` without an apply, and then owns its fields as if `declared` had been applied. */
export async function createWith(
  run: Run,
  object: KubeObject,
  declared: KubeObject,
): Promise<KubeObject> {
  const { field: fieldManager } = run.owner;
  const created = await run.client.create(object, { fieldManager, signal: run.writeSignal });
  return setManagedFields(run, created, takeFromOwnUpdate(created, declared, fieldManager));
}

/** For an object that was written this instant, so it needs no resourceVersion: its status is changing. */
export function setManagedFields(
  run: Run,
  written: KubeObject,
  { metadata: { managedFields } }: KubeObject,
): Promise<KubeObject> {
  if (managedFields === written.metadata.managedFields) return Promise.resolve(written);
  return patchMetadata(run, withMetadata(written, { resourceVersion: undefined }), {
    managedFields,
  });
}

export function patchMetadata(run: Run, live: KubeObject, metadata: object): Promise<KubeObject> {
  const { uid, resourceVersion } = live.metadata;
  return run.client.patch(live, {
    ...refOf(live),
    patch: { metadata: { ...metadata, uid, resourceVersion } },
    type: "merge",
    fieldManager: run.owner.field,
    metadataOnly: true,
    signal: run.writeSignal,
  });
}

/** Returns the object if finalizers hold it. */
export async function deleteExactly(
  run: Run,
  live: KubeObject,
  propagation: "Background" | "Orphan" = "Background",
): Promise<KubeObject | undefined> {
  const { uid, resourceVersion } = live.metadata;
  const options = { ...refOf(live), uid, resourceVersion, signal: run.writeSignal };
  try {
    // Without a policy, a Job would leave its Pods behind.
    return await run.client.delete(live, { ...options, propagation });
  } catch (error) {
    if (error instanceof ApiError && error.missing?.name === options.name) return undefined;
    throw error;
  }
}

export function withMetadata(
  object: KubeObject,
  fields: Partial<ObjectHead["metadata"]>,
): KubeObject {
  return withField(object, ["metadata"], { ...object.metadata, ...fields });
}
