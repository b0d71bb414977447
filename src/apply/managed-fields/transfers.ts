import type { ManagedFieldsEntry } from "kubernetes-types/meta/v1.js";
import { fieldAt, withField, type FieldPath } from "../../objects/field-path.js";
import { isSecret } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { lastAppliedAnnotation } from "../input/normalize.js";
import { partOfLabel } from "../owner.js";
import {
  fieldSetAt,
  fieldSetOf,
  isLeaf,
  unionOf,
  withoutField,
  withoutKeys,
  type FieldKeys,
  type FieldSet,
} from "./field-sets.js";
import { appliedBy, entriesOf } from "./managers.js";
import { trackingOf } from "./tracking.js";

// An apply removes only fields that its manager owns. Each function here rewrites the record of
// ownership, and nothing else, so that the apply that follows can do its job. Each returns the
// object itself when there is nothing to rewrite.

/** By exact name: `kubectl-edit` and `kubectl-scale` made changes of their own, which stay. */
const installers = [
  "kubectl-client-side-apply",
  "kubectl-last-applied",
  "kubectl",
  "helm",
  "before-first-apply",
  "kustomize-controller",
  "helm-controller",
  "argocd-controller",
  "argocd-application-controller",
];

/**
 * Makes ours what kubectl, Helm, Flux, Argo CD or another set applied, so that none of it is
 * stranded. Their tracking labels and annotations become ours alone, so the apply removes them.
 */
export function fromInstallers(live: KubeObject, us: string): KubeObject {
  const predecessors = entriesOf(live).filter(
    (entry) =>
      !entry.subresource &&
      entry !== appliedBy(live, us) &&
      (installers.includes(entry.manager ?? "") || appliesForASet(entry)),
  );
  const lastApplied = ["metadata", "annotations", lastAppliedAnnotation];
  const tracking = trackingOf(live).map(({ path }) => path);
  const extra = [...tracking, ...(fieldAt(live, ...lastApplied) ? [lastApplied] : [])];
  const claimed = takeOwnership(
    live,
    us,
    predecessors,
    extra.map((path) => fieldSetAt(path, "")),
  );
  return disown(claimed, tracking, ({ manager }) => manager !== us);
}

/** Takes fields from the entries that `matches` picks. An apply leaves alone what nobody owns. */
export function disown(
  live: KubeObject,
  paths: readonly FieldPath[],
  matches: (entry: ManagedFieldsEntry) => boolean,
): KubeObject {
  if (paths.length === 0) return live;
  return withoutOwnership(live, matches, (set) => paths.reduce(withoutField, set));
}

/** Takes a node, with all that is beneath it, from some of the object's entries. */
export function disownKeys(
  live: KubeObject,
  keys: FieldKeys,
  owners: readonly ManagedFieldsEntry[],
): KubeObject {
  if (owners.length === 0) return live;
  return withoutOwnership(
    live,
    (entry) => owners.includes(entry),
    (set) => withoutKeys(set, keys),
  );
}

function withoutOwnership(
  live: KubeObject,
  matches: (entry: ManagedFieldsEntry) => boolean,
  reduce: (set: FieldSet) => FieldSet,
): KubeObject {
  const entries = entriesOf(live)
    .map((entry) => (matches(entry) ? { ...entry, fieldsV1: reduce(fieldSetOf(entry)) } : entry))
    .filter((entry) => !isLeaf(fieldSetOf(entry)));
  return withField(live, ["metadata", "managedFields"], entries);
}

/** The set was last applied under another field manager's name. */
export function fromFormerName(live: KubeObject, us: string): KubeObject {
  // What kubectl applied with a set's labels is an export, and holds more than was declared.
  const former = entriesOf(live).filter((it) => appliesForASet(it) && it.manager !== "kubectl");
  return appliedBy(live, us) ? live : takeOwnership(live, us, former, []);
}

/**
 * A member that was restored without its `managedFields` belongs wholly to the tool that restored
 * it, so no field could leave it again. What `preview` shows us to apply becomes ours, and the rest
 * nobody's, as the server's defaults are.
 */
export function fromRestore(live: KubeObject, preview: KubeObject, us: string): KubeObject {
  const restorers = appliedBy(live, us) ? [] : entriesOf(live).filter(ownsSetLabel);
  const ours = appliedBy(preview, us);
  if (restorers.length === 0 || !ours) return live;
  const others = entriesOf(live).filter((entry) => !restorers.includes(entry));
  return withField(live, ["metadata", "managedFields"], [ours, ...others]);
}

/** Entries recorded at a version that the CRD has dropped or outgrown make every apply fail. */
export function toCurrentVersion(live: KubeObject): KubeObject {
  const { apiVersion } = live;
  if (entriesOf(live).every((entry) => entry.apiVersion === apiVersion)) return live;
  const entries = entriesOf(live).map((entry) => ({ ...entry, apiVersion }));
  return withField(live, ["metadata", "managedFields"], entries);
}

function appliesForASet(entry: ManagedFieldsEntry): boolean {
  return entry.operation === "Apply" && ownsSetLabel(entry);
}

function ownsSetLabel(entry: ManagedFieldsEntry): boolean {
  return fieldAt(fieldSetOf(entry), "f:metadata", "f:labels", `f:${partOfLabel}`) !== undefined;
}

/** Adds the `absorbed` entries, which go, and the `extra` fields to what we have applied. */
export function takeOwnership(
  live: KubeObject,
  us: string,
  absorbed: ManagedFieldsEntry[],
  extra: FieldSet[],
): KubeObject {
  if (absorbed.length + extra.length === 0) return live;
  const ours = appliedBy(live, us);
  let fields = unionOf([...[ours, ...absorbed].map(fieldSetOf), ...extra]);
  // kubectl's server-side apply records a Secret's keys under the field it sent them in.
  const { "f:stringData": stringData, ...rest } = fields;
  if (isSecret(live) && stringData) fields = unionOf([rest, { "f:data": stringData }]);

  const entry: ManagedFieldsEntry = {
    ...ours,
    manager: us,
    operation: "Apply",
    apiVersion: live.apiVersion,
    fieldsType: "FieldsV1",
    fieldsV1: fields,
  };
  const others = entriesOf(live).filter((other) => other !== ours && !absorbed.includes(other));
  return withField(live, ["metadata", "managedFields"], [entry, ...others]);
}
