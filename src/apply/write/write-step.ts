import type { KubeObject } from "../../objects/kube-object.js";
import { sends, type ApplyStep } from "../plan/apply-step.js";
import { dryRun, stepFromMetadata, type StepContext } from "../plan/dry-run.js";
import { asRefusal } from "../problems.js";
import {
  create,
  deleteExactly,
  isStale,
  mostAttempts,
  patchMetadata,
  withMetadata,
} from "../requests.js";

export interface Writing extends StepContext {
  /** Awaited before each write, which need not be the one that was planned. */
  beforeWrite?: (step: ApplyStep) => Promise<void>;
}

/**
 * Carries a step out, deciding again whenever the object turns out to have changed. The result is
 * done, with `live` as the server answered, unless it has a `refusal` or a `cure`.
 */
export async function applyStep(context: Writing, planned: ApplyStep): Promise<ApplyStep> {
  // A recreation deletes, and its object may have come to own data since it was planned.
  const redecide = planned.needsReplan || planned.action === "recreated";
  let step: ApplyStep = redecide
    ? await dryRun(context, planned.desired)
    : { ...planned, refusal: undefined, deferral: undefined, message: undefined };
  // An answer may be lost after the write went through; deciding again then finds nothing to do.
  let sent = planned.action === "recreated" && planned.deferral ? planned : undefined;

  for (let attempt = 1; sends(step) && !step.refusal && !step.deferral; attempt++) {
    await context.beforeWrite?.(step);
    try {
      step = await send(context, step);
      break;
    } catch (error) {
      const refusal = asRefusal(error);
      if (sent?.action !== "recreated") sent = step;
      step =
        isStale(refusal) && attempt < mostAttempts
          ? await dryRun(context, step.desired)
          : { ...step, refusal };
    }
  }
  const wasOurs =
    step.action === "unchanged" || (step.action === "created" && sent?.action === "recreated");
  return sent && wasOurs ? { ...step, action: sent.action, conflicts: sent.conflicts } : step;
}

async function send(context: StepContext, step: ApplyStep): Promise<ApplyStep> {
  const { run } = context;
  const { desired, live, update } = step;

  if (live && step.relabel) {
    return { ...step, live: await patchMetadata(run, live, step.relabel) };
  }
  if (live && update) {
    const { managedFields } = update.migrated?.metadata ?? {};
    const read = managedFields ? await patchMetadata(run, live, { managedFields }) : live;
    const { resourceVersion } = read.metadata;
    const payload = update.pinned
      ? withMetadata(update.payload, { resourceVersion })
      : update.payload;
    const applied: KubeObject = await run.client.apply(payload, {
      fieldManager: run.owner.field,
      force: update.force,
      metadataOnly: true,
      signal: run.writeSignal,
    });
    return { ...step, live: applied };
  }
  if (live && step.action === "recreated") {
    const lingering = await deleteExactly(run, live);
    const waiting = lingering && stepFromMetadata(context, desired, lingering);
    if (waiting) return { ...waiting, action: "recreated" };
  }
  return { ...step, live: await create(run, step.replacement ?? desired.object) };
}
