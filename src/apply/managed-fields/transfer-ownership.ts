// Transfers ownership by rewriting `managedFields`, since an apply removes only fields that its
// manager owns. Each function returns its argument itself when there is nothing to rewrite.
import type { ManagedFieldsEntry } from "../../kubernetes/index.js";
import { fieldAt } from "../../objects/field-path.js";
import { lastAppliedAnnotation } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { partOfLabel } from "../owner.js";
import { applyEntryOf, managedFieldsOf } from "./field-owners.js";
import {
  fieldKeysOf,
  fieldSetOf,
  isLeaf,
  nestedIn,
  stringDataAsData,
  subsetAt,
  undeclaredIn,
  unionOf,
  withoutKeys,
  type FieldKeys,
  type FieldSet,
} from "./field-sets.js";
import { trackingFieldsOf } from "./gitops-tracking.js";

/** Matched exactly: the fields of `kubectl-edit` are not adopted, nor all that `before-first-apply` holds. */
const installers = [
  "kubectl-client-side-apply",
  "kubectl-last-applied",
  "kubectl",
  "helm",
  "kustomize-controller",
  "helm-controller",
  "argocd-controller",
  "argocd-application-controller",
];

/**
 * On adoption, takes the fields that kubectl, Helm, Flux, Argo CD or another set applied, so that
 * an apply can remove them. We become the only owner of their tracking labels and annotations.
 */
export function takeFromInstallers(live: KubeObject, us: string): KubeObject {
  const predecessors = managedFieldsOf(live).filter(
    (entry) =>
      !entry.subresource &&
      entry !== applyEntryOf(live, us) &&
      (installers.includes(entry.manager ?? "") || appliesForASet(entry)),
  );
  const lastApplied = ["metadata", "annotations", lastAppliedAnnotation];
  const tracking = trackingFieldsOf(live).map(({ path }) => fieldKeysOf(path));
  const extra = fieldAt(live, ...lastApplied) ? [...tracking, fieldKeysOf(lastApplied)] : tracking;
  const sets = extra.map((keys) => nestedIn(keys, {}));
  return disown(takeOwnership(live, us, predecessors, sets), tracking, (it) => it.manager !== us);
}

/**
 * A create or a patch owns fields that nobody chose, such as defaults. From our own, we take the
 * fields that `object` declares. The rest become unowned, and stay.
 */
export function takeFromOwnUpdate(live: KubeObject, object: KubeObject, us: string): KubeObject {
  const update = managedFieldsOf(live).find(
    (it) => it.manager === us && it.operation === "Update" && !it.subresource,
  );
  const declared = undeclaredIn(fieldSetOf(update), object).reduce(withoutKeys, fieldSetOf(update));
  if (isLeaf(declared)) return live;
  const others = managedFieldsOf(live).filter((entry) => entry !== update);
  return takeOwnership(withEntries(live, others), us, [], [declared]);
}

/** A field that another manager owns, and that the input does not declare. */
export interface ForeignField {
  keys: FieldKeys;
  by: ManagedFieldsEntry;
}

export function foreignFields(live: KubeObject, object: KubeObject, us: string): ForeignField[] {
  return managedFieldsOf(live)
    .filter(({ manager, subresource }) => manager !== us && !subresource)
    .flatMap((by) => undeclaredIn(fieldSetOf(by), object).map((keys) => ({ keys, by })));
}

export function fieldsOf({ keys, by }: ForeignField): FieldSet {
  return nestedIn(keys, subsetAt(fieldSetOf(by), keys) ?? {});
}

/** Takes fields from their managers, so that the apply removes them. */
export function takeFields(live: KubeObject, all: readonly ForeignField[], us: string): KubeObject {
  return all.reduce(
    (rest, it) =>
      disown(
        takeOwnership(rest, us, [], [fieldsOf(it)]),
        [it.keys],
        ({ manager }) => manager === it.by.manager,
      ),
    live,
  );
}

/** Takes fields from the entries that `matches` picks. An apply leaves an unowned field alone. */
export function disown(
  live: KubeObject,
  fields: readonly FieldKeys[],
  matches: (entry: ManagedFieldsEntry) => boolean,
): KubeObject {
  if (fields.length === 0 || !managedFieldsOf(live).some(matches)) return live;
  const entries = managedFieldsOf(live)
    .map((it) =>
      matches(it) ? { ...it, fieldsV1: fields.reduce(withoutKeys, fieldSetOf(it)) } : it,
    )
    .filter((entry) => !isLeaf(fieldSetOf(entry)));
  return withEntries(live, entries);
}

/** Takes the fields that a set applied under an earlier field manager name. */
export function takeFromFormerManager(live: KubeObject, us: string): KubeObject {
  // An object that kubectl applied with a set's labels is an export, with undeclared fields.
  const former = managedFieldsOf(live).filter(
    (it) => appliesForASet(it) && it.manager !== "kubectl",
  );
  return applyEntryOf(live, us) ? live : takeOwnership(live, us, former, []);
}

/**
 * The tool that restores a member without `managedFields` owns every field, so no apply could
 * remove one. We take the fields that we own in `preview`; the rest become unowned, like defaults.
 */
export function takeFromRestore(live: KubeObject, preview: KubeObject, us: string): KubeObject {
  const restorers = applyEntryOf(live, us) ? [] : managedFieldsOf(live).filter(ownsSetLabel);
  const ours = applyEntryOf(preview, us);
  if (restorers.length === 0 || !ours) return live;
  const others = managedFieldsOf(live).filter((entry) => !restorers.includes(entry));
  return withEntries(live, [ours, ...others]);
}

/** Entries recorded at a version that the CRD has dropped or outgrown make every apply fail. */
export function toCurrentVersion(live: KubeObject): KubeObject {
  const { apiVersion } = live;
  if (managedFieldsOf(live).every((entry) => entry.apiVersion === apiVersion)) return live;
  const entries = managedFieldsOf(live).map((entry) => ({ ...entry, apiVersion }));
  return withEntries(live, entries);
}

function withEntries(live: KubeObject, managedFields: ManagedFieldsEntry[]): KubeObject {
  return { ...live, metadata: { ...live.metadata, managedFields } };
}

function appliesForASet(entry: ManagedFieldsEntry): boolean {
  return entry.operation === "Apply" && ownsSetLabel(entry);
}

function ownsSetLabel(entry: ManagedFieldsEntry): boolean {
  return fieldAt(fieldSetOf(entry), "f:metadata", "f:labels", `f:${partOfLabel}`) !== undefined;
}

/** Merges the `absorbed` entries and the `extra` fields into our Apply entry. */
export function takeOwnership(
  live: KubeObject,
  us: string,
  absorbed: ManagedFieldsEntry[],
  extra: FieldSet[],
): KubeObject {
  if (absorbed.length + extra.length === 0) return live;
  const ours = applyEntryOf(live, us);
  const fields = unionOf([...[ours, ...absorbed].map(fieldSetOf), ...extra]);
  const entry: ManagedFieldsEntry = {
    ...ours,
    manager: us,
    operation: "Apply",
    apiVersion: live.apiVersion,
    fieldsType: "FieldsV1",
    fieldsV1: stringDataAsData(fields, live),
  };
  const others = managedFieldsOf(live).filter(
    (other) => other !== ours && !absorbed.includes(other),
  );
  return withEntries(live, [entry, ...others]);
}
