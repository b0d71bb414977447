import type { KubeObject } from "../../objects/kube-object.js";
import { sends, type Step } from "../plan/apply-step.js";
import { decide, decideByMetadata, type Context } from "../plan/dry-run.js";
import { asRefusal } from "../problems.js";
import {
  create,
  deleteExactly,
  isStale,
  mostAttempts,
  patchMetadata,
  withMetadata,
} from "../requests.js";

export interface Writing extends Context {
  /** Awaited before each write, which need not be the one that was planned. */
  beforeWrite?: (step: Step) => Promise<void>;
}

/**
 * Carries a step out, deciding again whenever the object turns out to have changed. The result is
 * done, with `live` as the server answered, unless it has a `refusal` or a `cure`.
 */
export async function carryOut(context: Writing, planned: Step): Promise<Step> {
  // A recreation deletes, and its object may have come to own data since it was planned.
  const redecide = planned.provisional || planned.action === "recreated";
  let step: Step = redecide
    ? await decide(context, planned.declared)
    : { ...planned, refusal: undefined, cure: undefined, message: undefined };
  // An answer may be lost after the write went through; deciding again then finds nothing to do.
  let sent = planned.action === "recreated" && planned.cure ? planned : undefined;

  for (let attempt = 1; sends(step) && !step.refusal && !step.cure; attempt++) {
    await context.beforeWrite?.(step);
    try {
      step = await send(context, step);
      break;
    } catch (error) {
      const refusal = asRefusal(error);
      if (sent?.action !== "recreated") sent = step;
      step =
        isStale(refusal) && attempt < mostAttempts
          ? await decide(context, step.declared)
          : { ...step, refusal };
    }
  }
  const wasOurs =
    step.action === "unchanged" || (step.action === "created" && sent?.action === "recreated");
  return sent && wasOurs ? { ...step, action: sent.action, taken: sent.taken } : step;
}

async function send(context: Context, step: Step): Promise<Step> {
  const { run } = context;
  const { declared, live, update } = step;

  if (live && step.relabel) {
    return { ...step, live: await patchMetadata(run, live, step.relabel) };
  }
  if (live && update) {
    const { managedFields } = update.handover?.metadata ?? {};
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
    const waiting = lingering && decideByMetadata(context, declared, lingering);
    if (waiting) return { ...waiting, action: "recreated" };
  }
  return { ...step, live: await create(run, step.replacement ?? declared.object) };
}
