// The guard that keeps the bindings of a ServiceAccount that is still in use.
import type { Guard } from "../../apply/delete/plan-deletes.js";
import { getLive } from "../../apply/live/live-state.js";
import type { Subject } from "../../kubernetes/index.js";
import { fieldAt } from "../../objects/field-path.js";
import { idOf, subjectOf } from "../../objects/identity.js";
import { isBinding } from "../../objects/kinds.js";
import type { Member } from "../inventory/inventory.js";

/**
 * A ServiceAccount that `isRequired` keeps also keeps the bindings that leave with it.
 * Removing only a binding still revokes at once.
 */
export function rightsOfKeptAccount(
  departed: readonly Member[],
  isRequired: Guard<Member>,
): Guard<Member> {
  const accounts = new Map(
    departed.filter(({ ref }) => ref.kind === "ServiceAccount").map((it) => [it.id, it]),
  );

  return async (binding, { ref }, context) => {
    if (accounts.size === 0 || !isBinding(binding) || binding.metadata.deletionTimestamp)
      return undefined;
    const subjects = fieldAt<Subject[]>(await getLive(context.run, ref), "subjects") ?? [];
    for (const { kind, name, namespace = ref.namespace } of subjects) {
      const account = accounts.get(idOf({ apiVersion: "v1", kind, name, namespace }));
      const live = account && (await getLive(context.run, account.ref, true));
      if (!live || !(await isRequired(live, account, context))) continue;
      const message = `${subjectOf(account.ref)} is still in use`;
      return { action: "kept", reason: "InUse", message };
    }
    return undefined;
  };
}
