import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { KeelsonError } from "../../objects/errors.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { inventoryLabel } from "../inventory/inventory-secret.js";
import { noSuchSet, type SetIdentity } from "../set-identity.js";

const mostNamed = 5;

/** For a set that is not in the context's namespace: rejects if another has a set of that name. */
export async function refuseNamesakes(run: Run, set: SetIdentity): Promise<void> {
  const { found, isComplete } = await searchInventories(run, set);
  const namespaces = found.flatMap(({ metadata }) => metadata.namespace ?? []).sort();
  if (namespaces.length > 0) {
    const rest = namespaces.length > mostNamed ? ` and ${namespaces.length - mostNamed} more` : "";
    throw new KeelsonError(
      "NotFound",
      `${noSuchSet(set)}, but there is one in ${namespaces.slice(0, mostNamed).join(", ")}${rest}. Nothing was deleted; name its namespace, as with -n ${namespaces[0]}`,
      { object: set.inventory },
    );
  }
  if (isComplete) return;
  const message = `you may not search every namespace for the set ${set.name}; if it is in another, name that with -n`;
  run.emit({ type: "warning", message });
}

/** Where Secrets cannot be listed across the cluster, it asks each namespace that the user can see. */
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
