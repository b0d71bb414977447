// Tells whose a set of another owner group is, so that the command line can work on it as they would.
import { managedFieldsOf, owns } from "../../apply/managed-fields/field-owners.js";
import { defaultOwner, ownerNameOf, type Owner } from "../../apply/owner.js";
import { KeelsonError } from "../../objects/errors.js";
import { refOf, subjectOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { someOf } from "../../objects/phrases.js";
import { shellWord } from "../../objects/shell-word.js";
import type { SetIdentity } from "../set-identity.js";
import type { Inventory } from "./inventory.js";

/** The inventory is of another owner group. */
export class OtherOwnerError extends KeelsonError {
  readonly owner: Owner;

  constructor(secret: KubeObject, inventory: Inventory, ours: Owner) {
    const object = refOf(secret);
    const message = `${subjectOf(object)} belongs to the owner group ${inventory.group}, not ${ours.group}; only a program of that group can apply the set`;
    super("Refused", message, { object });
    this.owner = { group: inventory.group, field: creatorOf(secret, inventory) ?? ours.field };
  }
}

/**
 * An inventory names no field manager, but its Secret is created by an apply, and then patched. A
 * tool that restored it has done only one of these, and its writes must not prove membership.
 */
function creatorOf(secret: KubeObject, { secretUid }: Inventory): string | undefined {
  const by = (operation: string): (string | undefined)[] =>
    managedFieldsOf(secret).flatMap((it) => (it.operation === operation ? [it.manager] : []));
  const isRestored = secretUid !== undefined && secretUid !== secret.metadata.uid;
  const creators = by("Apply").filter((it) => it !== undefined && owns(secret, it, ["type"]));
  return creators.find((it) => !isRestored || by("Update").includes(it));
}

/**
 * For a set without an inventory, of whose `labelled` objects none is proved ours. Labels get
 * copied, so they do not justify acting as another owner; but nor may the set be called gone.
 */
export function refuseOthersMembers(set: SetIdentity, labelled: readonly KubeObject[]): void {
  const found = labelled.flatMap((live) => {
    const owner = ownerIn(live, set);
    return owner && !live.metadata.deletionTimestamp ? [{ owner, ref: refOf(live) }] : [];
  });
  const owner = found[0]?.owner;
  if (!owner) return;
  const flags = `--owner-group ${owner.group} --field-manager ${shellWord(owner.field)}`;
  const message = `the set ${set.namespace}/${set.name} has no inventory, but its labels of the owner group ${owner.group} are on ${someOf(found.map(({ ref }) => ref))}. Nothing was changed; if no operator manages them any more, add ${flags}`;
  throw new KeelsonError("Refused", message, { object: set.inventory });
}

function ownerIn(live: KubeObject, set: SetIdentity): Owner | undefined {
  for (const label of Object.keys(live.metadata.labels ?? {})) {
    const group = label.replace(/\/name$/, "");
    const named = ownerNameOf({ ...defaultOwner, group }, live);
    const isOfSet = named?.name === set.name && named.namespace === set.namespace;
    if (!isOfSet || group === defaultOwner.group) continue;
    const field = managedFieldsOf(live).find(
      ({ operation, manager = "" }) =>
        operation === "Apply" && owns(live, manager, ["metadata", "labels", label]),
    )?.manager;
    if (field) return { group, field };
  }
  return undefined;
}
