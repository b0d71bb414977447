// Uninstalls the controller: stops it, orphans Manifests and Fleets, and deletes the installation.
import {
  collectChanges,
  emitChanges,
  entryOf,
  runToChangeSet,
  type Changes,
} from "../../apply/changes.js";
import type { RunOptions } from "../../apply/options.js";
import { defaultOwner } from "../../apply/owner.js";
import type { Run } from "../../apply/run.js";
import { requireStatus } from "../../apply/wait/not-healthy.js";
import { watchTermination } from "../../apply/wait/watch-health.js";
import type { KubeClient } from "../../client/kube-client.js";
import type { Cluster } from "../../cluster/cluster.js";
import type { ChangeEntry, ChangeSet } from "../../objects/change-set.js";
import { hasCode, ignoring, KeelsonError } from "../../objects/errors.js";
import { refOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import { isCrd, isFleet, isNamespace } from "../../objects/kinds.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { someOf } from "../../objects/phrases.js";
import { deleteSet } from "../../sets/delete/delete-set.js";
import type { ObjectSet } from "../../sets/object-set.js";
import { fleetKind } from "../fleet/fleet-schema.js";
import { manifestKind } from "../manifest/manifest-schema.js";
import { finalizerOf } from "../reconciler/managed-by.js";
import { shardNamed } from "./deployment.js";
import { recordManifestsGone } from "./record-manifests-gone.js";

interface UninstallOptions extends RunOptions {
  /** Delete Manifests and Fleets, and leave their sets in place. */
  orphan?: boolean;
}

const finalizer = finalizerOf(defaultOwner);
const attempts = 20;
const orphaned = { message: "its objects stay" };

/** A dry run of `uninstall`. */
export async function planUninstall(
  cluster: Cluster,
  set: ObjectSet,
  options: UninstallOptions,
): Promise<ChangeEntry[]> {
  const { members, resources } = await readInstallation(cluster, set, options);
  const spared = { message: "unless it holds something else" };
  return [
    ...resources.map((ref) => entryOf(ref, "deleted", orphaned)),
    ...members.map((it) =>
      isNamespace(it) && it.action === "deleted" ? { ...it, ...spared } : it,
    ),
  ];
}

/** Safe to run again after a failure. */
export function uninstall(
  cluster: Cluster,
  set: ObjectSet,
  options: UninstallOptions,
): Promise<ChangeSet> {
  const { name, namespace } = set;
  return runToChangeSet(cluster.context, options, { set: name, namespace }, (run) =>
    collectChanges([], async (add) => {
      const { members, resources } = await readInstallation(cluster, set, options);
      const controllers = members.filter(
        (it) => it.kind === "Deployment" && it.action === "deleted",
      );
      // Deleted in the foreground, a Deployment is gone only once its Pods are.
      add(await deleteAndWait(run, controllers, (ref) => deleteIfThere(run, ref, "Foreground")));
      if (resources.some(({ kind }) => kind === manifestKind.kind))
        await recordManifestsGone(run, cluster);
      add(await orphanResources(run, members, options));
      add(await deleteLeases(run, namespace));
      add(await deleteSet(run, set.identity, {}));
    }),
  );
}

async function readInstallation(
  { client }: Cluster,
  set: ObjectSet,
  { orphan, signal, timeout }: UninstallOptions,
): Promise<{ members: ChangeEntry[]; resources: ObjectRef[] }> {
  // With `deleteData`, instances of the CRDs do not fail the dry run.
  const { entries } = await set.delete({ dryRun: true, deleteData: true, signal, timeout });
  const members = entries.filter(({ apiVersion }) => apiVersion !== manifestKind.apiVersion);
  if (members.length === 0) {
    const message = `'keelson install' made no installation in the namespace ${set.namespace}; name another with -n`;
    throw new KeelsonError("NotFound", message);
  }
  return { members, resources: await resourcesOf({ client, signal }, members, orphan) };
}

/** The Manifests and Fleets, unless their CRDs have passed to another installation. */
async function resourcesOf(
  { client, signal }: Pick<Run, "client"> & { signal?: AbortSignal },
  members: readonly ChangeEntry[],
  orphan: boolean | undefined,
): Promise<ObjectRef[]> {
  const crds = members.filter(
    (it) => isCrd(it) && it.reason !== "NotOwned" && it.reason !== "Replaced",
  );
  const kinds = [fleetKind, manifestKind].filter(({ kind }) =>
    crds.some(({ name }) => name === `${kind.toLowerCase()}s.keelson.dev`),
  );
  const lists = await Promise.all(
    kinds.map((kind) => client.list(kind, { metadataOnly: true, signal })),
  );
  const resources = lists.flatMap(({ items }) => items.map(refOf));
  if (orphan || resources.length === 0) return resources;
  const message = `the controller still manages ${someOf(resources)}; delete every Fleet and Manifest first, or pass --orphan to leave their objects in place`;
  throw new KeelsonError("Refused", message);
}

function deleteAndWait(
  run: Run,
  entries: readonly ChangeEntry[],
  remove: (ref: ObjectRef) => Promise<void>,
): Promise<Changes> {
  run.emit({ type: "phase", phase: "delete", total: entries.length });
  return collectChanges([], async (add) => {
    await run.map(entries, (entry) => remove(entry).then(() => add(emitChanges(run, [entry]))));
    const awaited = entries.map((ref) => ({ ref }));
    requireStatus(run, await watchTermination(run, awaited, {}), "NotFound");
  });
}

/** Deletes Fleets last, or the garbage collector would delete their Manifests. */
function orphanResources(
  run: Run,
  members: readonly ChangeEntry[],
  { orphan }: UninstallOptions,
): Promise<Changes> {
  const { client, signal } = run;
  return collectChanges([], async (add) => {
    const fleets = (await resourcesOf(run, members, orphan)).filter(isFleet);
    // A Fleet that is not suspended would create its Manifests again.
    const suspend = { patch: { spec: { suspend: true } }, signal };
    await run.map(fleets, (it) =>
      client.patch(it, { ...it, ...suspend }).catch(ignoring("NotFound")),
    );
    for (;;) {
      const resources = await resourcesOf(run, members, orphan);
      if (resources.length === 0) return;
      const next = resources.every(isFleet) ? resources : resources.filter((it) => !isFleet(it));
      const entries = next.map((ref) => entryOf(ref, "deleted", orphaned));
      add(await deleteAndWait(run, entries, (ref) => deleteWithoutCleanup(client, ref, signal)));
    }
  });
}

/** The controller's Leases are not members, and would block deleting the Namespace. */
async function deleteLeases(run: Run, namespace: string): Promise<Changes> {
  const { items } = await run.client.list("Lease", { namespace, signal: run.signal });
  const leases = items.map(refOf).filter(({ name }) => shardNamed(name));
  await run.map(leases, (ref) => deleteIfThere(run, ref, "Background"));
  const entries = leases.map((ref) => entryOf(ref, "deleted"));
  return emitChanges(run, entries);
}

async function deleteIfThere(
  run: Run,
  ref: ObjectRef,
  propagation: "Foreground" | "Background",
): Promise<void> {
  await run.client
    .delete(ref, { ...ref, propagation, signal: run.signal })
    .catch(ignoring("NotFound"));
}

/**
 * Skips cleanup: the delete requires a version without the finalizer, so it fails if a controller adds the
 * finalizer back first. None can be added afterwards.
 */
export async function deleteWithoutCleanup(
  client: KubeClient,
  ref: ObjectRef,
  signal: AbortSignal | undefined,
): Promise<void> {
  const target = { ...ref, metadataOnly: true, signal };
  for (let attempt = 0; attempt < attempts; attempt++) {
    try {
      let live: ObjectHead | undefined = await client.find(ref, target);
      if (!live) return;
      const { finalizers = [], resourceVersion } = live.metadata;
      if (finalizers.includes(finalizer)) {
        const others = finalizers.filter((it) => it !== finalizer);
        const patch = { metadata: { resourceVersion, finalizers: others } };
        live = await client.patch(ref, { ...target, patch });
      }
      await client.delete(ref, { ...target, resourceVersion: live.metadata.resourceVersion });
      return;
    } catch (error) {
      if (!hasCode(error, "Conflict", "NotFound")) throw error;
    }
  }
  const message = `${subjectOf(ref)} keeps changing; stop the controller that still runs, and try again`;
  throw new KeelsonError("Conflict", message, { object: ref });
}
