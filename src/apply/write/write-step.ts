// Sends the requests of one step, and plans it again whenever the object has changed meanwhile.
import type { KubeObject } from "../../objects/kube-object.js";
import { sends, type ApplyStep, type StepContext } from "../plan/apply-step.js";
import { dryRun, stepFromMetadata } from "../plan/dry-run.js";
import { toRefusal } from "../refusals.js";
import { create, deleteExactly, mostAttempts, patchMetadata, withMetadata } from "../requests.js";

export interface WriteContext extends StepContext {
  /** Awaited before each write, which after a conflict may differ from the planned one. */
  beforeWrite?: (step: ApplyStep) => Promise<void>;
  /** Whether every update carries the resourceVersion that it was planned on. */
  pinsUpdates?: boolean;
}

/** The returned step is done, with the server's answer as `live`, unless it is refused or deferred. */
export async function applyStep(context: WriteContext, planned: ApplyStep): Promise<ApplyStep> {
  // A recreation deletes, and its object may have come to own data since it was planned.
  const mustReplan = planned.needsReplan || planned.action === "recreated";
  let step: ApplyStep = mustReplan
    ? await dryRun(context, planned.desired)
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
          ? await dryRun(context, step.desired)
          : { ...step, refusal };
    }
  }
  const wasOurs =
    step.action === "unchanged" || (step.action === "created" && sent?.action === "recreated");
  return sent && wasOurs ? { ...step, action: sent.action, conflicts: sent.conflicts } : step;
}

async function send(context: WriteContext, step: ApplyStep): Promise<ApplyStep> {
  const { run, pinsUpdates } = context;
  const { desired, live, update, relabel } = step;
  if (live && relabel) return { ...step, live: await patchMetadata(run, live, relabel) };
  if (live && update) {
    const { payload, pinned, force, migrated } = update;
    const { managedFields } = migrated?.metadata ?? {};
    const read = managedFields ? await patchMetadata(run, live, { managedFields }) : live;
    const { resourceVersion } = read.metadata;
    const applied: KubeObject = await run.client.apply(
      pinned || pinsUpdates ? withMetadata(payload, { resourceVersion }) : payload,
      { fieldManager: run.owner.field, force, metadataOnly: true, signal: run.writeSignal },
    );
    return { ...step, live: applied };
  }
  if (live && step.action === "recreated") {
    const terminating = await deleteExactly(run, live);
    const deferred = terminating && stepFromMetadata(context, desired, terminating);
    if (deferred) return { ...deferred, action: "recreated" };
  }
  return { ...step, live: await create(run, step.replacement ?? desired.object) };
}
