// Finds out how a Job ended that its `ttlSecondsAfterFinished` deletes.
import { within } from "../../async/timers.js";
import { describeProblem } from "../../objects/advice.js";
import { throwIfAborted } from "../../objects/errors.js";
import { fieldAt, withField } from "../../objects/field-path.js";
import type { Health } from "../../objects/health.js";
import type { ObjectRef } from "../../objects/identity.js";
import { isJob } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Desired } from "../input/desired.js";
import { nameSelector } from "../live/live-state.js";
import { asRefusal } from "../refusals.js";
import type { Run } from "../run.js";

export function expires(object: KubeObject): boolean {
  return isJob(object) && fieldAt(object, "spec", "ttlSecondsAfterFinished") !== undefined;
}

/** The document of any other kind is left unparsed. */
export function willExpire(desired: Desired): boolean {
  return isJob(desired.ref) && expires(desired.object);
}

/** Being deleted is no fault in an expiring Job. */
export function outcomeOf({ healthChecker }: Run, job: KubeObject): Health {
  return healthChecker.healthOf(withField(job, ["metadata", "deletionTimestamp"], undefined));
}

/** Without `live`, the Job is gone. */
export function withRerunAdvice(outcome: Health, live?: KubeObject): Health {
  if (outcome.status !== "Failed") return outcome;
  const stays = live && fieldAt(live, "spec", "ttlSecondsAfterFinished") !== 0;
  const first = stays
    ? `\`kubectl delete job ${live.metadata.name} -n ${live.metadata.namespace}\`, and `
    : "";
  return {
    ...outcome,
    message: `${outcome.message}; to run it again, ${first}apply or reconcile again`,
  };
}

/** With a TTL of zero, a Job may fail and be deleted before any watch has started. */
export async function outcomeOfDeleted(
  run: Run,
  ref: ObjectRef,
  resourceVersion: string,
): Promise<Health> {
  const last = await lastStateOf(run, ref, resourceVersion);
  if (typeof last === "object") return withRerunAdvice(outcomeOf(run, last));
  const message =
    "its TTL removed it before any run saw how it ended; to run it again, change its manifest";
  const problem = { message, advice: { option: "recreate" } } as const;
  return { status: "Unknown", message: describeProblem(problem, run.optionSyntax) };
}

/**
 * An object as it was when it was deleted, or undefined if none was since `resourceVersion`. This
 * replays the server's history, which reaches back only minutes.
 */
export async function lastStateOf(
  run: Run,
  ref: ObjectRef,
  resourceVersion: string,
): Promise<KubeObject | undefined | "unknown"> {
  const replay = async (signal: AbortSignal): Promise<KubeObject | undefined | "unknown"> => {
    const scope = { namespace: ref.namespace, fieldSelector: nameSelector(ref.name) };
    for await (const event of run.client.watch(ref, { ...scope, resourceVersion, signal })) {
      if (event.type === "Listed") return "unknown";
      if (event.type === "Deleted") return event.object;
    }
    return undefined;
  };
  const last = await within(5000, run.signal, replay).catch(asRefusal);
  throwIfAborted(run.signal);
  return last instanceof Error ? "unknown" : last;
}
