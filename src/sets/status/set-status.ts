import type { Run } from "../../apply/run.js";
import { watchHealth, type Awaited } from "../../apply/wait/watch-health.js";
import { withStoredChecks } from "../../health/stored-checks.js";
import type { HealthEntry } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import { isSecret } from "../../objects/kinds.js";
import { someOf } from "../../objects/phrases.js";
import type { Stored } from "../inventory/inventory-secret.js";
import type { Member } from "../inventory/inventory.js";
import { outcomeOfExpired } from "../plan/unchanged.js";
import { noSuchSet, type SetIdentity } from "../set-identity.js";
import { statusWithClaimant } from "./manifest-status.js";
import { memberVerdicts } from "./member-health.js";

/** The health of a set. */
export interface SetStatus {
  /** The set's name. */
  set: string;
  /** The set's namespace. */
  namespace: string;
  /** Whether every member is `Current`, but for those that an apply would not await. */
  healthy: boolean;
  /** An entry for each member, and one for the Manifest that keeps the set unless it is `Current`. */
  entries: HealthEntry[];
}

export async function statusOfSet(run: Run, set: SetIdentity, wait: boolean): Promise<SetStatus> {
  return statusWithClaimant(run, set, wait, statusOfMembers);
}

async function statusOfMembers(
  given: Run,
  set: SetIdentity,
  stored: Stored | undefined,
  wait: boolean,
): Promise<SetStatus> {
  const { name, namespace, labels } = set;
  if (!stored) throw new KeelsonError("NotFound", noSuchSet(set), { object: set.inventory });
  const { members, deleted } = stored.inventory;
  if (deleted) {
    const kept = someOf([...members.values()].map(({ ref }) => ref));
    const message = `the set ${name} in the namespace ${namespace} was deleted; it kept ${kept}`;
    throw new KeelsonError("NotFound", message, { object: set.inventory });
  }
  const healthChecker = await withStoredChecks(given.healthChecker, stored.inventory.healthChecks);
  const run = { ...given, healthChecker };
  const all = [...members.values()];
  const overrule = memberVerdicts(run, set, stored);
  const awaitedOf = (member: Member): Awaited => ({
    ref: member.ref,
    ifAbsent: member.job && (() => outcomeOfExpired(run, member)),
    overrule: isCounted(member) ? (live) => overrule(member, live) : undefined,
    need: member.mustWork && "successor",
  });
  const counted = all.filter(isCounted).map(awaitedOf);
  const uncounted = all.filter((member) => !isCounted(member)).map(awaitedOf);
  const waiting = {
    labels,
    awaitAbsent: true,
    secrets: all.map(({ ref }) => ref).filter(isSecret),
  };
  if (wait) run.emit({ type: "phase", phase: "wait", total: counted.length });
  const [entries, others] = await Promise.all([
    watchHealth(run, counted, { ...waiting, checkOnce: !wait }),
    watchHealth(run, uncounted, { ...waiting, checkOnce: true }),
  ]);
  const healthy = entries.every(({ status }) => status === "Current");
  return { set: name, namespace, healthy, entries: [...entries, ...others] };
}

/** An apply awaits neither what has left the input, nor what the input says to leave alone. */
function isCounted({ unawaited, held, left, skip }: Member): boolean {
  return (!unawaited || !!held) && !left && !skip;
}
