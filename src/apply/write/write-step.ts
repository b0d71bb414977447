// Sends the requests of one step, and plans it again whenever the object has changed meanwhile.
import { withField } from "../../objects/field-path.js";
import { objectToCreate, sends, type ApplyStep, type StepContext } from "../plan/apply-step.js";
import { expandClaim } from "../plan/claim-expansion.js";
import { dryRun, stepFromMetadata } from "../plan/dry-run.js";
import { toRefusal } from "../refusals.js";
import { create, createWith, deleteExactly, mostAttempts, patchMetadata } from "../requests.js";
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
  const replan = async ({ desired, carried, expands }: ApplyStep): Promise<ApplyStep> => {
    const step = await dryRun(context, desired);
    return step.action === "created" ? { ...step, carried, expands } : step;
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
      step = refusal.isStale && attempt < mostAttempts ? await replan(step) : { ...step, refusal };
    }
  }
  const wasOurs =
    step.action === "unchanged" || (step.action === "created" && sent?.action === "recreated");
  return sent && wasOurs ? { ...step, action: sent.action, conflicts: sent.conflicts } : step;
}

async function send(context: WriteContext, step: ApplyStep): Promise<ApplyStep> {
  const { run } = context;
  const { desired, live, update, relabel, carried = [], expands = [] } = step;
  if (live && relabel) return { ...step, live: await patchMetadata(run, live, relabel) };
  await run.map(expands, ({ ref, size }) => expandClaim(run, ref, size));
  if (live && update)
    return { ...step, live: await sendUpdate(context, { ...step, live }, update) };
  if (live && step.action === "recreated") {
    const terminating = await deleteExactly(run, live);
    const deferred = terminating && stepFromMetadata(context, desired, terminating);
    if (deferred) return { ...deferred, action: "recreated", carried, expands };
  }
  if (carried.length === 0) return { ...step, live: await create(run, desired.object) };
  // Were the carried fields ours, the next apply would remove them.
  const declared = carried.reduce((it, { path }) => withField(it, path, undefined), desired.object);
  return { ...step, live: await createWith(run, objectToCreate(step), declared) };
}
