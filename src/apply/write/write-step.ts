// Sends the requests of one step, and plans it again whenever the object has changed meanwhile.
import { KeelsonError } from "../../objects/errors.js";
import { withoutFields } from "../../objects/field-path.js";
import { subjectOf } from "../../objects/identity.js";
import { someOf } from "../../objects/phrases.js";
import { objectToCreate, sends, type ApplyStep, type StepContext } from "../plan/apply-step.js";
import { expandClaim } from "../plan/claim-expansion.js";
import { dryRun, stepFromMetadata } from "../plan/dry-run.js";
import { asRefusal, toRefusal } from "../refusals.js";
import { create, createWith, deleteExactly, mostAttempts, patchMetadata } from "../requests.js";
import type { Run } from "../run.js";
import { sendUpdate } from "./send-update.js";

export interface WriteContext extends StepContext {
  /** Awaited before each write, which after a conflict may differ from the planned one. */
  beforeWrite?: (step: ApplyStep) => Promise<void>;
  /** Whether every update carries the resourceVersion that it was planned on. */
  pinsUpdates?: boolean;
}

/** The returned step is done, with the server's answer as `live`, unless it is refused or deferred. */
export async function applyStep(context: WriteContext, planned: ApplyStep): Promise<ApplyStep> {
  // A recreation deletes, and its object may have come to own data since it was planned.
  const mustReplan = planned.needsReplan || planned.action === "recreated" || planned.expands;
  // Once the old object is gone, only the earlier plan knows its values.
  const replan = async (earlier: ApplyStep): Promise<ApplyStep> => {
    const { desired, carried, expands, updatesNext } = earlier;
    const step = await dryRun(context, desired);
    return step.action === "created" ? { ...step, carried, expands, updatesNext } : step;
  };
  let step: ApplyStep = mustReplan
    ? await replan(planned)
    : { ...planned, refusal: undefined, deferral: undefined, message: undefined };

  // If a write succeeds but its answer is lost, the next dry run finds nothing to do.
  let sent = planned.action === "recreated" && planned.deferral ? planned : undefined;
  for (let attempt = 1; sends(step) && !step.refusal && !step.deferral; attempt++) {
    await context.beforeWrite?.(step);
    try {
      step = await send(context, step);
      break;
    } catch (error) {
      const refusal = toRefusal(error);
      if (sent?.action !== "recreated") sent = step;
      step =
        refusal.isStale && attempt < mostAttempts
          ? await replan(step)
          : { ...step, refusal, reason: undefined, message: undefined };
    }
  }
  if (step.updatesNext && !step.refusal && !step.deferral) {
    const updated = await applyStep(context, {
      desired: step.desired,
      action: "configured",
      needsReplan: true,
    });
    return updated.action === "failed" ? updated : { ...updated, action: "created" };
  }
  const wasOurs =
    step.action === "unchanged" || (step.action === "created" && sent?.action === "recreated");
  return sent && wasOurs ? { ...step, action: sent.action, conflicts: sent.conflicts } : step;
}

async function send(context: WriteContext, step: ApplyStep): Promise<ApplyStep> {
  const { run } = context;
  const { desired, live, update, relabel, carried = [], expands = [] } = step;
  if (live && relabel) return { ...step, live: await patchMetadata(run, live, relabel) };
  await expandClaims(run, expands);
  if (live && update)
    return { ...step, live: await sendUpdate(context, { ...step, live }, update) };
  if (live && step.action === "recreated") {
    const terminating = await deleteExactly(run, live);
    const deferred = terminating && stepFromMetadata(context, desired, terminating);
    if (deferred) return { ...deferred, action: "recreated", carried, expands };
  }
  if (carried.length === 0) return { ...step, live: await create(run, desired.object) };
  // Were the carried fields ours, the next apply would remove them.
  const declared = withoutFields(
    desired.object,
    carried.map(({ path }) => path),
  );
  return { ...step, live: await createWith(run, objectToCreate(step), declared) };
}

/** One at a time, since together they may exceed a quota that each one's dry run passed. */
async function expandClaims(run: Run, claims: NonNullable<ApplyStep["expands"]>): Promise<void> {
  for (const [index, { ref, size }] of claims.entries()) {
    const refusal = await expandClaim(run, ref, size).then(() => undefined, asRefusal);
    if (!refusal) continue;
    const done =
      index > 0 ? `, though ${someOf(claims.slice(0, index).map((it) => it.ref))} was` : "";
    const message = `${subjectOf(ref)} was not expanded to ${size}${done}: ${refusal.message}`;
    throw new KeelsonError(refusal.code, message, { cause: refusal });
  }
}
