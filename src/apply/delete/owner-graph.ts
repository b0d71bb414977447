// Follows ownerReferences as the garbage collector does.
import { Memo } from "../../async/memo.js";
import type { OwnerReference } from "../../kubernetes/index.js";
import { groupKindOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { whereServed } from "../live/live-state.js";
import type { Run } from "../run.js";
import { Claims } from "./claims.js";

/** Caches every read, so a graph serves only one batch of deletions. */
export class OwnerGraph {
  readonly #cache = new Memo();
  readonly remember = this.#cache.once.bind(this.#cache);

  /** `deleting` is what the run deletes anyway, by UID. */
  constructor(
    readonly run: Run,
    readonly deleting: ReadonlyMap<string, KubeObject> = new Map(),
    readonly claims = new Claims(run),
  ) {}

  #owner(of: KubeObject, reference: OwnerReference): Promise<KubeObject | undefined> {
    const { apiVersion, kind, name, uid } = reference;
    return this.remember(`${groupKindOf(reference)} ${uid}`, async () => {
      const { client, signal } = this.run;
      const { namespace } = of.metadata;
      const owner = await whereServed(this.run, { apiVersion, kind }, (it) =>
        client.find(it, { name, namespace, metadataOnly: true, quiet: true, signal }),
      );
      return owner?.metadata.uid === uid ? owner : undefined;
    });
  }

  /** The UIDs of the owners, and of theirs. `onError` may pass over an owner that cannot be read. */
  async ancestorsOf(
    object: KubeObject,
    onError?: (error: unknown) => undefined,
  ): Promise<Set<string>> {
    const found = new Set<string>();
    const queue = [object];
    for (const dependent of queue) {
      for (const reference of dependent.metadata.ownerReferences ?? []) {
        if (found.has(reference.uid)) continue;
        found.add(reference.uid);
        const owner = await this.#owner(dependent, reference).catch(onError);
        if (owner) queue.push(owner);
      }
    }
    return found;
  }

  /** Whether the object, or every one of its owners, is in `deleting`, passes `alsoGoes` or is gone. */
  async goesAnyway(
    object: KubeObject,
    alsoGoes?: (object: KubeObject) => boolean,
    visited: readonly string[] = [],
  ): Promise<boolean> {
    const { uid = "", ownerReferences = [] } = object.metadata;
    if (this.deleting.has(uid) || alsoGoes?.(object)) return true;
    if (ownerReferences.length === 0 || visited.includes(uid)) return false;
    for (const reference of ownerReferences) {
      const owner = await this.#owner(object, reference);
      if (owner && !(await this.goesAnyway(owner, alsoGoes, [...visited, uid]))) return false;
    }
    return true;
  }
}
