// Replaces the Pods that hold up a StatefulSet's rollback. Its controller waits for an unready Pod
// before it replaces any, even if that Pod is unready because of the template that is being undone.
import { sleep } from "../../async/timers.js";
import { conditionOf, textAt } from "../../health/conditions.js";
import { fieldAt } from "../../objects/field-path.js";
import { refOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import { isStatefulSet, podKind } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { getLive } from "../live/live-state.js";
import type { ApplyStep } from "../plan/apply-step.js";
import { unlessOutage } from "../refusals.js";
import { deleteExactly, withMetadata } from "../requests.js";
import type { Run } from "../run.js";

const revisionLabel = "controller-revision-hash";
const pollInterval = 100;
/** The controller reacts at once. If it does not, the wait names the Pod to delete. */
const mostPolls = 100;

export async function replaceStuckPods(run: Run, steps: readonly ApplyStep[]): Promise<void> {
  const ours = steps.filter((it) => isStatefulSet(it.desired.ref) && it.action !== "skipped");
  await run.map(ours, async ({ desired: { ref } }) => {
    const live = await onceObserved(run, ref);
    const query = { namespace: ref.namespace, labelSelector: revisionLabel, signal: run.signal };
    const pods = live && (await run.client.list(podKind, query).catch(unlessOutage));
    for (const pod of live && pods ? pods.items.filter((it) => isStuck(it, live)) : []) {
      const message = `replacing ${subjectOf(refOf(pod))}, which is not ready and holds up the rollback`;
      run.emit({ type: "waiting", message });
      // A crashing Pod's status keeps changing, so only its UID is a precondition.
      await deleteExactly(run, withMetadata(pod, { resourceVersion: undefined })).catch(
        unlessOutage,
      );
    }
  });
}

async function onceObserved(run: Run, ref: ObjectRef): Promise<KubeObject | undefined> {
  for (let poll = 1; ; poll++) {
    const live = await getLive(run, ref).catch(unlessOutage);
    if (!live || fieldAt(live, "status", "observedGeneration") === live.metadata.generation)
      return live;
    if (run.nonBlocking || poll === mostPolls) return undefined;
    await sleep(pollInterval, run.signal);
  }
}

/** Only a Pod that the rolling update would replace anyway. */
function isStuck(pod: KubeObject, owner: KubeObject): boolean {
  const { name, labels, ownerReferences, deletionTimestamp } = pod.metadata;
  const strategy = fieldAt(owner, "spec", "updateStrategy");
  const index =
    Number(name.split("-").at(-1)) - (fieldAt<number>(owner, "spec", "ordinals", "start") ?? 0);
  return (
    !deletionTimestamp &&
    !!ownerReferences?.some(({ uid }) => uid === owner.metadata.uid) &&
    fieldAt(strategy, "type") === "RollingUpdate" &&
    index >= (fieldAt<number>(strategy, "rollingUpdate", "partition") ?? 0) &&
    labels?.[revisionLabel] !== textAt(owner, "status", "updateRevision") &&
    conditionOf(pod, "Ready")?.status !== "True"
  );
}
