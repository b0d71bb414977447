import { isCustom } from "../../apply/kinds.js";
import { lookAt } from "../../apply/observe.js";
import { bears } from "../../apply/owner.js";
import { asRefusal, someOf } from "../../apply/problems.js";
import { hasCode, KeelsonError } from "../../objects/errors.js";
import { refOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Hold, HookContext } from "../reconciler/options.js";
import { setNameOf, targetNamespaceOf, type Manifest } from "./manifest-schema.js";
import { creatorAnnotation, creatorOf, locate } from "./default-resource.js";

/** The resource goes first, and any other instance must go too, while their operator still runs. */
export function removeResource(
  manifest: Manifest,
  context: HookContext,
): Promise<Hold | undefined> {
  return awaitRemoval(manifest, context).catch((error: unknown) => {
    if (!hasCode(error, "UnknownKind", "NotFound")) throw error;
    // Its CRD may have gone since discovery was read, as it does when the set's deletion is under way.
    context.cluster.client.discovery.invalidate();
    return awaitRemoval(manifest, context);
  });
}

async function awaitRemoval(manifest: Manifest, context: HookContext): Promise<Hold | undefined> {
  const { cluster, signal } = context;
  const located = await locate(manifest, context);
  if (!located) return undefined;
  const { ref, object } = located;
  context.watch({ ...ref, name: undefined });

  const creatorOfLive = (live?: KubeObject): string | undefined =>
    live?.metadata.annotations?.[creatorAnnotation];
  if (
    creatorOfLive(await lookAt({ client: cluster.client, signal }, ref, true)) ===
    creatorOf(manifest)
  ) {
    const { deleteData } = manifest.spec;
    const [entry] = (await cluster.manager.delete([object], { deleteData, signal })).entries;
    if (entry && (entry.action !== "deleted" || entry.status)) {
      return { reason: "ResourceRemains", message: `waits for ${entry.subject}: ${entry.message}` };
    }
  }
  if (!isCustom(ref)) return undefined;

  const query = { metadataOnly: true, signal };
  const labels = cluster.manager.ownerLabels({
    name: setNameOf(manifest),
    namespace: targetNamespaceOf(manifest),
  });
  const crd = await cluster.client
    .find("CustomResourceDefinition", { ...query, name: located.crd })
    .catch(asRefusal);
  const takesCrdAlong = !(crd instanceof KeelsonError) && crd && bears(crd, labels);
  const { items } = await cluster.client.list(ref, query).catch((error: unknown) => {
    if (!hasCode(error, "Forbidden")) throw error;
    return cluster.client.list(ref, { ...query, namespace: ref.namespace });
  });
  // Where the CRD stays, what another Manifest keeps is that one's affair.
  const isKept = (it: KubeObject): boolean =>
    !takesCrdAlong && !!(creatorOfLive(it) ?? cluster.manager.ownerOf(it));
  const others = items.filter((it) => !bears(it, labels) && !isKept(it));
  if (others.length === 0) return undefined;
  const message = `waits for ${someOf(others.map(refOf))} to be deleted, since they may need an operator in the set`;
  return { reason: "InstancesRemain", message };
}
