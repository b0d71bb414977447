// Finds the desired fields whose live value an apply must keep: replicas that an autoscaler sets,
// the size of a volume that was expanded, and empty Secret keys that another field manager has filled in.
import { fieldAt, type FieldPath } from "../../objects/field-path.js";
import { idOf, refOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import { isSecret, isStatefulSet, kindIn } from "../../objects/kinds.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { hasLabels, type Labels } from "../owner.js";
import { unlessOutage } from "../refusals.js";
import type { Run } from "../run.js";
import { managedFieldsOf, ownersOf, owns, type DesiredFields } from "./field-owners.js";
import { startsWith } from "./field-sets.js";
import { claimTemplatesPath, grows, shrinks, sizesOf, withSizes } from "./volume-sizes.js";

interface LeftField {
  path: FieldPath;
  /** Who sets the field, as a message names them. */
  holder: string;
}

export const replicasPath: FieldPath = ["spec", "replicas"];

const autoscalerKinds = [
  { apiVersion: "keda.sh/v1alpha1", kind: "ScaledObject" },
  { apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler" },
];
export const isAutoscaler = kindIn("HorizontalPodAutoscaler.autoscaling", "ScaledObject.keda.sh");

export function scaleTargetOf(object: KubeObject): ObjectRef | undefined {
  if (!isAutoscaler(object)) return undefined;
  const text = (key: string): string =>
    String(fieldAt<string>(object, "spec", "scaleTargetRef", key) ?? "");
  return {
    apiVersion: text("apiVersion") || "apps/v1",
    kind: text("kind") || "Deployment",
    namespace: object.metadata.namespace,
    name: text("name"),
  };
}

export function scales(autoscaler: KubeObject, workload: ObjectRef): boolean {
  const target = scaleTargetOf(autoscaler);
  return !!target && idOf(target) === idOf(workload);
}

export function leavesReplicas({ object, ignore }: DesiredFields): boolean {
  const isIgnored = ignore.some((path) => startsWith(replicasPath, path));
  return isIgnored || fieldAt(object, ...replicasPath) === undefined;
}

export async function fieldsLeftToOthers(
  run: Run,
  { object: desired, ignore }: DesiredFields,
  live: KubeObject,
  labels: Labels | undefined,
): Promise<LeftField[]> {
  if (isSecret(live)) return filledPlaceholders(desired, live, run.owner.field);
  const expanded = expandedByOthers(desired, live, run.owner.field);
  if (ignore.some((path) => startsWith(replicasPath, path))) return expanded;
  // An autoscaler with the set's labels has left the input, or the replicas would be ignored.
  const isOurs = (autoscaler: KubeObject): boolean => !!labels && hasLabels(autoscaler, labels);
  const [wanted, actual] = [desired, live].map((it) => fieldAt(it, ...replicasPath));
  // Omitting a field that we own resets it too.
  const changes =
    wanted === undefined ? owns(live, run.owner.field, replicasPath) : wanted !== actual;
  const holder = changes && actual !== undefined && (await autoscalerOf(run, live, isOurs));
  return holder ? [...expanded, { path: replicasPath, holder }] : expanded;
}

/** A volume cannot shrink, and one that is larger than requested meets the request. */
function expandedByOthers(desired: KubeObject, live: KubeObject, us: string): LeftField[] {
  const sizes = sizesOf(desired, live);
  const expanded = sizes.find(shrinks);
  if (!expanded || sizes.some(grows)) return [];
  // A StatefulSet's claim templates are one field, which is left only if the rest of it is as declared.
  const path = isStatefulSet(live) ? claimTemplatesPath : expanded.path;
  const rest = withSizes(desired, sizes, "actual");
  if (owns(live, us, path) || !isWithin(fieldAt(rest, ...path), fieldAt(live, ...path))) return [];
  const manager = ownersOf(live, path)[0]?.manager ?? "unknown";
  return [{ path, holder: `"${manager}", which expanded it to ${expanded.actual}` }];
}

/** Whether `live` is `desired` with defaults. */
function isWithin(desired: unknown, live: unknown): boolean {
  if (typeof desired !== "object") return desired === live;
  if (Array.isArray(desired) && Array.isArray(live) && desired.length !== live.length) return false;
  return Object.entries(desired ?? {}).every(([key, value]) => isWithin(value, fieldAt(live, key)));
}

/** An empty value is a placeholder for an operator to fill, unless we own the live value. */
function filledPlaceholders(desired: KubeObject, live: KubeObject, us: string): LeftField[] {
  return Object.entries(fieldAt<Fields>(desired, "data") ?? {})
    .filter(([, value]) => value === "")
    .map(([key]) => ["data", key])
    .filter((path) => fieldAt(live, ...path) && !owns(live, us, path))
    .map((path) => {
      const manager = ownersOf(live, path)[0]?.manager ?? "unknown";
      return { path, holder: `"${manager}", which filled it in` };
    });
}

async function autoscalerOf(
  { client, signal }: Run,
  live: KubeObject,
  isOurs: (autoscaler: KubeObject) => boolean,
): Promise<string | undefined> {
  const { namespace } = live.metadata;
  const scaler = managedFieldsOf(live).find(
    ({ subresource, manager = "" }) => subresource === "scale" && !manager.startsWith("kubectl"),
  );
  // An autoscaler leaves alone a workload that a person has scaled to zero.
  if (!namespace || (fieldAt(live, ...replicasPath) === 0 && !scaler)) return undefined;
  for (const kind of autoscalerKinds) {
    const served = await client.discovery
      .findAnyVersion(kind, { signal, cached: true })
      .catch(unlessOutage);
    const list = served && (await client.list(served, { namespace, signal }).catch(unlessOutage));
    // If RBAC forbids listing autoscalers, go by the manager of the scale subresource.
    if (served && !list && scaler) return `"${scaler.manager}", which scales it`;
    const found = list?.items.find((it) => scales(it, refOf(live)));
    if (found) return isOurs(found) ? undefined : subjectOf(refOf(found));
  }
  return undefined;
}
