import type { FieldPath } from "../../objects/field-path.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Desired } from "../input/desired.js";
import { fromOverwrites, overwrittenFields, type Overwritten } from "./applied-fields.js";
import { ofDerivedFields } from "./derived-fields.js";
import type { FieldKeys } from "./field-sets.js";
import { forcedConflicts, leavingAlone, owns, type ForcedConflict } from "./managers.js";
import { fromHandEdits, removedFields } from "./removed-fields.js";
import { fromUndo } from "./rollout-undo.js";
import { disown, fromFormerName, fromInstallers } from "./transfers.js";

interface Circumstances {
  adopting: boolean;
  /** The object is a Namespace that the set only found in place. */
  isShared: boolean;
  /** This very input has been applied before. */
  wasApplied: boolean;
  /** The fields that the last apply had, as the inventory has them. */
  appliedFields: string | undefined;
  /** The declared fields that are left to other managers. */
  left: readonly FieldPath[];
}

/** How `managedFields` must change for an apply to leave exactly what is declared. */
export interface Migration {
  /** The live object with the new record. It is the live object itself if nothing changes. */
  migrated: KubeObject;
  /** Whether the record must be stored even if the apply then changes no value. */
  isRequired: boolean;
  /** The declared object, with the ignored fields as they are. */
  sent: KubeObject;
  /** The fields that left the input. */
  removed: FieldKeys[];
  /** Those of them that another manager had changed, and so taken over. */
  overwritten: Overwritten[];
  /** The fields that are taken from other managers in order to remove them. */
  conflicts: ForcedConflict[];
}

export function migrateManagedFields(
  live: KubeObject,
  desired: Pick<Desired, "object" | "ignore">,
  us: string,
  { adopting, isShared, wasApplied, appliedFields, left }: Circumstances,
): Migration {
  const owned = adopting ? fromInstallers(live, us) : fromFormerName(live, us);
  const notOurs = owned === live ? [] : left.filter((path) => !owns(live, us, path));
  const inherited = disown(owned, notOurs, ({ manager }) => manager === us);
  const sent = leavingAlone(desired.object, desired.ignore, inherited, us);
  const isNewInput = !wasApplied && !isShared;
  const overwritten = isNewInput ? overwrittenFields(inherited, desired, us, appliedFields) : [];
  const retaken = fromOverwrites(inherited, overwritten, us);
  const undone = fromUndo(retaken, desired, us, { wasApplied, appliedFields });
  const claimed = ofDerivedFields(undone, sent, us);
  return {
    // What others have set on a shared object is theirs, though we declared the same for a while.
    migrated: isShared ? claimed : fromHandEdits(claimed, sent, us),
    isRequired: inherited !== live || !wasApplied,
    sent,
    overwritten,
    removed: removedFields(retaken === inherited ? live : retaken, sent, us),
    conflicts: undone === inherited ? [] : forcedConflicts(inherited, undone, us),
  };
}
