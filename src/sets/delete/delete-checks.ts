// Checks before a set is deleted: its CRDs' other instances, and a wrong namespace.
import { problemsError, type ObjectProblem } from "../../apply/changes.js";
import { DataGuards } from "../../apply/delete/data-guards.js";
import { OwnerGraph } from "../../apply/delete/owner-graph.js";
import type { Ordered } from "../../apply/input/order.js";
import { asRefusal, unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { describeProblem } from "../../objects/advice.js";
import { KeelsonError } from "../../objects/errors.js";
import { idOf, refOf } from "../../objects/identity.js";
import { isCrd } from "../../objects/kinds.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { count, listOf, someOf } from "../../objects/phrases.js";
import { inventoryLabel } from "../inventory/inventory-secret.js";
import type { MemberStep } from "../inventory/inventory.js";
import type { DeleteOptions } from "../options.js";
import { noSuchSet, type SetIdentity } from "../set-identity.js";

/** The instances need their operator, so they must go first. Without `deleteData`, this rejects. */
export async function outsideInstances(
  run: Run,
  steps: readonly MemberStep[],
  { deleteData }: DeleteOptions,
): Promise<Ordered[]> {
  const ours = steps.filter(({ reason }) => reason !== "NotOwned");
  const members = ours.flatMap(({ live }) => live ?? []);
  const deleting = new Map(members.map((live) => [live.metadata.uid ?? "", live]));
  const guards = new DataGuards(new OwnerGraph(run, deleting));
  const crds = ours.filter(
    ({ item, action }) => isCrd(item.ref) && (!deleteData || action === "deleted"),
  );
  const found = await run.map(crds, async ({ item: { ref }, live }) => {
    const isLive = live && !live.metadata.deletionTimestamp;
    const listed = isLive ? await guards.instancesOf(live).catch(asRefusal) : [];
    return listed instanceof KeelsonError
      ? { ref, instances: [], refusal: listed }
      : { ref, instances: listed.map(refOf) };
  });

  // Instances that can never be listed go with their CRD. A retryable error fails the run.
  const problems = found.flatMap(({ ref, instances, refusal }): ObjectProblem[] => {
    if (deleteData && !refusal?.retryable) return [];
    if (refusal) return [{ ref, message: refusal.message, retryable: refusal.retryable }];
    return instances.length > 0 ? [{ ref, message: someOf(instances) }] : [];
  });
  if (problems.length === 0) {
    return found.flatMap(({ instances }) =>
      instances.map((ref) => ({ id: idOf(ref), ref, dependsOn: [] })),
    );
  }
  const certain = problems.length === 1 ? "has" : "have";
  const have = found.some(({ refusal }) => refusal) ? "may have" : certain;
  const message = `${count(problems.length, "CRD")} of the set ${have} instances outside it, so nothing was deleted; ${deleteData ? "try again" : "delete them first"}`;
  const advice = deleteData ? undefined : ({ option: "deleteData" } as const);
  throw problemsError("Refused", describeProblem({ message, advice }, run.optionSyntax), problems);
}

/** For a set that was not found: rejects if another namespace has a set of that name. */
export async function refuseIfElsewhere(run: Run, set: SetIdentity): Promise<void> {
  const { found, isComplete } = await searchInventories(run, set);
  const namespaces = found.flatMap(({ metadata }) => metadata.namespace ?? []).sort();
  if (namespaces.length > 0) {
    const message = `${noSuchSet(set)}, but there is one in ${listOf(namespaces, 5)}. Nothing was deleted; name its namespace, as with -n ${namespaces[0]}`;
    throw new KeelsonError("NotFound", message, { object: set.inventory });
  }
  if (isComplete) return;
  const message = `you may not search every namespace for the set ${set.name}; if it is in another, name that with -n`;
  run.emit({ type: "warning", message });
}

/** If Secrets cannot be listed across the cluster, asks each namespace that the user can see. */
async function searchInventories(
  run: Run,
  set: SetIdentity,
): Promise<{ found: ObjectHead[]; isComplete: boolean }> {
  const { client, signal } = run;
  const options = { metadataOnly: true, signal };
  const labelSelector = `${inventoryLabel}=${set.name}`;
  const all = await client.list("Secret", { ...options, labelSelector }).catch(unlessOutage);
  if (all) return { found: all.items, isComplete: true };

  const namespaces = await client.list("Namespace", options).catch(unlessOutage);
  const { name } = set.inventory;
  const answers = await run.map(namespaces?.items ?? [], ({ metadata }) =>
    client
      .find("Secret", { ...options, name, namespace: metadata.name })
      .then((it) => (it?.metadata.labels?.[inventoryLabel] ? [it] : []), unlessOutage),
  );
  return {
    found: answers.flatMap((it) => it ?? []),
    isComplete: namespaces !== undefined && !answers.includes(undefined),
  };
}
