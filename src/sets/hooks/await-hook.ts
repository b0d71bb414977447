// Waits until the Job or Pod of a hook has ended.
import type { Run } from "../../apply/run.js";
import { lastStateOf } from "../../apply/wait/expiring-jobs.js";
import { watchHealth } from "../../apply/wait/watch-health.js";
import { inProgress } from "../../health/results.js";
import { healthOf } from "../../health/rules.js";
import type { HealthEntry } from "../../objects/change-set.js";
import { fieldAt, withField } from "../../objects/field-path.js";
import type { Health } from "../../objects/health.js";
import type { ObjectRef } from "../../objects/identity.js";
import { isJob } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";

/** `secrets` are those whose values no message may show. */
export async function awaitHook(
  run: Run,
  ref: ObjectRef,
  since: string | undefined,
  secrets: readonly ObjectRef[],
): Promise<HealthEntry> {
  const awaited = {
    ref,
    overrule: (live: KubeObject) => Promise.resolve(healthOfHook(live)),
    ifAbsent: () => outcomeOfAbsent(run, ref, since),
  };
  return (await watchHealth(run, [awaited], { secrets }))[0] as HealthEntry;
}

/** Undefined if the hook was never created, or was deleted before its end. */
export async function outcomeOfAbsent(
  run: Run,
  ref: ObjectRef,
  since: string | undefined,
): Promise<Health | undefined> {
  const last = since ? await lastStateOf(run, ref, since) : "unknown";
  if (last === "unknown") {
    const message = "it was deleted before any run saw how it ended; the next run starts it again";
    return { status: "Failed", message };
  }
  const health = last && healthOfHook(last);
  return health?.status === "InProgress" ? undefined : health;
}

/** As in Helm, only the end counts: a Pod may crash until the database that it waits for is up. */
export function healthOfHook(live: KubeObject): Health {
  const health = healthOf(withField(live, ["metadata", "deletionTimestamp"], undefined));
  const hasEnded = isJob(live)
    ? !health.existsOnly
    : ["Succeeded", "Failed"].includes(fieldAt<string>(live, "status", "phase") ?? "");
  return hasEnded ? health : inProgress(health.message === "ready" ? "running" : health.message);
}
