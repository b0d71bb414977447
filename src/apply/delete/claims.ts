// Lists PersistentVolumeClaims once for many batches of deletions, and can keep that list current.
import { interruptible } from "../../async/interruption.js";
import { Memo } from "../../async/memo.js";
import { isCustom, isStatefulSet, pvcKind } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Run } from "../run.js";

interface Listed {
  byUid: Map<string | undefined, KubeObject>;
  /** Whether later callers may use it. Settles once the server has answered its watch. */
  isCurrent: Promise<boolean> | boolean;
}

/** Whether a controller may create claims for such an object at any moment. */
export function makesClaims(kind: Pick<KubeObject, "apiVersion" | "kind">): boolean {
  return isStatefulSet(kind) || isCustom(kind);
}

export class Claims {
  readonly #listed = new Memo<Promise<Listed>>();

  /** With `watchUntil`, a list is reused only while a watch adds each change to it. */
  constructor(
    private readonly run: Run,
    private readonly watchUntil?: AbortSignal,
  ) {}

  /** The metadata of those that are not terminating, in one namespace or in all. */
  async in(namespace: string | undefined): Promise<KubeObject[]> {
    const key = namespace ?? "";
    const earlier = await this.#listed.get(key)?.catch(() => undefined);
    const isCurrent = await interruptible(Promise.resolve(earlier?.isCurrent), [this.run.signal]);
    if (!isCurrent) this.#listed.delete(key);
    const { byUid } = await this.#listed.once(key, () => this.#list(namespace));
    return [...byUid.values()].filter(({ metadata }) => !metadata.deletionTimestamp);
  }

  async #list(namespace: string | undefined): Promise<Listed> {
    const { client, signal } = this.run;
    const scope = { namespace, metadataOnly: true };
    const { items, resourceVersion } = await client.list(pvcKind, { ...scope, signal });
    const byUid = new Map(items.map((it: KubeObject) => [it.metadata.uid, it]));
    const listed: Listed = { byUid, isCurrent: true };
    if (!this.watchUntil) return listed;

    const follow = async (onOpen: () => void): Promise<void> => {
      const options = { ...scope, onOpen, signal: this.watchUntil };
      for await (const { type, object } of client.changes(pvcKind, options, resourceVersion)) {
        const claim = object as KubeObject;
        if (type === "DELETED") byUid.delete(claim.metadata.uid);
        else if (type !== "BOOKMARK") byUid.set(claim.metadata.uid, claim);
      }
    };
    listed.isCurrent = new Promise((resolve) => {
      // However the watch ends, as when it is forbidden, the next caller lists again.
      const end = (): void => resolve((listed.isCurrent = false));
      follow(() => resolve(true)).then(end, end);
    });
    return listed;
  }
}
