import { podTrouble } from "../../health/pod-trouble.js";
import { fieldAt } from "../../objects/field-path.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { isJob } from "../kinds.js";
import { lookAt, selectorOf } from "../observe.js";
import type { Placed } from "../order.js";
import type { Labels } from "../owner.js";
import { unlessOutage } from "../problems.js";
import type { Guard } from "../removal.js";
import type { Run } from "../run.js";

/**
 * Whether deleting the Job would cut its work short. One whose Pods cannot start, or only crash,
 * would never finish, and the change that replaces it is likely the fix.
 */
export async function isRunningJob(run: Run, job: KubeObject): Promise<boolean> {
  const labels = isJob(job) && fieldAt<Labels>(job, "spec", "selector", "matchLabels");
  if (!labels) return false;
  const scope = { namespace: job.metadata.namespace, labelSelector: selectorOf(labels) };
  const pods = await run.client.list("Pod", { ...scope, signal: run.signal }).catch(unlessOutage);
  if (!pods) return !!fieldAt(job, "status", "active");
  return pods.items.some(
    (pod) =>
      ["Pending", "Running"].includes(pod.status?.phase ?? "") &&
      !pod.metadata.deletionTimestamp &&
      !podTrouble(pod),
  );
}

/** A prune leaves a running Job to the first run after it has finished. */
export const stillRunning: Guard<Placed> = async (live, { ref }, { run }) => {
  const job = isJob(live) && !live.metadata.deletionTimestamp && (await lookAt(run, ref));
  if (!job || !(await isRunningJob(run, job))) return undefined;
  return { action: "kept", reason: "InUse", message: "it is still running" };
};
