// Lets running Jobs finish before they are pruned or recreated.
import { podProblem } from "../../health/pod-problems.js";
import { fieldAt } from "../../objects/field-path.js";
import { refOf, type ObjectRef } from "../../objects/identity.js";
import { isJob, kindIn } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { someOf } from "../../objects/phrases.js";
import type { Ordered } from "../input/order.js";
import { getLive, selectorOf } from "../live/live-state.js";
import type { Labels } from "../owner.js";
import { unlessOutage } from "../refusals.js";
import type { Run } from "../run.js";
import type { Guard } from "./plan-deletes.js";

const isCronJob = kindIn("CronJob.batch");

/** A Job whose Pods cannot start, or only crash, does not count: its replacement is likely the fix. */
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
      !podProblem(pod),
  );
}

/** A CronJob is deleted at once, as it would start more Jobs, but its running Jobs are orphaned. */
export const stillRunning: Guard<Ordered> = async (live, { ref }, { run }) => {
  const mayRun = (isJob(live) || isCronJob(live)) && !live.metadata.deletionTimestamp;
  const whole = mayRun && (await getLive(run, ref));
  if (!whole) return undefined;
  if (await isRunningJob(run, whole))
    return { action: "kept", reason: "InUse", message: "it is still running" };

  const runningJobs: ObjectRef[] = [];
  const query = { namespace: ref.namespace, signal: run.signal };
  const jobs = isCronJob(live) && (await run.client.list("Job", query).catch(unlessOutage));
  for (const job of jobs ? jobs.items : []) {
    const isOwned = job.metadata.ownerReferences?.some(({ uid }) => uid === live.metadata.uid);
    if (isOwned && (await isRunningJob(run, { ...job }))) runningJobs.push(refOf(job));
  }
  if (runningJobs.length === 0) return undefined;
  return { action: "deleted", message: `${someOf(runningJobs)} is left to finish`, runningJobs };
};

/** Orphans a Job, and gives it a TTL, since nothing else would delete it. */
export async function letFinish(
  { client, owner, writeSignal }: Run,
  job: ObjectRef,
): Promise<void> {
  const patch = { metadata: { ownerReferences: null }, spec: { ttlSecondsAfterFinished: 3600 } };
  await client.patch(job, { ...job, patch, fieldManager: owner.field, signal: writeSignal });
}
