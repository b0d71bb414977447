// Overrides a member's health where an apply would fail on it, however healthy the object is:
// its last change is not written, or it no longer belongs to the set.
import { hasLabels } from "../../apply/owner.js";
import type { Run } from "../../apply/run.js";
import { failed, inProgress, unknown } from "../../health/results.js";
import { describeProblem, type Problem } from "../../objects/advice.js";
import type { Health } from "../../objects/health.js";
import { groupKindOf } from "../../objects/identity.js";
import { isNamespace } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { readInventory, type Stored } from "../inventory/inventory-secret.js";
import type { Member } from "../inventory/inventory.js";
import { otherSetOf, takesItOver } from "../plan/ownership.js";
import type { SetIdentity } from "../set-identity.js";

const rereadAfter = 900;

export function healthOverrides(
  run: Run,
  set: SetIdentity,
  first: Stored,
): (member: Member, live: KubeObject) => Promise<Health | undefined> {
  const checked = new Set(first.inventory.healthChecks?.map(groupKindOf));
  let latest = { stored: Promise.resolve<Stored | undefined>(first), at: performance.now() };
  /** Only the inventory shows that a concurrent run has written a member. */
  const reread = (): Promise<Stored | undefined> => {
    const at = performance.now();
    if (at - latest.at > rereadAfter) latest = { stored: readInventory(run, set), at };
    return latest.stored;
  };

  return async (member, live) => {
    if (member.held || isUnwritten(member, first)) {
      const stored = await reread();
      const now = stored?.inventory.members.get(member.id);
      if (now?.held) {
        return failed(
          "keelson.dev/apply: skip held back its last change; remove that label or annotation from it, or from what it depends on, and apply again",
        );
      }
      if (stored && now && isUnwritten(now, stored)) {
        return stored.lock || stored.inventory.claimant
          ? inProgress("its latest change has not been applied yet")
          : failed("the last apply stopped before it had written this; apply the set again");
      }
    }
    if (checked.has(groupKindOf(live)) && !run.healthChecker.checkFor(live)) {
      return unknown(
        "the program that applied the set checks this kind by a function; ask that program, or pass --health-checks",
      );
    }
    if (hasLabels(live, set.labels) || isNamespace(live)) return undefined;
    const other = otherSetOf(live, set, run.owner);
    const isReplaced = member.uid !== undefined && member.uid !== live.metadata.uid;
    if (!other && !isReplaced) return undefined;
    const problem: Partial<Problem> = other
      ? {
          message: `it now belongs to ${other}; take it out of this set's input`,
          advice: { option: "adopt" },
        }
      : { message: "another object has taken its name", advice: takesItOver };
    return failed(describeProblem(problem, run.optionSyntax));
  };
}

/** A restore drops the versions, and format 1 some digests. Only a pending write lacks both. */
function isUnwritten({ digest, resourceVersion }: Member, { restored }: Stored): boolean {
  return !restored && digest === undefined && resourceVersion === undefined;
}
