// Keeps a member that has left the input for another set's, until that set has taken it over.
import type { LiveState } from "../../apply/live/live-state.js";
import { hasLabels } from "../../apply/owner.js";
import { KeelsonError } from "../../objects/errors.js";
import { idOf } from "../../objects/identity.js";
import { omissionsOf } from "../../objects/origin.js";
import type { Member, MemberStep } from "../inventory/inventory.js";
import type { SetPlan } from "../plan/set-plan.js";
import type { SetIdentity } from "../set-identity.js";

export async function movingMembers(
  departed: readonly Member[],
  { input, seen }: Pick<SetPlan, "input"> & { seen: ReadonlyMap<string, LiveState> },
  { labels }: SetIdentity,
  signal: AbortSignal,
): Promise<MemberStep[]> {
  const ours = departed.filter(({ id }) => {
    const live = seen.get(id);
    return live && !(live instanceof KeelsonError) && hasLabels(live, labels);
  });
  const omissions = ours.length > 0 ? omissionsOf(input.content.objects) : [];
  const messages = new Map<string, string>();
  for (const omission of omissions) {
    for await (const { ref, message } of omission.elsewhere?.(signal) ?? []) {
      // The scope of its kind is not known there, so both ids count.
      messages.set(idOf(ref), message).set(idOf({ ...ref, namespace: undefined }), message);
    }
  }
  return ours.flatMap((item): MemberStep[] => {
    const message = messages.get(item.id);
    return message ? [{ item, action: "kept", reason: "Moving", message, isFinal: true }] : [];
  });
}
