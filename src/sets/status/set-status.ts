// Reads or awaits the health of a set, for `keelson status`.
import { hasTimedOut, signalToExplain, withRun, type Run } from "../../apply/run.js";
import { healthEntryOf, watchHealth, type Awaited } from "../../apply/wait/watch-health.js";
import { withStoredChecks } from "../../health/stored-checks.js";
import type { HealthEntry } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import { isSecret } from "../../objects/kinds.js";
import { someOf } from "../../objects/phrases.js";
import { HistoryReader } from "../history/history-reader.js";
import { readInventory, type Stored } from "../inventory/inventory-secret.js";
import { refsOf, type Member } from "../inventory/inventory.js";
import { managingRefOf } from "../inventory/managed-by.js";
import { outcomeOfExpired } from "../plan/unchanged.js";
import { noSuchSet, type SetIdentity } from "../set-identity.js";
import { healthOverrides } from "./health-overrides.js";
import { healthOfHooks } from "./hook-health.js";
import { healthOfManifest } from "./manifest-health.js";

/** The health of a set. */
export interface SetStatus {
  /** The set's name. */
  set: string;
  /** The set's namespace. */
  namespace: string;
  /** Whether every member is `Current`, but for those that an apply would not await, and no hook is due. */
  healthy: boolean;
  /** An entry for each member, and one for the managing Manifest unless it is `Current`, or for a hook that is due. */
  entries: HealthEntry[];
}

export async function statusOfSet(run: Run, set: SetIdentity, wait: boolean): Promise<SetStatus> {
  const stored = await readInventory(run, set);
  if (!run.nonBlocking) await new HistoryReader(run, set, Promise.resolve(stored)).maskCurrent();
  const health = stored && (await healthOfManifest(run, set, stored.inventory, wait));
  // The controller asks during a reconcile, which reports the hooks itself.
  const hasHooksDue = !!stored?.inventory.history?.hooks && !run.nonBlocking;
  if (!health && !hasHooksDue) return statusOfMembers(run, set, stored, wait);
  const entry = health
    ? healthEntryOf(managingRefOf(stored.inventory), health)
    : await healthOfHooks(run, set, stored, wait);

  // The revision that has been applied meanwhile may have other members.
  const again = async (run: Run, wait = false): Promise<SetStatus> =>
    statusOfMembers(run, set, await readInventory(run, set), wait);
  if (!entry || entry.status === "Current") return again(run, wait);
  const members = await (hasTimedOut(run)
    ? withRun(run, { signal: signalToExplain(run) }, {}, again)
    : again(run));
  return { ...members, healthy: false, entries: [...members.entries, entry].map(run.mask.entry) };
}

async function statusOfMembers(
  given: Run,
  set: SetIdentity,
  stored: Stored | undefined,
  wait: boolean,
): Promise<SetStatus> {
  const { name, namespace, labels } = set;
  if (!stored) throw new KeelsonError("NotFound", noSuchSet(set), { object: set.inventory });
  const { members, deleted, healthChecks } = stored.inventory;
  const all = [...members.values()];
  if (deleted) {
    const message = `the set ${name} in the namespace ${namespace} was deleted; it kept ${someOf(refsOf(all))}`;
    throw new KeelsonError("NotFound", message, { object: set.inventory });
  }
  const healthChecker = await withStoredChecks(given.healthChecker, healthChecks);
  const run = { ...given, healthChecker };
  const overrule = healthOverrides(run, set, stored);
  const awaitedOf = (member: Member): Awaited => ({
    ref: member.ref,
    ifAbsent: member.job && (() => outcomeOfExpired(run, member)),
    overrule: isCounted(member) ? (live) => overrule(member, live) : undefined,
    need: member.mustWork && "successor",
  });
  const counted = all.filter(isCounted).map(awaitedOf);
  const uncounted = all.filter((member) => !isCounted(member)).map(awaitedOf);
  const secrets = refsOf(all).filter(isSecret);
  const waiting = { labels, awaitAbsent: true, secrets };
  if (wait) run.emit({ type: "phase", phase: "wait", total: counted.length });
  const [entries, others] = await Promise.all([
    watchHealth(run, counted, { ...waiting, checkOnce: !wait }),
    watchHealth(run, uncounted, { ...waiting, checkOnce: true }),
  ]);
  const healthy = entries.every(({ status }) => status === "Current");
  return { set: name, namespace, healthy, entries: [...entries, ...others].map(run.mask.entry) };
}

/** An apply awaits neither what has left the input, nor what the input says to leave alone. */
function isCounted({ unawaited, held, left, skip }: Member): boolean {
  return (!unawaited || !!held) && !left && !skip;
}
