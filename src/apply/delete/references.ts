// Finds the Secrets, ConfigMaps, claims, ServiceAccounts and classes that an object's spec names.
import { fieldAt } from "../../objects/field-path.js";
import { idOf, type ObjectRef } from "../../objects/identity.js";
import {
  isCustom,
  isIngress,
  isPod,
  isPvc,
  isStatefulSet,
  isWorkload,
  kindIn,
  pvcKind,
  secretKind,
} from "../../objects/kinds.js";
import {
  isFields,
  type Fields,
  type KubeObject,
  type TypeMeta,
} from "../../objects/kube-object.js";

export interface ObjectReference {
  ref: ObjectRef;
  optional: boolean;
  /** The keys that are used of a Secret or ConfigMap. Absent if all are. */
  keys?: string[];
}

const configMap = { apiVersion: "v1", kind: "ConfigMap" };
const serviceAccount = { apiVersion: "v1", kind: "ServiceAccount" };
const priorityClass = { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass" };
const runtimeClass = { apiVersion: "node.k8s.io/v1", kind: "RuntimeClass" };

/**
 * The fields that name another object, by a string, a `{ name }` or a list of either. Custom
 * resources follow the Pod's conventions, so these hold at any depth of any kind.
 */
const referenceFields: [field: RegExp, target: TypeMeta, clusterScoped?: true][] = [
  [/(^s|S)ecret(Name|Ref|KeyRef)?$|^imagePullSecrets$|^certificateRefs$/, secretKind],
  [/(^c|C)onfigMap(Name|Ref|KeyRef)?$/, configMap],
  [/^serviceAccount(Name)?$/, serviceAccount],
  [/^claimName$/, pvcKind],
  [/^priorityClassName$/, priorityClass, true],
  [/^runtimeClassName$/, runtimeClass, true],
];

/** Maps whose keys are the user's own. */
const freeForm = new Set([
  "metadata",
  "status",
  "labels",
  "annotations",
  "matchLabels",
  "selector",
]);

const isStorageClass = kindIn("StorageClass.storage.k8s.io");
const isOtherReferrer = kindIn("ReplicationController", "ServiceAccount", "PersistentVolume");
const referrerTests = [isWorkload, isPod, isIngress, isStorageClass, isOtherReferrer, isCustom];

export function canRefer(kind: TypeMeta): boolean {
  return referrerTests.some((test) => test(kind));
}

export function canBeReferredTo({ apiVersion, kind }: TypeMeta): boolean {
  return referenceFields.some(([, it]) => it.kind === kind && it.apiVersion === apiVersion);
}

export function referencesOf(object: KubeObject): ObjectReference[] {
  const found: ObjectReference[] = [];
  const collect = (field: string, value: unknown, parent: Fields): void => {
    const [, target, clusterScoped] = referenceFields.find(([it]) => it.test(field)) ?? [];
    for (const item of target ? [value].flat() : []) {
      const name = typeof item === "string" ? item : fieldAt(item, "name");
      if (!target || typeof name !== "string") continue;
      const namespace = fieldAt<string>(item, "namespace") ?? object.metadata.namespace;
      const selector = isFields(item) ? item : parent;
      const keys = [selector, fieldAt(selector, "items")]
        .flat()
        .flatMap((it) => fieldAt<string>(it, "key") ?? []);
      found.push({
        ref: { ...target, name, ...(!clusterScoped && { namespace }) },
        optional: fieldAt(selector, "optional") === true,
        ...(keys.length > 0 && { keys }),
      });
    }
  };
  const visit = (value: unknown): void => {
    if (Array.isArray(value)) return value.forEach(visit);
    // An embedded object, as in a Manifest's inline source, refers to things where it is applied.
    if (!isFields(value) || (value !== object && "apiVersion" in value && "metadata" in value))
      return;
    // A typed reference, as in the Gateway API, has its kind in a field.
    if (value.kind === "Secret" || value.kind === "ConfigMap")
      collect(`${value.kind}Ref`, value, value);
    for (const [field, child] of Object.entries(value)) {
      if (freeForm.has(field)) continue;
      collect(field, child, value);
      visit(child);
    }
  };
  visit(object);
  return [...found, ...secretsNamedInText(object).map((ref) => ({ ref, optional: false }))];
}

/** Ingress controllers take Secrets from annotations, and CSI drivers from a class's parameters. */
function secretsNamedInText(object: KubeObject): ObjectRef[] {
  const { annotations, namespace } = object.metadata;
  const settings = isIngress(object) ? annotations : isStorageClass(object) && object.parameters;
  if (!isFields(settings)) return [];
  return Object.entries(settings).flatMap(([key, value]) => {
    if (!/[-/]secret(-name)?$/.test(key) || typeof value !== "string") return [];
    const [name = "", prefix] = value.split("/").reverse();
    const beside = key.endsWith("-name") ? fieldAt<string>(settings, `${key}space`) : undefined;
    return { ...secretKind, name, namespace: prefix ?? beside ?? namespace };
  });
}

export function requiredBy(object: KubeObject): ObjectReference[] {
  return canRefer(object) ? referencesOf(object).filter(({ optional }) => !optional) : [];
}

/** The names of a StatefulSet's claims, up to the ordinal. */
export function claimPrefixesOf(object: KubeObject): string[] {
  const templates = isStatefulSet(object) && fieldAt(object, "spec", "volumeClaimTemplates");
  if (!Array.isArray(templates)) return [];
  return templates.map(
    (it) => `${fieldAt<string>(it, "metadata", "name")}-${object.metadata.name}-`,
  );
}

/** The ordinal of a claim's Pod, if the claim's name has one of the prefixes. */
export function ordinalOf(claimName: string, prefixes: readonly string[]): number | undefined {
  const [, prefix = "", ordinal] = /^(.*-)(\d+)$/.exec(claimName) ?? [];
  return prefixes.includes(prefix) ? Number(ordinal) : undefined;
}

export function requirementsOf(object: KubeObject): (target: ObjectRef) => boolean {
  const required = referencesOf(object).filter(({ optional }) => !optional);
  const ids = new Set(required.map(({ ref }) => idOf(ref)));
  const prefixes = claimPrefixesOf(object);
  return (target) =>
    ids.has(idOf(target)) ||
    (isPvc(target) &&
      target.namespace === object.metadata.namespace &&
      ordinalOf(target.name, prefixes) !== undefined);
}
