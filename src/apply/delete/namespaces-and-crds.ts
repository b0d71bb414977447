// The guard that keeps a Namespace or CRD, whatever the flags, while objects that stay need it.
import { groupKindOf, idOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import { isCrd, isNamespace } from "../../objects/kinds.js";
import type { Ordered } from "../input/order.js";
import { kindDefinedBy } from "../input/scopes.js";
import { getLive } from "../live/live-state.js";
import { leaves } from "./delete-step.js";
import type { Guard } from "./plan-deletes.js";

/** The objects that stay are `refs`, and those that the run has kept so far. */
export const neededNamespaceOrCrd =
  (refs: readonly ObjectRef[]): Guard<Ordered> =>
  async (live, item, { run, decided }) => {
    if (!isNamespace(live) && !isCrd(live)) return undefined;
    const kept = decided
      .filter((it) => !leaves(it) || it.reason === "Keep")
      .map(({ item }) => item.ref);
    const { id, ref } = item;
    // A CRD that was given as a bare reference does not say what it defines.
    const kind =
      isCrd(live) &&
      (item.defines ?? (await getLive(run, ref).then((crd) => crd && kindDefinedBy(crd))));
    const user = [...refs, ...kept].find(
      (it) =>
        idOf(it) === id || (isCrd(live) ? groupKindOf(it) === kind : it.namespace === ref.name),
    );
    if (!user) return undefined;
    const message = idOf(user) === id ? "it is protected" : `${subjectOf(user)} needs it`;
    return { action: "kept", reason: "InUse", message };
  };
