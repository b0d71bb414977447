// Right after a write, a status may still be about what came before. Where no generation tells,
// the controller is given a moment to react before the status is believed.
import { entriesAt, timeAt } from "../../health/conditions.js";
import { allConditionsOf } from "../../health/custom/condition-signs.js";
import { observedGenerationOf } from "../../health/lifecycle.js";
import { fieldAt } from "../../objects/field-path.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { appliedBy } from "../managed-fields/managers.js";

export const reactionTime = 3000;

/** Whether a time of the server's is moments ago. Its clock may be a little ahead of ours. */
export function isRecent(time: number): boolean {
  return Math.abs(Date.now() - time) < reactionTime;
}

/** When a manager last changed the object, or else when that was created. */
export function writeTimeOf(live: KubeObject, us: string): number {
  return timeAt(appliedBy(live, us), "time") || timeAt(live, "metadata", "creationTimestamp");
}

/**
 * Whether nothing shows that an object's controller has seen its last write. Times are to the
 * second, so the run that wrote gives the resourceVersion of its write.
 */
export function hasNoReaction(live: KubeObject, us: string, written: string | undefined): boolean {
  const { generation, resourceVersion } = live.metadata;
  const writeTime = writeTimeOf(live, us);
  const observed = [
    observedGenerationOf(live),
    ...allConditionsOf(live).map((it) => it.observedGeneration),
  ];
  if (generation !== undefined && observed.includes(generation)) return false;
  const hasNewStatus = entriesAt(live, "metadata", "managedFields").some(
    (entry) => fieldAt(entry, "fieldsV1", "f:status") && timeAt(entry, "time") >= writeTime,
  );
  return resourceVersion === written || !hasNewStatus;
}
