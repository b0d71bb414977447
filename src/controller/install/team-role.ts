// Builds the ClusterRole that lets a team write Manifests and Fleets, and decides whether it
// aggregates into `edit` and `admin`.
import type { PolicyRule } from "../../kubernetes/index.js";
import { rbacVersion } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";

export const teamRoleName = "keelson-edit";

/** Records `--no-aggregate-roles`, so that an upgrade keeps it. */
const aggregateAnnotation = "keelson.dev/aggregate-roles";

/** Never `view`, which may not read Secrets: a spec can hold them. */
const aggregationLabels = ["edit", "admin"].map(
  (role) => `rbac.authorization.k8s.io/aggregate-to-${role}`,
);

/** No status: it holds what the controller has approved, rolled out and stored, and is trusted. */
const rules: readonly PolicyRule[] = [
  {
    apiGroups: ["keelson.dev"],
    resources: ["manifests", "fleets"],
    verbs: ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"],
  },
];

export function teamRole(): KubeObject {
  const metadata = { name: teamRoleName };
  return { apiVersion: rbacVersion, kind: "ClusterRole", metadata, rules };
}

export function isTeamRole({ kind, metadata }: KubeObject): boolean {
  return kind === "ClusterRole" && metadata.name === teamRoleName;
}

export function isAggregated({ metadata }: KubeObject): boolean {
  return aggregationLabels.some((label) => metadata.labels?.[label] === "true");
}

/** Whether only `--allow-exec` has kept the role from aggregating. */
export function isWithheld(role: KubeObject): boolean {
  return !isAggregated(role) && role.metadata.annotations?.[aggregateAnnotation] !== "false";
}

/**
 * A Manifest acts as an account of its namespace, as a Pod does. But where Secrets may run plugins,
 * its author gets the controller's cloud identity too, so the role must be bound on purpose.
 */
export function withAggregation(
  role: KubeObject,
  { wanted, allowsExec }: { wanted: boolean | undefined; allowsExec: boolean },
): KubeObject {
  const { labels = {}, annotations = {}, ...rest } = role.metadata;
  const isWanted = wanted ?? annotations[aggregateAnnotation] !== "false";
  const edited = (
    map: Record<string, string>,
    keys: string[],
    value: string | false,
  ): [string, string][] => [
    ...Object.entries(map).filter(([key]) => !keys.includes(key)),
    ...(value ? keys.map((key): [string, string] => [key, value]) : []),
  ];
  const maps = Object.entries({
    labels: edited(labels, aggregationLabels, isWanted && !allowsExec && "true"),
    annotations: edited(annotations, [aggregateAnnotation], !isWanted && "false"),
  }).flatMap(([name, entries]) =>
    entries.length > 0 ? [[name, Object.fromEntries(entries)] as const] : [],
  );
  return { ...role, metadata: { ...rest, ...Object.fromEntries(maps) } };
}
