// Says which keys a change to a watched object enqueues: its own, its owner's, or a function's.
import { invalidInput } from "../objects/errors.js";
import { groupKindOf } from "../objects/identity.js";
import type { ObjectHead } from "../objects/kube-object.js";
import { Informer, type ObjectChange } from "./informer.js";
import { keyOf } from "./key.js";

/**
 * The keys that {@link Controller.watch} enqueues. `ownedBy` and `mapTo` apply to the object both
 * as it was and as it is, so they cover a deletion, and a move from one owner to another.
 */
export type WatchKeys<T, Owner extends ObjectHead = ObjectHead> =
  | ((change: ObjectChange<T>) => Iterable<string>)
  | {
      /** The object's controlling owner, if this informer holds it. */
      ownedBy: Informer<Owner>;
    }
  | {
      /** The keys of whatever depends on the object. */
      mapTo(this: void, object: T): readonly string[];
    };

export function keysFunctionOf<T extends ObjectHead, Owner extends ObjectHead>(
  keys: WatchKeys<T, Owner> = { mapTo: (object) => [keyOf(object)] },
): (change: ObjectChange<T>) => Iterable<string> {
  if (typeof keys === "function") return keys;
  const mapTo = "ownedBy" in keys ? ownerKeyIn(keys.ownedBy) : keys.mapTo;
  if (!mapTo) throw invalidInput("a watch takes a function, { ownedBy } or { mapTo }");
  return ({ before, after }) => new Set([before, after].flatMap((it) => (it ? mapTo(it) : [])));
}

/**
 * A reference does not say whether the owner has a namespace, but the cache does. An owner that
 * is not cached yet is enqueued by its own watch when it arrives. The UID is not compared, since
 * an owner may be waiting for its predecessor's child to go.
 */
function ownerKeyIn<Owner extends ObjectHead>(
  owners: Informer<Owner>,
): (object: ObjectHead) => string[] {
  if (!(owners instanceof Informer)) throw invalidInput("ownedBy takes the informer of the owners");
  const groupKind = groupKindOf(owners.kind);
  return ({ metadata: { namespace, ownerReferences } }) => {
    const reference = ownerReferences?.find((it) => it.controller);
    if (!reference || groupKindOf(reference) !== groupKind || !owners.isStarted) return [];
    const { name } = reference;
    const owner = owners.get({ namespace, name }) ?? owners.get({ name });
    return owner ? [keyOf(owner)] : [];
  };
}
