// Installs or upgrades the controller as an object set, keeping the settings that users made.
import { isDeepStrictEqual } from "node:util";
import type { Cluster } from "../../cluster/cluster.js";
import type { PolicyRule, Subject } from "../../kubernetes/index.js";
import type { ChangeSet } from "../../objects/change-set.js";
import { invalidInput, KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { idOf, refOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { ObjectSet } from "../../sets/object-set.js";
import type { ApplyOptions } from "../../sets/options.js";
import { controllerPodOf, copyForShard, shardNamed } from "./deployment.js";
import {
  configured,
  defaultObjects,
  namespaceObject,
  type InstallOptions,
} from "./install-objects.js";
import { readInstalled, type Installed } from "./installed.js";
import { allowsExec } from "./settings.js";
import { isTeamRole, isWithheld } from "./team-role.js";

interface InstallRun extends ApplyOptions {
  /** Told what the installation now consists of. */
  onApplied?: (objects: readonly KubeObject[]) => void;
}

/** Leaves an installed controller as it is. */
export async function installCrds(
  cluster: Cluster,
  set: ObjectSet,
  run: ApplyOptions,
): Promise<ChangeSet> {
  await refuseSecond(cluster, set, run.signal);
  // The inventory needs the namespace. As a member, it goes again with the set.
  const fresh = [...defaultObjects({}), namespaceObject(set.namespace)];
  const { others } = await readInstalled(cluster, set, fresh, run.signal);
  const objects = fresh.map((it) => withSettings(it, others.get(idOf(refOf(it)))));
  return set.apply(objects, { ...run, prune: false });
}

/** Without an image, it changes the settings of the installed one. */
export async function install(
  cluster: Cluster,
  set: ObjectSet,
  given: Omit<InstallOptions, "namespace">,
  { onApplied, ...run }: InstallRun,
): Promise<ChangeSet> {
  const { namespace } = set;
  await refuseSecond(cluster, set, run.signal);
  const wanted = defaultObjects({ namespace, image: "" });
  const installed = await readInstalled(cluster, set, wanted, run.signal);
  const running = installed.deployments.flatMap((it) => controllerPodOf(it) ?? []);
  const image = given.image ?? running[0]?.container.image;
  if (image === undefined)
    throw invalidInput(`no controller is installed in ${namespace}; name its image with --image`);
  const options = { ...given, namespace, image };
  const base = upgraded(installed, options);
  const objects = configured(base, options);

  // Server-side apply removes only what we own, and a setting may have been made with kubectl.
  if (given.unset && running.length > 0) {
    const unchanged = [...installed.others.values(), ...installed.deployments];
    await set.apply(unchanged, { ...run, onEvent: undefined, wait: false, prune: false });
  }
  // Changing the number of shards replaces every Deployment, which may be most of the set.
  const apply = (these: KubeObject[], more?: ApplyOptions): Promise<ChangeSet> =>
    set.apply(these, { ...run, maxDeletes: "100%", ...more });
  // After a rollout that did not finish, such Pods outlast the flag in their Deployment.
  const execStillRuns =
    running.some(({ pod }) => allowsExec(pod)) ||
    [...installed.others.values()].filter(isTeamRole).some(isWithheld);
  const meanwhile = configured(base, options, { execStillRuns });
  const changes = await apply(meanwhile);
  // The role aggregates only once the Pods that run plugins have been replaced.
  const aggregatesNow = run.wait !== false && !isDeepStrictEqual(meanwhile, objects);
  if (aggregatesNow) await apply(objects, { onEvent: undefined });
  onApplied?.(aggregatesNow ? objects : meanwhile);
  return changes;
}

/** Adopting another namespace's installation would leave its controller running without RBAC. */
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

/** The given options and the new CRDs and RBAC, over what is installed. Added objects stay. */
function upgraded(installed: Installed, options: InstallOptions & { image: string }): KubeObject[] {
  const { deployments, others } = installed;
  // While the number of shards changes, the newest Deployments are those that were last asked for.
  const countOf = (it: KubeObject | undefined): number | undefined =>
    it && shardNamed(it.metadata.name)?.count;
  const newest = deployments
    .filter((it) => countOf(it) === countOf(deployments[0]))
    .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name, "en", { numeric: true }));
  const shards = options.shards ?? countOf(newest[0]) ?? installed.shards;

  const fresh = defaultObjects({ ...options, shards });
  const objects = fresh.map((object) => {
    const shard = object.kind === "Deployment" && shardNamed(object.metadata.name);
    if (!shard) return withSettings(object, others.get(idOf(refOf(object))));
    const model =
      newest.find((it) => shardNamed(it.metadata.name)?.index === shard.index) ?? newest[0];
    return model ? copyForShard(model, shard, options) : object;
  });
  const freshIds = new Set(fresh.map((it) => idOf(refOf(it))));
  return [...objects, ...[...others].flatMap(([id, it]) => (freshIds.has(id) ? [] : [it]))];
}

/** The new object with the installed one's metadata and extra fields, rules and subjects. */
function withSettings(fresh: KubeObject, installed: KubeObject | undefined): KubeObject {
  if (!installed) return fresh;
  const object: KubeObject = { ...installed, ...fresh, metadata: installed.metadata };
  const rules = fieldAt<PolicyRule[]>(fresh, "rules");
  const subjects = fieldAt<Subject[]>(fresh, "subjects");
  if (rules) {
    const own = fieldAt<PolicyRule[]>(installed, "rules") ?? [];
    object.rules = [...rules, ...own.filter((it) => !rules.some((rule) => covers(rule, it)))];
  }
  if (subjects) {
    const own = fieldAt<Subject[]>(installed, "subjects") ?? [];
    const isNew = (it: Subject): boolean => !subjects.some((other) => isDeepStrictEqual(other, it));
    object.subjects = [...subjects, ...own.filter(isNew)];
  }
  return object;
}

function covers(rule: PolicyRule, other: PolicyRule): boolean {
  return (["apiGroups", "resources", "verbs", "nonResourceURLs"] as const).every((field) =>
    (other[field] ?? []).every((item) => rule[field]?.includes(item)),
  );
}
