// Tells a deletion with `--cascade=orphan`, whose finalizer the garbage collector may remove before
// a reconcile sees it. It also takes the owner reference off an empty Secret that is kept for this.
import type { Cluster } from "../../cluster/cluster.js";
import type { OwnerReference } from "../../kubernetes/index.js";
import { hasCode } from "../../objects/errors.js";
import type { ObjectRef } from "../../objects/identity.js";
import { isManifest, secretKind } from "../../objects/kinds.js";
import type { KubeObject, ObjectHead } from "../../objects/kube-object.js";

export function isOrphaning({ metadata }: ObjectHead): boolean {
  return metadata.finalizers?.includes("orphan") ?? false;
}

export class OrphanMarker {
  /** The finalizer has been seen. */
  isSeen = false;
  readonly #hub: Cluster;
  readonly #owner: OwnerReference;
  /** Absent for a Manifest: a hub may have thousands, and `suspend` is the way to keep their sets. */
  readonly #ref: ObjectRef | undefined;
  #isWritten = false;

  constructor(hub: Cluster, resource: ObjectHead) {
    const { apiVersion, kind, metadata } = resource;
    const { name, uid = "", namespace = hub.context.namespace } = metadata;
    this.#hub = hub;
    this.#owner = { apiVersion, kind, name, uid };
    if (!isManifest(resource))
      this.#ref = { ...secretKind, namespace, name: `keelson.owner.${uid}` };
  }

  /** Once for a process, and again at a full check. */
  async write(isFullCheck: boolean, signal: AbortSignal): Promise<void> {
    if (!this.#ref || (this.#isWritten && !isFullCheck)) return;
    const { name, namespace } = this.#ref;
    const metadata = { name, namespace, ownerReferences: [this.#owner] };
    const marker = { ...secretKind, metadata, type: "keelson.dev/owner" };
    if (!(await this.#find(signal)))
      await this.#hub.client.create(marker, { signal }).catch(unlessRefused);
    this.#isWritten = true;
  }

  async wasOrphaned(signal: AbortSignal): Promise<boolean> {
    const marker = this.isSeen ? undefined : await this.#find(signal);
    return (this.isSeen ||= !!marker && !marker.metadata.ownerReferences?.length);
  }

  async delete(signal: AbortSignal): Promise<void> {
    const ref = this.#ref;
    if (ref) await this.#hub.client.delete(ref, { ...ref, signal }).catch(unlessRefused);
  }

  async #find(signal: AbortSignal): Promise<KubeObject | undefined> {
    const ref = this.#ref;
    const query = { metadataOnly: true, signal };
    return ref && this.#hub.client.find(ref, { ...ref, ...query }).catch(unlessRefused);
  }
}

/** An operator whose sets are elsewhere may have no rights over Secrets here. */
function unlessRefused(error: unknown): undefined {
  if (!hasCode(error, "Forbidden", "NotFound", "Conflict", "Rejected")) throw error;
}
