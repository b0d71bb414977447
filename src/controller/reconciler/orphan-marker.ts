// Tells a deletion with `--cascade=orphan`, whose finalizer the garbage collector may remove before
// a reconcile sees it. It also takes the owner reference off an empty Secret that is kept for this.
import type { KubeClient } from "../../client/kube-client.js";
import { hasCode, ignoring } from "../../objects/errors.js";
import type { ObjectRef } from "../../objects/identity.js";
import { isManifest, secretKind } from "../../objects/kinds.js";
import type { KubeObject, ObjectHead } from "../../objects/kube-object.js";
import type { ReconcileRequest } from "./reconcile-scope.js";

export function isOrphaning({ metadata }: ObjectHead): boolean {
  return metadata.finalizers?.includes("orphan") ?? false;
}

export class OrphanMarker {
  /** The resource is known to have been orphaned. */
  isSeen = false;
  readonly #client: KubeClient;
  /** Where it was last written or looked for. */
  #ref: ObjectRef | undefined;
  #isWritten = false;

  constructor(client: KubeClient) {
    this.#client = client;
  }

  /** Once for a process, and again at a full check. A failure holds up no reconcile. */
  async write(request: ReconcileRequest): Promise<void> {
    if (this.#isWritten && !request.isFullCheck) return;
    const { resource, signal } = request;
    const ref = (this.#ref = markerOf(request));
    if (!ref) return;
    const { apiVersion, kind, metadata: owner } = resource;
    const ownerReferences = [{ apiVersion, kind, name: owner.name, uid: owner.uid }];
    const metadata = { name: ref.name, namespace: ref.namespace, ownerReferences };
    const marker = { ...secretKind, metadata, type: "keelson.dev/owner" };
    try {
      if (!(await this.#find(ref, signal))) await this.#client.create(marker, { signal });
      this.#isWritten = true;
    } catch (error) {
      this.#isWritten = hasCode(error, "Forbidden");
    }
  }

  async wasOrphaned(request: ReconcileRequest): Promise<boolean> {
    const ref = (this.#ref = markerOf(request));
    const marker = ref && (await this.#find(ref, request.signal));
    const isDisowned = !!marker && !marker.metadata.ownerReferences?.length;
    return (this.isSeen ||= isDisowned || isOrphaning(request.resource));
  }

  async delete(signal: AbortSignal): Promise<void> {
    const ref = this.#ref;
    if (ref) await this.#client.delete(ref, { ...ref, signal }).catch(unlessRefused);
    this.#ref = undefined;
  }

  #find(ref: ObjectRef, signal: AbortSignal): Promise<KubeObject | undefined> {
    return this.#client.find(ref, { ...ref, metadataOnly: true, signal }).catch(unlessRefused);
  }
}

/** A Manifest has none: a hub may have thousands, and `suspend` is the way to keep their sets. */
function markerOf({ resource, settings }: ReconcileRequest): ObjectRef | undefined {
  if (isManifest(resource)) return undefined;
  const { uid, namespace = settings.targetNamespace } = resource.metadata;
  return { ...secretKind, namespace, name: `keelson.owner.${uid}` };
}

/** An operator whose sets are elsewhere may have no rights over Secrets here. */
const unlessRefused = ignoring("Forbidden", "NotFound", "InvalidInput");
