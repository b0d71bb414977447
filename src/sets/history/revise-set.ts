// Plans a run's revision, and warns where it does less than its user would expect.
import { sends } from "../../apply/plan/apply-step.js";
import type { Run } from "../../apply/run.js";
import { skipsHooks, warnOfSkippedHooks } from "../hooks/skipped-hooks.js";
import type { ApplyOptions } from "../options.js";
import type { SetIdentity } from "../set-identity.js";
import { planRevision, type Revising, type RevisionPlan } from "./plan-revision.js";

export async function reviseSet(
  run: Run,
  set: SetIdentity,
  given: Omit<Revising, "wantsHistory">,
  options: ApplyOptions,
): Promise<RevisionPlan> {
  const { input, before, members, steps } = given;
  const { message, rollbackOnFailure } = options;
  const warn = (message: string): void => run.emit({ type: "warning", message });
  const revising = { ...given, wantsHistory: !!message || !!rollbackOnFailure };
  const revision = await planRevision(set, revising, options);

  if (rollbackOnFailure && members.size > 0 && !before && steps.some(sends))
    warn("the set has no history yet, so a failure cannot be rolled back");
  if (input.isStored && input.rollbackOf !== undefined && !revision.isNew)
    warn(
      `the set already declares what revision ${input.rollbackOf} did; to go further back, name an earlier one`,
    );
  if (skipsHooks(options) && input.content.hasHooks) {
    const { history } = await planRevision(set, revising, {});
    warnOfSkippedHooks(run, input.hookObjects, history?.hooks);
  }
  return revision;
}
