import { isDeepStrictEqual } from "node:util";
import { ApiError } from "../../client/api-error.js";
import { terminating } from "../../health/lifecycle.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt, withField } from "../../objects/field-path.js";
import { subjectOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { asksToBeSkipped } from "../input/annotations.js";
import type { Declared } from "../input/desired.js";
import { lookAt } from "../live/live-state.js";
import { startsWith } from "../managed-fields/field-sets.js";
import {
  fieldsLeftToOthers,
  replicasPath,
  type LeftField,
} from "../managed-fields/left-to-others.js";
import { applyAsPatch } from "../managed-fields/local-merge.js";
import {
  appliedBy,
  leavingAlone,
  owns,
  takeovers,
  type Takeover,
} from "../managed-fields/managers.js";
import { migrateManagedFields } from "../managed-fields/migration.js";
import { trackingOf } from "../managed-fields/tracking.js";
import { fromRestore, toCurrentVersion } from "../managed-fields/transfers.js";
import type { ChangePolicy } from "../options.js";
import { bears, type Labels } from "../owner.js";
import { asRefusal, type Explanation } from "../problems.js";
import { create, isStale, mostAttempts, withMetadata } from "../requests.js";
import type { Run } from "../run.js";
import type { Step } from "./apply-step.js";
import { dataDeletedBy } from "./destructive-updates.js";
import { differ } from "./differences.js";
import { lingeringFields } from "./lingering-fields.js";
import { decideInvalidUpdate, failsValidation } from "./recreation.js";
import type { Relations } from "./relations.js";
import { heldStep } from "./skip-annotation.js";
import { whyHandValuesMustStay, whyValuesMustStay } from "./wiped-values.js";

/** Whether an existing object may be written, and how. A shared one keeps what others have set. */
export type Standing =
  "ours" | "shared" | "adopted" | ({ action: "skipped" | "failed" } & Explanation);

/** What deciding an object needs from whoever keeps track of ownership. */
export interface Context {
  run: Run;
  policy: ChangePolicy;
  /** The labels that all declared objects were given. */
  labels?: Labels;
  relations: Relations;
  standing(declared: Declared, live: KubeObject): Standing;
  /** Whether this very input is known to have been applied before. */
  wasApplied(declared: Declared): boolean;
  /** What is on record of the fields that the last apply had. */
  appliedFields?(declared: Declared): string | undefined;
}

/** Decides what to do with one object, by dry runs. A refusal is part of the step, not thrown. */
export async function decide(
  context: Context,
  declared: Declared,
  likelyAbsent = false,
): Promise<Step> {
  const { run } = context;
  const rehearseCreation = (): Promise<KeelsonError | undefined> =>
    create(run, declared.object, true).then(() => undefined, asRefusal);

  // A creation that passes proves absence too, which saves reading.
  let refusal = likelyAbsent ? await rehearseCreation() : undefined;
  if (likelyAbsent && !refusal) return { declared, action: "created" };

  for (let attempt = 1; ; attempt++) {
    const live = await lookAt(run, declared.ref).catch(asRefusal);
    if (live instanceof KeelsonError) {
      return {
        declared,
        action: "configured",
        refusal: refusal && !isStale(refusal) ? refusal : live,
      };
    }
    if (!live && (!refusal || isStale(refusal))) refusal = await rehearseCreation();
    const step: Step = live
      ? await decideExisting(context, declared, live)
      : { declared, action: "created", refusal };

    // What someone else changed between our read and our dry run would pass for our own change.
    const outrun = step.preview?.metadata.resourceVersion !== step.live?.metadata.resourceVersion;
    const unsure = step.refusal ? isStale(step.refusal) : step.update !== undefined && outrun;
    if (!unsure || attempt === mostAttempts)
      return live && asksToBeSkipped(live) ? heldStep(step, live) : step;
    refusal = undefined;
  }
}

/** The step for an existing object whose metadata alone says that it is not to be updated now. */
export function decideByMetadata(
  context: Context,
  declared: Declared,
  live: KubeObject,
): Step | undefined {
  if (!asksToBeSkipped(live)) return decideByLifecycle(context, declared, live);
  const action = context.wasApplied(declared) ? "unchanged" : "configured";
  return heldStep({ declared, live, action }, live);
}

/** The step for an object that is not ours to write, or is being deleted. */
function decideByLifecycle(
  context: Context,
  declared: Declared,
  live: KubeObject,
): Step | undefined {
  const standing = context.standing(declared, live);
  if (typeof standing === "object") return { declared, live, ...standing };
  // The server would accept an apply, and then finish deleting the object.
  const going = terminating(live);
  if (going) {
    const { status: reason, message } = going;
    const cure = { awaits: `its old self, which ${message}`, by: [], patient: true };
    return { declared, live, action: "created", reason, message, cure, provisional: true };
  }
  return undefined;
}

/** Decides as if the live object had no `skip`, which shows whether that holds anything back. */
async function decideExisting(
  context: Context,
  declared: Declared,
  live: KubeObject,
): Promise<Step> {
  const { run, policy } = context;
  const settled = decideByLifecycle(context, declared, live);
  if (settled) return settled;
  const standing = context.standing(declared, live);
  const adopting = standing === "adopted";
  const action = adopting ? "adopted" : "configured";
  const [tracking] = adopting ? trackingOf(declared.object) : [];
  if (tracking) {
    const message = `the input holds ${tracking.path.at(-1)}, as an export does, by which ${tracking.tool} could still prune it; remove that from the input`;
    return { declared, live, action: "failed", reason: "NotOwned", message };
  }
  if (declared.apply === "once") return decideOnce(context, declared, live, adopting);

  const us = run.owner.field;
  const leftFields = await leftToOthers(context, declared, live).catch(asRefusal);
  if (leftFields instanceof KeelsonError) return { declared, live, action, refusal: leftFields };
  const left = leftFields.map(({ path }) => path);
  const leaving = { ...declared, ignore: [...declared.ignore, ...left] };
  const wasApplied = context.wasApplied(declared);
  const isShared = standing === "shared";
  const migration = migrateManagedFields(live, leaving, us, {
    adopting,
    isShared,
    wasApplied,
    appliedFields: context.appliedFields?.(declared),
    left,
  });
  const { handover, removed } = migration;
  const inPlace = { declared, live, handover, ignored: leaving.ignore };
  const rehearsed = await rehearseUpdate(run, leaving, live, handover)
    .catch((error: unknown) => {
      const current = toCurrentVersion(handover);
      if (current === handover || !(error instanceof ApiError) || error.status !== 500) throw error;
      return rehearseUpdate(run, leaving, live, current);
    })
    .catch(asRefusal);

  if (rehearsed instanceof KeelsonError) {
    if (isStale(rehearsed) || !failsValidation(rehearsed)) {
      return { declared, live, action, refusal: rehearsed };
    }
    return decideInvalidUpdate(context, { ...inPlace, removed }, rehearsed);
  }
  const { preview } = rehearsed;
  const lingering = await lingeringFields(run, { ...migration, live, preview }).catch(asRefusal);
  if (lingering instanceof KeelsonError) return { declared, live, action, refusal: lingering };
  if (lingering.refusal) return decideInvalidUpdate(context, inPlace, lingering.refusal);
  // A new input is told which of its values do not count.
  const notes = leftFields.map(({ path, holder }) => `${path.join(".")} is left to ${holder}`);
  for (const note of wasApplied ? [] : [...notes, ...lingering.notes])
    run.emit({ type: "warning", message: `${subjectOf(declared.ref)}: ${note}` });

  const mayBeRestored = context.labels && standing === "ours" && handover === live;
  const restored = mayBeRestored ? fromRestore(live, preview, us) : live;
  const update = restored === live ? rehearsed.update : { ...rehearsed.update, handover: restored };
  if (restored !== live && !differ(live, preview))
    return { declared, live, action: "unchanged", update };
  // A field that a new input adds or drops changes what we own even where its value stays.
  const ownershipChanges =
    !wasApplied &&
    !isDeepStrictEqual(appliedBy(live, us)?.fieldsV1, appliedBy(preview, us)?.fieldsV1);
  const mustHandOver = update.handover && (migration.isRequired || update.handover !== handover);
  if (!mustHandOver && !ownershipChanges && !differ(live, preview)) {
    return { declared, live, action: "unchanged" };
  }

  const taken = [...migration.taken, ...takeovers(update.handover ?? live, preview, us)];
  if (taken.length > 0 && policy.conflicts === "fail") {
    const fields = taken.map(({ field, manager }) => `${field} ("${manager}")`).join(", ");
    const message = `other managers have set ${fields}; --conflicts take overwrites them`;
    return { declared, live, action: "failed", reason: "Conflict", message, taken };
  }
  const overwritten = isShared ? overwrittenIn(live, preview, taken, us) : [];
  if (overwritten.length > 0) {
    const message = `the set did not create it, and others have set ${overwritten.join(", ")} to another value; take that out of the input, or pass --adopt to overwrite it`;
    return { declared, live, action: "failed", reason: "Conflict", message, taken };
  }

  const wipe = policy.deleteData
    ? undefined
    : (whyHandValuesMustStay(live, migration.overwritten) ??
      (await whyValuesMustStay(declared, live, preview, context.relations).catch(asRefusal)));
  if (wipe instanceof KeelsonError) return { declared, live, action, refusal: wipe };
  if (wipe) return { declared, live, action: "failed", reason: "Data", message: wipe };
  const deletes = await dataDeletedBy(run, live, preview).catch(asRefusal);
  if (deletes instanceof KeelsonError) return { declared, live, action, refusal: deletes };
  if (deletes?.length && !policy.deleteData) {
    const message = `this change would delete ${deletes.map(subjectOf).join(", ")}; bring the input in line with the live object, or pass --delete-data`;
    return { declared, live, action: "failed", reason: "Data", message };
  }
  const pinned = update.pinned || deletes !== undefined;
  const force = policy.conflicts !== "fail" && !isShared;
  return { declared, live, action, preview, update: { ...update, pinned, force }, taken, deletes };
}

/** The {@link fieldsLeftToOthers} that the input does not ignore already. */
async function leftToOthers(
  { run, labels }: Context,
  declared: Declared,
  live: KubeObject,
): Promise<LeftField[]> {
  // An autoscaler of the set has left the input, or the replicas would be ignored already.
  const isOurs = (autoscaler: KubeObject): boolean => !!labels && bears(autoscaler, labels);
  if (declared.ignore.some((path) => startsWith(replicasPath, path))) return [];
  return fieldsLeftToOthers(run, declared.object, live, isOurs);
}

/** The fields that an update takes from others. A restored object's labels have no manager at all. */
function overwrittenIn(
  live: KubeObject,
  preview: KubeObject,
  taken: readonly Takeover[],
  us: string,
): string[] {
  if (taken.length > 0) return taken.map(({ field, manager }) => `${field} ("${manager}")`);
  return Object.entries(live.metadata.labels ?? {})
    .filter(([key, value]) => preview.metadata.labels?.[key] !== value)
    .filter(([key]) => !owns(live, us, ["metadata", "labels", key]))
    .map(([key]) => `.metadata.labels.${key}`);
}

/** Such an object is never updated, but it must bear the labels that make it a member. */
function decideOnce(
  context: Context,
  declared: Declared,
  live: KubeObject,
  adopting: boolean,
): Step {
  const labels = { ...live.metadata.labels, ...context.labels };
  const tracking = adopting ? trackingOf(live).map(({ path }) => path) : [];
  if (tracking.length === 0 && isDeepStrictEqual(labels, { ...live.metadata.labels })) {
    return { declared, live, action: "unchanged" };
  }
  const labelled = withMetadata(live, { labels });
  const preview = tracking.reduce((rest, path) => withField(rest, path, undefined), labelled);
  const relabel = tracking.reduce((rest, path) => withField(rest, path.slice(1), null), { labels });
  return { declared, live, action: adopting ? "adopted" : "configured", preview, relabel };
}

async function rehearseUpdate(
  run: Run,
  declared: Declared,
  live: KubeObject,
  handover: KubeObject,
): Promise<Required<Pick<Step, "preview" | "update">>> {
  const { client, owner, signal } = run;
  const options = { fieldManager: owner.field, dryRun: true, signal };
  const object = leavingAlone(declared.object, declared.ignore, handover, owner.field);
  const payload = withMetadata(object, { uid: live.metadata.uid });
  // An ignored value that we send back must still be the live one.
  const pinned = declared.ignore.some((path) => fieldAt(payload, ...path) !== undefined);
  if (handover === live) {
    return {
      update: { payload, pinned },
      preview: await client.apply(payload, { ...options, force: true }),
    };
  }
  const patch = applyAsPatch(handover, payload, owner.field);
  const preview = await client.patch(live, { ...declared.ref, ...options, patch, type: "json" });
  return { update: { payload, pinned, handover }, preview };
}
