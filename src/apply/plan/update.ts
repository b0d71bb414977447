// Plans the server-side apply to an existing object, and refuses one that would lose something.
import { isDeepStrictEqual } from "node:util";
import { ApiError } from "../../client/api-error.js";
import type { Problem } from "../../objects/advice.js";
import { KeelsonError } from "../../objects/errors.js";
import { describePath, fieldAt } from "../../objects/field-path.js";
import { subjectOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Desired } from "../input/desired.js";
import {
  applyEntryOf,
  forcedConflicts,
  keepingIgnored,
  owns,
} from "../managed-fields/field-owners.js";
import { startsWith } from "../managed-fields/field-sets.js";
import {
  fieldsLeftToOthers,
  replicasPath,
  type LeftField,
} from "../managed-fields/left-to-others.js";
import { applyAsPatch } from "../managed-fields/local-apply.js";
import { migrateManagedFields } from "../managed-fields/migration.js";
import { takeFromRestore, toCurrentVersion } from "../managed-fields/transfer-ownership.js";
import { hasLabels } from "../owner.js";
import { asRefusal, isStale, toRefusal } from "../refusals.js";
import { withMetadata } from "../requests.js";
import type { Run } from "../run.js";
import type { ApplyStep, StepContext } from "./apply-step.js";
import { differ } from "./compare.js";
import { dataDeletedBy, lossOfHandValues, lossOfValues } from "./destructive-updates.js";
import { lingeringFields } from "./lingering-fields.js";
import { failsValidation, planRecreation, type InvalidUpdate } from "./recreation.js";

export type ExistingStep = ApplyStep & { live: KubeObject };

export async function planUpdate(context: StepContext, step: ExistingStep): Promise<ApplyStep> {
  const plan = await planInPlace(context, step).catch((error) => ({
    ...step,
    refusal: toRefusal(error),
  }));
  return "action" in plan ? plan : planRecreation(context, plan);
}

async function planInPlace(
  context: StepContext,
  step: ExistingStep,
): Promise<ApplyStep | InvalidUpdate> {
  const { run, policy } = context;
  const { desired, live } = step;
  const us = run.owner.field;
  const ownership = context.ownership(desired, live);
  const leftFields = await leftToOthers(context, desired, live);
  const left = leftFields.map(({ path }) => path);
  const ignoring = { ...desired, ignore: [...desired.ignore, ...left] };
  const wasApplied = context.wasApplied(desired);
  const isShared = ownership === "shared";
  const migration = migrateManagedFields(live, ignoring, us, {
    adopting: ownership === "adopted",
    isShared,
    wasApplied,
    appliedFields: context.appliedFields?.(desired),
    left,
  });
  const { migrated, removed } = migration;
  const inPlace = { desired, live, migrated, ignored: ignoring.ignore };
  const result = await dryRunUpdate(run, ignoring, live, migrated)
    .catch((error: unknown) => {
      const current = toCurrentVersion(migrated);
      if (current === migrated || !(error instanceof ApiError) || error.status !== 500) throw error;
      return dryRunUpdate(run, ignoring, live, current);
    })
    .catch(asRefusal);
  if (result instanceof KeelsonError) {
    if (isStale(result) || !failsValidation(result)) throw result;
    return { ...inPlace, removed, refusal: result };
  }

  const { preview } = result;
  const lingering = await lingeringFields(run, { ...migration, live, preview });
  if (lingering.refusal) return { ...inPlace, refusal: lingering.refusal };
  // Only a new input is warned of the values that have no effect.
  const notes = leftFields.map(
    ({ path, holder }) => `${describePath(path, live)} is left to ${holder}`,
  );
  for (const note of wasApplied ? [] : [...notes, ...lingering.warnings])
    run.emit({ type: "warning", message: `${subjectOf(desired.ref)}: ${note}` });

  const mayBeRestored = context.labels && ownership === "ours" && migrated === live;
  const restored = mayBeRestored ? takeFromRestore(live, preview, us) : live;
  const update = restored === live ? result.update : { ...result.update, migrated: restored };
  const differs = differ(live, preview);
  if (restored !== live && !differs) return { ...step, action: "unchanged", update };
  // A field that a new input adds or drops changes what we own, even if its value stays.
  const ownershipChanges =
    !wasApplied &&
    !isDeepStrictEqual(applyEntryOf(live, us)?.fieldsV1, applyEntryOf(preview, us)?.fieldsV1);
  const mustMigrate = update.migrated && (migration.isRequired || update.migrated !== migrated);
  if (!mustMigrate && !ownershipChanges && !differs) return { ...step, action: "unchanged" };

  const forced = forcedConflicts(update.migrated ?? live, preview, us);
  const conflicts = [...migration.conflicts, ...forced];
  const conflict = conflictProblem(context, { ...step, preview, conflicts }, isShared);
  if (conflict) return { ...step, action: "failed", conflicts, ...conflict };
  const loss = policy.deleteData
    ? undefined
    : (lossOfHandValues(live, migration.overwritten) ??
      (await lossOfValues(desired, live, preview, context.relations)));
  if (loss) return { ...step, action: "failed", ...loss };
  const deletes = await dataDeletedBy(live, preview, run);
  if (deletes?.length && !policy.deleteData) {
    const message = `this change would delete ${deletes.map(subjectOf).join(", ")}; bring the input in line with the live object`;
    return { ...step, action: "failed", reason: "Data", message, advice: { option: "deleteData" } };
  }
  const pinned = update.pinned || deletes !== undefined;
  const force = policy.conflicts !== "fail" && !isShared;
  return { ...step, preview, update: { ...update, pinned, force }, conflicts, deletes };
}

async function leftToOthers(
  { run, labels }: StepContext,
  desired: Desired,
  live: KubeObject,
): Promise<LeftField[]> {
  if (desired.ignore.some((path) => startsWith(replicasPath, path))) return [];
  // An autoscaler with the set's labels has left the input, or the replicas would be ignored.
  const isOurs = (autoscaler: KubeObject): boolean => !!labels && hasLabels(autoscaler, labels);
  return fieldsLeftToOthers(run, desired.object, live, isOurs);
}

function conflictProblem(
  { run, policy }: StepContext,
  { live, preview, conflicts }: Required<Pick<ApplyStep, "live" | "preview" | "conflicts">>,
  isShared: boolean,
): Problem | undefined {
  const fields = conflicts.map(({ field, manager }) => `${field} ("${manager}")`).join(", ");
  if (fields && policy.conflicts === "fail") {
    const advice = { option: "conflicts", value: "take", effect: "overwrites them" } as const;
    return { reason: "Conflict", message: `other managers have set ${fields}`, advice };
  }
  // The labels of an object that was restored from a backup have no manager to conflict with.
  const labels = Object.entries(live.metadata.labels ?? {})
    .filter(([key, value]) => preview.metadata.labels?.[key] !== value)
    .filter(([key]) => !owns(live, run.owner.field, ["metadata", "labels", key]))
    .map(([key]) => `.metadata.labels.${key}`);
  const overwritten = isShared && (fields || labels.join(", "));
  if (!overwritten) return undefined;
  const message = `the set did not create it, and others have set ${overwritten} to another value; take that out of the input`;
  return { reason: "Conflict", message, advice: { option: "adopt", condition: "to overwrite it" } };
}

async function dryRunUpdate(
  { client, owner, signal }: Run,
  desired: Desired,
  live: KubeObject,
  migrated: KubeObject,
): Promise<Required<Pick<ApplyStep, "preview" | "update">>> {
  const options = { fieldManager: owner.field, dryRun: true, signal };
  const object = keepingIgnored(desired.object, desired.ignore, migrated, owner.field);
  const payload = withMetadata(object, { uid: live.metadata.uid });
  // An ignored value that is sent back must still be the live one.
  const pinned = desired.ignore.some((path) => fieldAt(payload, ...path) !== undefined);
  if (migrated === live) {
    const preview = await client.apply(payload, { ...options, force: true });
    return { update: { payload, pinned }, preview };
  }
  const patch = applyAsPatch(migrated, payload, owner.field);
  const preview = await client.patch(live, { ...desired.ref, ...options, patch, type: "json" });
  return { update: { payload, pinned, migrated }, preview };
}
