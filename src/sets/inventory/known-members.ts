import { hasLabels } from "../../apply/owner.js";
import type { ApplyStep } from "../../apply/plan/apply-step.js";
import type { Run } from "../../apply/run.js";
import { KeelsonError } from "../../objects/errors.js";
import type { Observation } from "../plan/observation.js";
import type { SetIdentity } from "../set-identity.js";
import type { Member } from "./inventory.js";
import { findMembers, unprovenUid } from "./recovery.js";

/**
 * The members that a set had before this run. That is what its inventory lists, unless the inventory
 * was restored or is lost. A lost one shows by the set's labels on objects that the run has seen.
 */
export async function knownMembers(
  run: Run,
  set: SetIdentity,
  { stored, seen }: Observation,
  steps: readonly ApplyStep[],
): Promise<Map<string, Member>> {
  const members = new Map(stored?.inventory.members);
  const isLost = (): boolean =>
    [...seen.values(), ...steps.map(({ live }) => live)].some(
      (live) => live && !(live instanceof KeelsonError) && hasLabels(live, set.labels),
    );
  if (stored ? !stored.restored : !isLost()) return members;

  const refs = [...steps.map(({ desired }) => desired), ...members.values()].map(({ ref }) => ref);
  const namespaces = refs.map(({ namespace }) => namespace);
  for (const found of await findMembers(run, set, namespaces)) {
    // A restored inventory may be older than the cluster, but it does tell a member from a copy.
    const isCopy = stored && found.uid === unprovenUid;
    if (!members.has(found.id) && !isCopy) members.set(found.id, found);
  }
  return members;
}
