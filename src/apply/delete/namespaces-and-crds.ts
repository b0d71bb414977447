// The guard that keeps a Namespace or CRD, whatever the flags, while objects that stay need it.
import { groupKindOf, idOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import { isCrd, isNamespace } from "../../objects/kinds.js";
import type { Ordered } from "../input/order.js";
import { kindDefinedBy } from "../input/scopes.js";
import { getLive } from "../live/live-state.js";
import type { Run } from "../run.js";
import { leaves } from "./delete-step.js";
import type { Guard } from "./plan-deletes.js";

/** The objects that stay are `refs`, and those that the run has kept so far. */
export const needed =
  (refs: readonly ObjectRef[]): Guard<Ordered> =>
  async (live, item, { run, decided }) => {
    if (!isNamespace(live) && !isCrd(live)) return undefined;
    const spared = decided
      .filter((it) => !leaves(it) || it.reason === "Keep")
      .map(({ item }) => item.ref);
    const { id, ref } = item;
    const kind = isCrd(live) && (item.defines ?? (await kindOfLive(run, ref)));
    const user = [...refs, ...spared].find(
      (it) =>
        idOf(it) === id || (isCrd(live) ? groupKindOf(it) === kind : it.namespace === ref.name),
    );
    if (!user) return undefined;
    const message = idOf(user) === id ? "it is protected" : `${subjectOf(user)} needs it`;
    return { action: "kept", reason: "InUse", message };
  };

async function kindOfLive(run: Run, ref: ObjectRef): Promise<string | undefined> {
  const crd = await getLive(run, ref);
  return crd && kindDefinedBy(crd);
}
