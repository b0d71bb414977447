import { isDeepStrictEqual } from "node:util";
import type { PolicyRule, Subject } from "kubernetes-types/rbac/v1.js";
import { fieldAt } from "../../objects/field-path.js";
import { idOf, refOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { movedTo, shardNamed } from "./deployment.js";
import { installObjects, type InstallOptions } from "./install-objects.js";
import type { Installed } from "./installed.js";

/**
 * An installation's objects after an upgrade: the options that are given, the release's CRDs and
 * rights, and otherwise what was set. Objects that were added to the set stay in it.
 */
export function upgraded(
  installed: Installed,
  options: InstallOptions & { image: string },
): KubeObject[] {
  const { deployments, others } = installed;
  // While the number of shards changes, the newest Deployments are those that were last asked for.
  const countOf = (it: KubeObject | undefined): number | undefined =>
    it && shardNamed(it.metadata.name)?.count;
  const newest = deployments
    .filter((it) => countOf(it) === countOf(deployments[0]))
    .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name, "en", { numeric: true }));
  const shards = options.shards ?? countOf(newest[0]) ?? installed.shards;

  const release = installObjects({ ...options, shards });
  const objects = release.map((object) => {
    const shard = object.kind === "Deployment" && shardNamed(object.metadata.name);
    if (!shard) return withSettings(object, others.get(idOf(refOf(object))));
    const model =
      newest.find((it) => shardNamed(it.metadata.name)?.index === shard.index) ?? newest[0];
    return model ? movedTo(model, shard, options) : object;
  });
  const released = new Set(release.map((it) => idOf(refOf(it))));
  return [...objects, ...[...others].flatMap(([id, it]) => (released.has(id) ? [] : [it]))];
}

/** The release's object with the installed one's metadata, further fields, rules and subjects. */
export function withSettings(release: KubeObject, installed: KubeObject | undefined): KubeObject {
  if (!installed) return release;
  const object: KubeObject = { ...installed, ...release, metadata: installed.metadata };
  const rules = fieldAt<PolicyRule[]>(release, "rules");
  const subjects = fieldAt<Subject[]>(release, "subjects");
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
