// Deletes a Manifest's `spec.resource` before its set, and waits for the other instances of that
// kind, since they may need an operator in the set to finalize them.
import { isMarkedKeep } from "../../apply/input/annotations.js";
import { getLive } from "../../apply/live/live-state.js";
import { hasLabels } from "../../apply/owner.js";
import { asRefusal } from "../../apply/refusals.js";
import type { ChangeEntry } from "../../objects/change-set.js";
import { hasCode, KeelsonError } from "../../objects/errors.js";
import { refOf } from "../../objects/identity.js";
import { isCustom } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { someOf } from "../../objects/phrases.js";
import type { Hold, HookContext } from "../reconciler/options.js";
import { creatorAnnotation, creatorOf, locate } from "./default-resource.js";
import { setNameOf, targetNamespaceOf, type Manifest } from "./manifest-schema.js";

export function removeResource(
  manifest: Manifest,
  context: HookContext,
): Promise<Hold | undefined> {
  return awaitRemoval(manifest, context).catch((error: unknown) => {
    if (!hasCode(error, "UnknownKind", "NotFound")) throw error;
    // The set's deletion may have removed the CRD since discovery was read.
    context.cluster.client.discovery.invalidate();
    return awaitRemoval(manifest, context);
  });
}

async function awaitRemoval(manifest: Manifest, context: HookContext): Promise<Hold | undefined> {
  const { cluster, signal } = context;
  const located = context.inventory && (await locate(manifest, context));
  if (!located) return undefined;
  const { ref, object } = located;
  context.watch({ ...ref, name: undefined });

  const labels = cluster.manager.ownerLabels({
    name: setNameOf(manifest),
    namespace: targetNamespaceOf(manifest),
  });
  const live = await getLive({ client: cluster.client, signal }, ref, true);
  const isOurs =
    live &&
    creatorOfLive(live) === creatorOf(manifest) &&
    // Another set may have adopted it.
    (hasLabels(live, labels) || !cluster.manager.ownerOf(live));
  const { deleteData, resource } = manifest.spec;
  // The resource is never updated, so it lacks a `keep` that was added to the spec later.
  if (isOurs && resource && isMarkedKeep(resource) && !isMarkedKeep(live)) {
    const metadata = { uid: live.metadata.uid, annotations: { "keelson.dev/prune": "keep" } };
    await cluster.client.patch(ref, { ...ref, patch: { metadata }, metadataOnly: true, signal });
  }
  const [entry] = isOurs
    ? (await cluster.manager.delete([object], { deleteData, signal })).entries
    : [];
  const isKept = entry && entry.action !== "deleted";
  if (entry?.status) return remains(entry);
  if (!isCustom(ref)) return undefined;

  const query = { metadataOnly: true, signal };
  const crd = await cluster.client
    .find("CustomResourceDefinition", { ...query, name: located.crd })
    .catch(asRefusal);
  const deletesCrd = !(crd instanceof KeelsonError) && crd && hasLabels(crd, labels);
  if (deletesCrd && isKept) return remains(entry, "; to leave all in place, set deletion: Orphan");
  const { items } = await cluster.client.list(ref, query).catch((error: unknown) => {
    if (!hasCode(error, "Forbidden")) throw error;
    return cluster.client.list(ref, { ...query, namespace: ref.namespace });
  });
  // If the CRD stays, instances that another Manifest or set manages do not block.
  const isManaged = (it: KubeObject): boolean =>
    !deletesCrd && !!(creatorOfLive(it) ?? cluster.manager.ownerOf(it));
  // A member that an earlier reconcile released has lost its labels.
  const members = new Set([...(context.inventory?.members.values() ?? [])].map(({ uid }) => uid));
  const others = items.filter(
    (it) => !hasLabels(it, labels) && !members.has(it.metadata.uid) && !isManaged(it),
  );
  if (others.length === 0) return undefined;
  const message = `waits for ${someOf(others.map(refOf))} to be deleted, since they may need an operator in the set`;
  return { reason: "InstancesRemain", message };
}

function creatorOfLive({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[creatorAnnotation];
}

function remains({ subject, message }: ChangeEntry, advice = ""): Hold {
  return { reason: "ResourceRemains", message: `waits for ${subject}: ${message}${advice}` };
}
