// Gives a controller a moment to react to a write, where no observedGeneration shows that it has.
import { entriesAt, timeAt } from "../../health/conditions.js";
import { allConditionsOf } from "../../health/custom/condition-signs.js";
import { observedGenerationOf } from "../../health/lifecycle.js";
import { fieldAt } from "../../objects/field-path.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { appliedBy } from "../managed-fields/managers.js";

export const reactionTime = 3000;

/** The server's clock may be a little ahead. */
export function isRecent(time: number): boolean {
  return Math.abs(Date.now() - time) < reactionTime;
}

export function writeTimeOf(live: KubeObject, us: string): number {
  return timeAt(appliedBy(live, us), "time") || timeAt(live, "metadata", "creationTimestamp");
}

/** Times are to the second, so the run that wrote gives `written`, its write's resourceVersion. */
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
