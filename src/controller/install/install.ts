import type { Cluster } from "../../cluster/cluster.js";
import type { ChangeSet } from "../../objects/change-set.js";
import { KeelsonError } from "../../objects/errors.js";
import { idOf, refOf } from "../../objects/identity.js";
import type { ObjectSet } from "../../sets/object-set.js";
import type { ApplyOptions } from "../../sets/options.js";
import { installObjects, namespaceObject, type InstallOptions } from "./install-objects.js";
import { readInstalled } from "./installed.js";
import { upgraded, withSettings } from "./upgrade.js";

/**
 * Applies an installation as `set`, keeping what was set on one that exists. Installing only the
 * CRDs leaves a controller as it is.
 */
export async function install(
  cluster: Cluster,
  set: ObjectSet,
  options: Omit<InstallOptions, "namespace">,
  run: ApplyOptions,
): Promise<ChangeSet> {
  const { namespace } = set;
  await refuseSecond(cluster, set, run.signal);
  const { image } = options;
  // The inventory needs the namespace. As a member, it goes again with the set.
  const release = [...installObjects({ ...options, namespace }), namespaceObject(namespace)];
  const installed = await readInstalled(cluster, set, release, run.signal);
  if (image === undefined) {
    const objects = release.map((it) => withSettings(it, installed.others.get(idOf(refOf(it)))));
    return set.apply(objects, { ...run, prune: false });
  }
  // Changing the number of shards replaces every Deployment, which may be most of the set.
  const objects = upgraded(installed, { ...options, namespace, image });
  return set.apply(objects, { ...run, maxDeletes: "100%" });
}

/** Adopting another namespace's installation would leave its controller running, without rights. */
async function refuseSecond(cluster: Cluster, set: ObjectSet, signal?: AbortSignal): Promise<void> {
  const options = { name: "manifests.keelson.dev", metadataOnly: true, signal };
  const crd = await cluster.client.find("CustomResourceDefinition", options);
  const first = crd && cluster.manager.ownerOf(crd);
  if (first?.name !== set.name || first.namespace === set.namespace) return;
  const { namespace } = first;
  if (!(await cluster.objectSet(first.name, { namespace }).inventory({ signal }))) return;
  const message = `Keelson is installed in ${namespace}; pass -n ${namespace} to upgrade it, or uninstall it first`;
  throw new KeelsonError("Refused", message);
}
