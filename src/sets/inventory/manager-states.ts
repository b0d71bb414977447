// Reads how the resources that manage sets are doing. An inventory knows nothing of a reconcile
// that failed before it wrote, as when the source cannot be read.
import { sharedNamespace, whereServed } from "../../apply/live/live-state.js";
import { unlessOutage } from "../../apply/refusals.js";
import type { KubeClient } from "../../client/kube-client.js";
import { conditionOf, textAt } from "../../health/conditions.js";
import { groupBy } from "../../objects/grouping.js";
import { groupKindOf, idOf, refOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { isKnownSuspended } from "./managed-by.js";

interface Verdict {
  outcome: "Running" | "Failed";
  cause: string;
}

/** By id, with one list for each kind. Those that are ready, or may not be listed, are left out. */
export async function unreadyManagers(
  client: KubeClient,
  refs: readonly ObjectRef[],
  signal: AbortSignal = new AbortController().signal,
): Promise<Map<string, Verdict>> {
  const verdicts = new Map<string, Verdict>();
  for (const group of groupBy(refs, groupKindOf).values()) {
    const [kind] = group;
    if (!kind) continue;
    const options = { namespace: sharedNamespace(group), quiet: true, signal };
    const listing = whereServed({ client, signal }, kind, (it) => client.list(it, options));
    for (const live of (await listing.catch(unlessOutage))?.items ?? []) {
      const verdict = verdictOn(live);
      if (verdict) verdicts.set(idOf(refOf(live)), verdict);
    }
  }
  return verdicts;
}

function verdictOn(live: KubeObject): Verdict | undefined {
  const ready = conditionOf(live, "Ready");
  if (ready?.status !== "False" || isKnownSuspended(live)) return undefined;
  const state = textAt(live, "status", "state");
  return {
    outcome: state === "Processing" || state === "Deleting" ? "Running" : "Failed",
    cause: `${subjectOf(refOf(live))} is not ready: ${ready.message ?? ready.reason}`,
  };
}
