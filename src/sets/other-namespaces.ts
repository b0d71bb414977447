// Searches other namespaces for a set that was not found, in case `-n` was forgotten.
import { unlessOutage } from "../apply/refusals.js";
import type { Run } from "../apply/run.js";
import { KeelsonError } from "../objects/errors.js";
import type { ObjectHead } from "../objects/kube-object.js";
import { listOf } from "../objects/phrases.js";
import { inventoryLabel } from "./inventory/inventory-secret.js";
import { noSuchSet, type SetIdentity } from "./set-identity.js";

/** For a set that was not found: rejects if another namespace has a set of that name. */
export async function refuseIfElsewhere(run: Run, set: SetIdentity): Promise<void> {
  const { found, isComplete } = await searchInventories(run, set);
  const namespaces = found.flatMap(({ metadata }) => metadata.namespace ?? []).sort();
  if (namespaces.length > 0) {
    const message = `${noSuchSet(set)}, but there is one in ${listOf(namespaces, 5)}. Nothing was changed; name its namespace, as with -n ${namespaces[0]}`;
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
