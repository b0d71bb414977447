import { isDeepStrictEqual } from "node:util";
import { ApiError } from "../../client/api-error.js";
import { terminating } from "../../health/lifecycle.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt, withField } from "../../objects/field-path.js";
import { subjectOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { asksToBeSkipped } from "../input/annotations.js";
import type { Desired } from "../input/desired.js";
import { getLive } from "../live/live-state.js";
import { startsWith } from "../managed-fields/field-sets.js";
import {
  fieldsLeftToOthers,
  replicasPath,
  type LeftField,
} from "../managed-fields/left-to-others.js";
import { applyAsPatch } from "../managed-fields/local-merge.js";
import {
  appliedBy,
  forcedConflicts,
  leavingAlone,
  owns,
  type ForcedConflict,
} from "../managed-fields/managers.js";
import { migrateManagedFields } from "../managed-fields/migration.js";
import { trackingOf } from "../managed-fields/tracking.js";
import { fromRestore, toCurrentVersion } from "../managed-fields/transfers.js";
import type { ChangePolicy } from "../options.js";
import { hasLabels, type Labels } from "../owner.js";
import { asRefusal, type Explanation } from "../problems.js";
import { create, isStale, mostAttempts, withMetadata } from "../requests.js";
import type { Run } from "../run.js";
import type { ApplyStep } from "./apply-step.js";
import { dataDeletedBy } from "./destructive-updates.js";
import { differ } from "./differences.js";
import { lingeringFields } from "./lingering-fields.js";
import { failsValidation, planRecreation } from "./recreation.js";
import type { Relations } from "./relations.js";
import { heldStep } from "./skip-annotation.js";
import { whyHandValuesMustStay, whyValuesMustStay } from "./wiped-values.js";

/** Whether an existing object may be written, and how. A shared one keeps what others have set. */
export type Ownership =
  "ours" | "shared" | "adopted" | ({ action: "skipped" | "failed" } & Explanation);

/** What deciding an object needs from whoever keeps track of ownership. */
export interface StepContext {
  run: Run;
  policy: ChangePolicy;
  /** The labels that all declared objects were given. */
  labels?: Labels;
  relations: Relations;
  ownership(desired: Desired, live: KubeObject): Ownership;
  /** Whether this very input is known to have been applied before. */
  wasApplied(desired: Desired): boolean;
  /** What is on record of the fields that the last apply had. */
  appliedFields?(desired: Desired): string | undefined;
}

/** Decides what to do with one object, by dry runs. A refusal is part of the step, not thrown. */
export async function dryRun(
  context: StepContext,
  desired: Desired,
  likelyAbsent = false,
): Promise<ApplyStep> {
  const { run } = context;
  const rehearseCreation = (): Promise<KeelsonError | undefined> =>
    create(run, desired.object, true).then(() => undefined, asRefusal);

  // A creation that passes proves absence too, which saves reading.
  let refusal = likelyAbsent ? await rehearseCreation() : undefined;
  if (likelyAbsent && !refusal) return { desired, action: "created" };

  for (let attempt = 1; ; attempt++) {
    const live = await getLive(run, desired.ref).catch(asRefusal);
    if (live instanceof KeelsonError) {
      return {
        desired,
        action: "configured",
        refusal: refusal && !isStale(refusal) ? refusal : live,
      };
    }
    if (!live && (!refusal || isStale(refusal))) refusal = await rehearseCreation();
    const step: ApplyStep = live
      ? await decideExisting(context, desired, live)
      : { desired, action: "created", refusal };

    // What someone else changed between our read and our dry run would pass for our own change.
    const outrun = step.preview?.metadata.resourceVersion !== step.live?.metadata.resourceVersion;
    const unsure = step.refusal ? isStale(step.refusal) : step.update !== undefined && outrun;
    if (!unsure || attempt === mostAttempts)
      return live && asksToBeSkipped(live) ? heldStep(step, live) : step;
    refusal = undefined;
  }
}

/** The step for an existing object whose metadata alone says that it is not to be updated now. */
export function stepFromMetadata(
  context: StepContext,
  desired: Desired,
  live: KubeObject,
): ApplyStep | undefined {
  if (!asksToBeSkipped(live)) return decideByLifecycle(context, desired, live);
  const action = context.wasApplied(desired) ? "unchanged" : "configured";
  return heldStep({ desired, live, action }, live);
}

/** The step for an object that is not ours to write, or is being deleted. */
function decideByLifecycle(
  context: StepContext,
  desired: Desired,
  live: KubeObject,
): ApplyStep | undefined {
  const ownership = context.ownership(desired, live);
  if (typeof ownership === "object") return { desired, live, ...ownership };
  // The server would accept an apply, and then finish deleting the object.
  const going = terminating(live);
  if (going) {
    const { status: reason, message } = going;
    const deferral = { awaits: `its old self, which ${message}`, by: [], retryUntilTimeout: true };
    return { desired, live, action: "created", reason, message, deferral, needsReplan: true };
  }
  return undefined;
}

/** Decides as if the live object had no `skip`, which shows whether that holds anything back. */
async function decideExisting(
  context: StepContext,
  desired: Desired,
  live: KubeObject,
): Promise<ApplyStep> {
  const { run, policy } = context;
  const settled = decideByLifecycle(context, desired, live);
  if (settled) return settled;
  const ownership = context.ownership(desired, live);
  const adopting = ownership === "adopted";
  const action = adopting ? "adopted" : "configured";
  const [tracking] = adopting ? trackingOf(desired.object) : [];
  if (tracking) {
    const message = `the input holds ${tracking.path.at(-1)}, as an export does, by which ${tracking.tool} could still prune it; remove that from the input`;
    return { desired, live, action: "failed", reason: "NotOwned", message };
  }
  if (desired.apply === "once") return decideOnce(context, desired, live, adopting);

  const us = run.owner.field;
  const leftFields = await leftToOthers(context, desired, live).catch(asRefusal);
  if (leftFields instanceof KeelsonError) return { desired, live, action, refusal: leftFields };
  const left = leftFields.map(({ path }) => path);
  const leaving = { ...desired, ignore: [...desired.ignore, ...left] };
  const wasApplied = context.wasApplied(desired);
  const isShared = ownership === "shared";
  const migration = migrateManagedFields(live, leaving, us, {
    adopting,
    isShared,
    wasApplied,
    appliedFields: context.appliedFields?.(desired),
    left,
  });
  const { migrated, removed } = migration;
  const inPlace = { desired, live, migrated, ignored: leaving.ignore };
  const rehearsed = await rehearseUpdate(run, leaving, live, migrated)
    .catch((error: unknown) => {
      const current = toCurrentVersion(migrated);
      if (current === migrated || !(error instanceof ApiError) || error.status !== 500) throw error;
      return rehearseUpdate(run, leaving, live, current);
    })
    .catch(asRefusal);

  if (rehearsed instanceof KeelsonError) {
    if (isStale(rehearsed) || !failsValidation(rehearsed)) {
      return { desired, live, action, refusal: rehearsed };
    }
    return planRecreation(context, { ...inPlace, removed }, rehearsed);
  }
  const { preview } = rehearsed;
  const lingering = await lingeringFields(run, { ...migration, live, preview }).catch(asRefusal);
  if (lingering instanceof KeelsonError) return { desired, live, action, refusal: lingering };
  if (lingering.refusal) return planRecreation(context, inPlace, lingering.refusal);
  // A new input is told which of its values do not count.
  const notes = leftFields.map(({ path, holder }) => `${path.join(".")} is left to ${holder}`);
  for (const note of wasApplied ? [] : [...notes, ...lingering.notes])
    run.emit({ type: "warning", message: `${subjectOf(desired.ref)}: ${note}` });

  const mayBeRestored = context.labels && ownership === "ours" && migrated === live;
  const restored = mayBeRestored ? fromRestore(live, preview, us) : live;
  const update = restored === live ? rehearsed.update : { ...rehearsed.update, migrated: restored };
  if (restored !== live && !differ(live, preview))
    return { desired, live, action: "unchanged", update };
  // A field that a new input adds or drops changes what we own even where its value stays.
  const ownershipChanges =
    !wasApplied &&
    !isDeepStrictEqual(appliedBy(live, us)?.fieldsV1, appliedBy(preview, us)?.fieldsV1);
  const mustHandOver = update.migrated && (migration.isRequired || update.migrated !== migrated);
  if (!mustHandOver && !ownershipChanges && !differ(live, preview)) {
    return { desired, live, action: "unchanged" };
  }

  const conflicts = [
    ...migration.conflicts,
    ...forcedConflicts(update.migrated ?? live, preview, us),
  ];
  if (conflicts.length > 0 && policy.conflicts === "fail") {
    const fields = conflicts.map(({ field, manager }) => `${field} ("${manager}")`).join(", ");
    const message = `other managers have set ${fields}; --conflicts take overwrites them`;
    return { desired, live, action: "failed", reason: "Conflict", message, conflicts };
  }
  const overwritten = isShared ? overwrittenIn(live, preview, conflicts, us) : [];
  if (overwritten.length > 0) {
    const message = `the set did not create it, and others have set ${overwritten.join(", ")} to another value; take that out of the input, or pass --adopt to overwrite it`;
    return { desired, live, action: "failed", reason: "Conflict", message, conflicts };
  }

  const wipe = policy.deleteData
    ? undefined
    : (whyHandValuesMustStay(live, migration.overwritten) ??
      (await whyValuesMustStay(desired, live, preview, context.relations).catch(asRefusal)));
  if (wipe instanceof KeelsonError) return { desired, live, action, refusal: wipe };
  if (wipe) return { desired, live, action: "failed", reason: "Data", message: wipe };
  const deletes = await dataDeletedBy(run, live, preview).catch(asRefusal);
  if (deletes instanceof KeelsonError) return { desired, live, action, refusal: deletes };
  if (deletes?.length && !policy.deleteData) {
    const message = `this change would delete ${deletes.map(subjectOf).join(", ")}; bring the input in line with the live object, or pass --delete-data`;
    return { desired, live, action: "failed", reason: "Data", message };
  }
  const pinned = update.pinned || deletes !== undefined;
  const force = policy.conflicts !== "fail" && !isShared;
  return {
    desired,
    live,
    action,
    preview,
    update: { ...update, pinned, force },
    conflicts,
    deletes,
  };
}

/** The {@link fieldsLeftToOthers} that the input does not ignore already. */
async function leftToOthers(
  { run, labels }: StepContext,
  desired: Desired,
  live: KubeObject,
): Promise<LeftField[]> {
  // An autoscaler of the set has left the input, or the replicas would be ignored already.
  const isOurs = (autoscaler: KubeObject): boolean => !!labels && hasLabels(autoscaler, labels);
  if (desired.ignore.some((path) => startsWith(replicasPath, path))) return [];
  return fieldsLeftToOthers(run, desired.object, live, isOurs);
}

/** The fields that an update takes from others. A restored object's labels have no manager at all. */
function overwrittenIn(
  live: KubeObject,
  preview: KubeObject,
  conflicts: readonly ForcedConflict[],
  us: string,
): string[] {
  if (conflicts.length > 0) return conflicts.map(({ field, manager }) => `${field} ("${manager}")`);
  return Object.entries(live.metadata.labels ?? {})
    .filter(([key, value]) => preview.metadata.labels?.[key] !== value)
    .filter(([key]) => !owns(live, us, ["metadata", "labels", key]))
    .map(([key]) => `.metadata.labels.${key}`);
}

/** Such an object is never updated, but it must bear the labels that make it a member. */
function decideOnce(
  context: StepContext,
  desired: Desired,
  live: KubeObject,
  adopting: boolean,
): ApplyStep {
  const labels = { ...live.metadata.labels, ...context.labels };
  const tracking = adopting ? trackingOf(live).map(({ path }) => path) : [];
  if (tracking.length === 0 && isDeepStrictEqual(labels, { ...live.metadata.labels })) {
    return { desired, live, action: "unchanged" };
  }
  const labelled = withMetadata(live, { labels });
  const preview = tracking.reduce((rest, path) => withField(rest, path, undefined), labelled);
  const relabel = tracking.reduce((rest, path) => withField(rest, path.slice(1), null), { labels });
  return { desired, live, action: adopting ? "adopted" : "configured", preview, relabel };
}

async function rehearseUpdate(
  run: Run,
  desired: Desired,
  live: KubeObject,
  migrated: KubeObject,
): Promise<Required<Pick<ApplyStep, "preview" | "update">>> {
  const { client, owner, signal } = run;
  const options = { fieldManager: owner.field, dryRun: true, signal };
  const object = leavingAlone(desired.object, desired.ignore, migrated, owner.field);
  const payload = withMetadata(object, { uid: live.metadata.uid });
  // An ignored value that we send back must still be the live one.
  const pinned = desired.ignore.some((path) => fieldAt(payload, ...path) !== undefined);
  if (migrated === live) {
    return {
      update: { payload, pinned },
      preview: await client.apply(payload, { ...options, force: true }),
    };
  }
  const patch = applyAsPatch(migrated, payload, owner.field);
  const preview = await client.patch(live, { ...desired.ref, ...options, patch, type: "json" });
  return { update: { payload, pinned, migrated }, preview };
}
