// Works out which ownership transfers an apply needs, to leave exactly the desired fields.
import { fieldAt, withoutFields, type FieldPath } from "../../objects/field-path.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { isByHand } from "./classify-managers.js";
import { takeDerivedFields } from "./derived-fields.js";
import {
  applyEntryOf,
  forcedConflicts,
  keepingIgnored,
  owns,
  type DesiredFields,
  type ForcedConflict,
} from "./field-owners.js";
import { fieldKeysOf, type FieldKeys } from "./field-sets.js";
import { replicasPath } from "./left-to-others.js";
import { overwrittenFields } from "./overwritten-fields.js";
import { removedFields, takeRemovedFields } from "./removed-fields.js";
import { takeFromUndo } from "./rollout-undo.js";
import {
  disown,
  takeFields,
  takeFromFormerManager,
  takeFromInstallers,
  takeFromOwnUpdate,
  type ForeignField,
} from "./transfer-ownership.js";

interface MigrationContext {
  adopting: boolean;
  /** The object is a Namespace that the set did not create. */
  isShared: boolean;
  /** The same desired object was applied before. */
  wasApplied: boolean;
  /** The inventory's checksums of the fields that were last applied. */
  appliedFields: string | undefined;
  left: readonly FieldPath[];
}

export interface Migration {
  /** The live object with its new `managedFields`, or the same object if they do not change. */
  migrated: KubeObject;
  /** Whether `managedFields` must be written even if the apply changes no value. */
  isRequired: boolean;
  /** The object to apply, which leaves the ignored fields as they are. */
  sent: KubeObject;
  removed: FieldKeys[];
  overwritten: ForeignField[];
  /** The fields that are taken from other managers in order to remove them. */
  conflicts: ForcedConflict[];
}

export function migrateManagedFields(
  live: KubeObject,
  desired: DesiredFields,
  us: string,
  { adopting, isShared, wasApplied, appliedFields, left }: MigrationContext,
): Migration {
  const declared = withoutFields(desired.object, desired.ignore);
  const handedOver = adopting ? takeFromInstallers(live, us) : takeFromFormerManager(live, us);
  const owned = takeFromOwnUpdate(handedOver, declared, us);
  const notOurs = handedOver === live ? [] : left.filter((path) => !owns(live, us, path));
  // An input without `replicas` leaves the count to others, whatever the last tool applied.
  if (adopting && fieldAt(desired.object, ...replicasPath) === undefined)
    notOurs.push(replicasPath);
  const inherited = disown(owned, notOurs.map(fieldKeysOf), ({ manager }) => manager === us);
  const sent = keepingIgnored(desired.object, desired.ignore, inherited, us);
  const isNewInput = !wasApplied && !isShared;
  const overwritten = isNewInput ? overwrittenFields(inherited, desired, us, appliedFields) : [];
  const retaken = takeFields(
    inherited,
    overwritten.filter(({ by }) => isByHand(by)),
    us,
  );
  const undone = takeFromUndo(retaken, desired, us, { wasApplied, appliedFields });
  const taken = takeDerivedFields(undone, sent, us);
  return {
    // On a shared Namespace, other managers keep the fields that they co-own with us.
    migrated: isShared ? taken : takeRemovedFields(taken, sent, us),
    isRequired: handedOver !== live || !applyEntryOf(live, us) || !wasApplied,
    sent,
    overwritten,
    removed: removedFields(retaken === inherited ? live : retaken, sent, us),
    conflicts: undone === inherited ? [] : forcedConflicts(inherited, undone, us),
  };
}
