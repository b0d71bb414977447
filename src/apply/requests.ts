// The create, patch and delete requests of a run, each with a precondition.
import { ApiError } from "../client/api-error.js";
import { withField } from "../objects/field-path.js";
import { refOf } from "../objects/identity.js";
import type { KubeObject, ObjectHead } from "../objects/kube-object.js";
import type { Run } from "./run.js";

/** How often an object is planned again while others keep changing it. */
export const mostAttempts = 8;

/** Never updates: no stored object has resourceVersion 1, so one that exists answers 409. */
export function create(run: Run, object: KubeObject, dryRun = false): Promise<KubeObject> {
  return run.client.apply(withMetadata(object, { resourceVersion: "1" }), {
    fieldManager: run.owner.field,
    metadataOnly: true,
    dryRun,
    signal: dryRun ? run.signal : run.writeSignal,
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
export async function deleteExactly(run: Run, live: KubeObject): Promise<KubeObject | undefined> {
  const { uid, resourceVersion } = live.metadata;
  const options = { ...refOf(live), uid, resourceVersion, signal: run.writeSignal };
  try {
    // Without a policy, a Job would leave its Pods behind.
    return await run.client.delete(live, { ...options, propagation: "Background" });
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
