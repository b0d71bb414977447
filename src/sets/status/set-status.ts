// Reads or awaits the health of a set's members, and of the Manifest that manages the set.
import { getLive } from "../../apply/live/live-state.js";
import { hasLabels } from "../../apply/owner.js";
import { asRefusal } from "../../apply/refusals.js";
import { hasTimedOut, signalToExplain, withRun, type Run } from "../../apply/run.js";
import { LiveHealth } from "../../apply/wait/live-health.js";
import { isSuspended, SourceHealth } from "../../apply/wait/source-health.js";
import { watchHealth, type Awaited } from "../../apply/wait/watch-health.js";
import { textAt } from "../../health/conditions.js";
import { failed, inProgress, unknown } from "../../health/results.js";
import { withStoredChecks } from "../../health/stored-checks.js";
import { describeProblem, type Problem } from "../../objects/advice.js";
import type { HealthEntry } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import type { Health } from "../../objects/health.js";
import { groupKindOf, subjectOf } from "../../objects/identity.js";
import { isManifest, isNamespace, isSecret } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { someOf } from "../../objects/phrases.js";
import { readInventory, type Stored } from "../inventory/inventory-secret.js";
import { refsOf, type Inventory, type Member } from "../inventory/inventory.js";
import { managingRefOf } from "../inventory/managed-by.js";
import { otherSetOf, takesItOver } from "../plan/ownership.js";
import { outcomeOfExpired } from "../plan/unchanged.js";
import { noSuchSet, type SetIdentity } from "../set-identity.js";

/** The health of a set. */
export interface SetStatus {
  /** The set's name. */
  set: string;
  /** The set's namespace. */
  namespace: string;
  /** Whether every member is `Current`, but for those that an apply would not await. */
  healthy: boolean;
  /** An entry for each member, and one for the managing Manifest unless it is `Current`. */
  entries: HealthEntry[];
}

export async function statusOfSet(run: Run, set: SetIdentity, wait: boolean): Promise<SetStatus> {
  const stored = await readInventory(run, set);
  const health = stored && (await healthOfManifest(run, set, stored.inventory, wait));
  if (!health) return statusOfMembers(run, set, stored, wait);

  // The revision that the Manifest has applied meanwhile may have other members.
  const again = async (run: Run, wait = false): Promise<SetStatus> =>
    statusOfMembers(run, set, await readInventory(run, set), wait);
  if (health.status === "Current") return again(run, wait);
  const members = await (hasTimedOut(run)
    ? withRun(run, { signal: signalToExplain(run) }, {}, again)
    : again(run));
  const ref = managingRefOf(stored.inventory);
  const entry = { ...ref, subject: subjectOf(ref), ...health };
  return { ...members, healthy: false, entries: [...members.entries, entry] };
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
  return { set: name, namespace, healthy, entries: [...entries, ...others] };
}

/** An apply awaits neither what has left the input, nor what the input says to leave alone. */
function isCounted({ unawaited, held, left, skip }: Member): boolean {
  return (!unawaited || !!held) && !left && !skip;
}

/**
 * Until the Manifest has applied its source, healthy members may be of the previous revision.
 * Undefined if no Manifest counts: it is gone, on another cluster, or suspended with nothing new.
 */
async function healthOfManifest(
  run: Run,
  set: SetIdentity,
  inventory: Inventory,
  wait: boolean,
): Promise<Health | undefined> {
  const [ref, details] = [managingRefOf(inventory), inventory.claimantDetails];
  // The controller asks during a reconcile, whose outcome the Manifest does not show yet.
  if (!isManifest(ref) || !ref.namespace || inventory.deleted || run.nonBlocking) return undefined;
  const live = await getLive(run, ref).catch(asRefusal);
  const isRefused = live instanceof KeelsonError;
  // A hub may be one of its own managed clusters.
  if (details?.remote && (isRefused || !live || live.metadata.uid !== details.resource?.uid)) {
    const owner = details.fleet ? `fleet/${details.fleet}` : `manifest/${ref.name}`;
    const message = `only the members are checked, since the set is managed from another cluster; to await its present source, run there: keelson reconcile ${owner} -n ${ref.namespace}`;
    if (!details.state) run.emit({ type: "warning", message });
    return undefined;
  }
  if (isRefused) {
    const message = `manages the set, and cannot be read to tell whether it has applied its source: ${live.message}`;
    return { status: "Unknown", message };
  }
  if (!live || !(details?.remote ?? manages(live, set))) return undefined;

  if (isSuspended(live)) {
    const behind = await new SourceHealth(run, { resolvesTags: true }).behind(live);
    if (behind?.status !== "InProgress") return behind;
    return { status: "Failed", message: `is suspended, and ${behind.message}` };
  }
  if (!wait) return new LiveHealth(run).of(live);
  run.emit({ type: "phase", phase: "wait", total: 1 });
  const [entry] = await watchHealth(run, [{ ref }], {});
  return entry && { status: entry.status, message: entry.message };
}

/** A Manifest that was recreated under the same name may be for another set. */
function manages(manifest: KubeObject, set: SetIdentity): boolean {
  const { name, namespace } = manifest.metadata;
  return (
    (textAt(manifest, "spec", "setName") ?? name) === set.name &&
    (textAt(manifest, "spec", "targetNamespace") ?? namespace) === set.namespace &&
    !textAt(manifest, "spec", "cluster", "secret")
  );
}

const rereadAfter = 900;

/** Overrides a member's health where an apply would fail on it, however healthy the object is. */
function healthOverrides(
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
