// Digests a resource's desired objects, and tells a new revision from drift.
import type { Changes } from "../../apply/changes.js";
import { applyEntryOf } from "../../apply/managed-fields/field-owners.js";
import {
  fieldSetOf,
  leafPathsOf,
  locate,
  startsWith,
} from "../../apply/managed-fields/field-sets.js";
import type { ApplyStep } from "../../apply/plan/apply-step.js";
import { isHeld, writes, type PlanEntry } from "../../objects/change-set.js";
import { digestOfJson } from "../../objects/digest.js";
import { parsePointer, withField } from "../../objects/field-path.js";
import { idOf } from "../../objects/identity.js";
import { holdsSecretValues, lastAppliedAnnotation } from "../../objects/kinds.js";
import type { Scheme } from "../../objects/scheme.js";
import { secretValuePaths, withoutSecretValues } from "../../objects/secret-values.js";
import { fromPlain } from "../../sets/inventory/inventory.js";
import { isManagedBy } from "../../sets/inventory/managed-by.js";
import type { SetPlan } from "../../sets/plan/set-plan.js";
import type { Status } from "../status/status.js";
import type { ResolvedSpec } from "./options.js";
import { ownerOf } from "./managed-by.js";
import type { Digests, ReconcileScope } from "./reconcile-scope.js";

/**
 * What the status shows of a revision. A `Changed` or `Unknown` one may be applied already: a
 * restore drops the status, and gives a source Secret a new UID and so a new digest.
 */
type RevisionState = "Applied" | "Changed" | "Unknown" | "Unapplied";

export interface Preview extends Changes {
  plan: SetPlan;
  entries: PlanEntry[];
}

export function digestsOf(spec: ResolvedSpec, scope: ReconcileScope): Digests {
  const { objects, digest, revision, formerDigest, sourceDigest } = spec;
  if (digest) return { digest, revision: revision ?? digest, formerDigest };
  const ofObjects = digestsOfObjects(objects, scope.cluster.client.scheme);
  const safe = sourceDigest ?? ofObjects.digest;
  const { chart, variables, patches, skipCrds } = spec;
  const given = [chart?.digest, chart?.values, variables, patches, skipCrds];
  const isCustomized = given.some((it) => it !== undefined);
  const owner = ownerOf(scope);
  if (!sourceDigest && !isCustomized && !owner) return { ...ofObjects, revision: revision ?? safe };
  // Values may hold a password. The generation stands in for them, since most come from the spec.
  const generation = isCustomized ? scope.resource.metadata.generation : undefined;
  return {
    revision: revision ?? safe,
    digest: digestOfJson([safe, generation, owner]),
    secretDigest: digestOfJson([ofObjects, given]),
    isCustomized,
  };
}

function digestsOfObjects(objects: readonly object[], scheme: Scheme): Omit<Digests, "revision"> {
  const whole = digestOfJson(objects);
  const blanked = objects.map((object) => {
    const paths = secretValuePaths(withKind(object, scheme));
    if (paths.length === 0) return object;
    // An exported Secret repeats its values in kubectl's annotation, which is never applied.
    const lastApplied = ["metadata", "annotations", lastAppliedAnnotation];
    return withField(withoutSecretValues({ ...object }, paths), lastApplied, undefined);
  });
  if (blanked.every((object, index) => object === objects[index])) return { digest: whole };
  return { digest: digestOfJson(blanked), formerDigest: whole, secretDigest: whole };
}

/** An object may leave its kind to the scheme. */
export function withKind(object: object, scheme: Scheme): object {
  try {
    return { ...object, ...scheme.kindOf(object) };
  } catch {
    // Planning rejects the object, with its position.
    return object;
  }
}

export function revisionStateOf(
  { digest, formerDigest, secretDigest }: Digests,
  { revision, appliedDigest }: Status = {},
  appliedSecretDigest?: string,
): RevisionState {
  if (appliedDigest === undefined) return revision === undefined ? "Unknown" : "Unapplied";
  if (appliedDigest !== digest && appliedDigest !== formerDigest) return "Changed";
  return appliedSecretDigest && appliedSecretDigest !== secretDigest ? "Unapplied" : "Applied";
}

/** Whether the plan shows a change of the source, and not only drift. */
export async function changesSource(
  scope: ReconcileScope,
  { state, secretDigest, isCustomized }: Digests & { state: RevisionState },
  { plan, entries }: Preview,
): Promise<boolean> {
  // Hooks are due, or an earlier render is to be applied again.
  if (plan.revision.history?.hooks ?? (plan.input.content.chart && plan.revision.isNew))
    return true;
  const written = entries.filter((entry) => writes(entry) || isHeld(entry));
  if (state === "Applied" && !isCustomized)
    return !!secretDigest && changesSecretValue(scope, written);
  const stored = plan.basis && fromPlain(plan.basis.inventory);
  if (!stored || !isManagedBy(stored, scope.managedBy)) return true;
  if (entries.some(({ action }) => action === "deleted" || action === "released")) return true;

  const actions = new Map(entries.map((entry) => [idOf(entry), entry.action]));
  const held = new Set(entries.filter(isHeld).map(idOf));
  const isEdited = ({ desired: { id, digest } }: ApplyStep): boolean => {
    const member = stored.members.get(id);
    if (member?.digest === digest) return false;
    // Format 1's digest of a Secret is dropped on reading, and stays absent until the next apply.
    if (member && !member.digest && holdsSecretValues(member.ref))
      return !member.uid && actions.get(id) === "created";
    // The digest of a member that needed no write may be out of date.
    const needsNoWrite = state !== "Changed" && actions.get(id) === "unchanged";
    return held.has(id) || (actions.get(id) !== "skipped" && !needsNoWrite);
  };
  if (plan.steps.some(isEdited)) return true;
  // The inventory's digests omit Secret values, so any of them may have changed.
  return state === "Changed" ? written.some(hasSecretValues) : changesSecretValue(scope, written);
}

function hasSecretValues(entry: PlanEntry): boolean {
  return holdsSecretValues(entry) || secretValuePaths(entry.after).length > 0;
}

/** An edit moves a field to another manager. If Keelson still owns it, the source changed. */
async function changesSecretValue(
  { cluster, signal }: ReconcileScope,
  written: readonly PlanEntry[],
): Promise<boolean> {
  for (const entry of written.filter(hasSecretValues)) {
    const differing = (entry.fields ?? [])
      .filter(({ manager, before }) => manager === undefined && before !== undefined)
      .map(({ path }) => parsePointer(path));
    // A recreation, as of an immutable Secret, has no dry run to show its fields.
    if (entry.action === "recreated" && !entry.fields) return true;
    if (differing.length === 0) continue;
    const live = await cluster.client.find(entry, { ...entry, signal });
    const applied = live && applyEntryOf(live, cluster.conventions.owner.field);
    const owned = leafPathsOf(fieldSetOf(applied)).map((leaf) => locate(live, leaf));
    if (differing.some((path) => owned.some((ours) => ours && startsWith(path, ours)))) return true;
  }
  return false;
}
