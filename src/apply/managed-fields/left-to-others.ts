// Finds the desired fields whose live value an apply must keep: replicas that an autoscaler sets,
// and empty Secret keys that another field manager has filled in.
import { fieldAt, type FieldPath } from "../../objects/field-path.js";
import { idOf, refOf, subjectOf } from "../../objects/identity.js";
import { isSecret, kindIn } from "../../objects/kinds.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { unlessOutage } from "../refusals.js";
import type { Run } from "../run.js";
import { managedFieldsOf, ownersOf, owns } from "./field-owners.js";

export interface LeftField {
  path: FieldPath;
  /** Who sets the field, as a message names them. */
  holder: string;
}

export const replicasPath: FieldPath = ["spec", "replicas"];

const autoscalerKinds = [
  { apiVersion: "keda.sh/v1alpha1", kind: "ScaledObject" },
  { apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler" },
];
const isAutoscaler = kindIn("HorizontalPodAutoscaler.autoscaling", "ScaledObject.keda.sh");

export function scaleTargetOf(object: KubeObject): string | undefined {
  if (!isAutoscaler(object)) return undefined;
  const text = (key: string): string =>
    String(fieldAt<string>(object, "spec", "scaleTargetRef", key) ?? "");
  return idOf({
    apiVersion: text("apiVersion") || "apps/v1",
    kind: text("kind") || "Deployment",
    namespace: object.metadata.namespace,
    name: text("name"),
  });
}

export async function fieldsLeftToOthers(
  run: Run,
  desired: KubeObject,
  live: KubeObject,
  isOurs: (autoscaler: KubeObject) => boolean,
): Promise<LeftField[]> {
  if (isSecret(live)) return filledPlaceholders(desired, live, run.owner.field);
  const [wanted, actual] = [desired, live].map((it) => fieldAt(it, ...replicasPath));
  // Omitting a field that we own resets it too.
  const changes =
    wanted === undefined ? owns(live, run.owner.field, replicasPath) : wanted !== actual;
  const holder = changes && actual !== undefined && (await autoscalerOf(run, live, isOurs));
  return holder ? [{ path: replicasPath, holder }] : [];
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
    const found = list?.items.find((it) => scaleTargetOf(it) === idOf(refOf(live)));
    if (found) return isOurs(found) ? undefined : subjectOf(refOf(found));
  }
  return undefined;
}
