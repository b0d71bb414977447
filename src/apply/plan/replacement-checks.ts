// Checks that a StatefulSet can be deleted without its Pods and created again. Once the deletion has
// begun there is no way back, and meanwhile no Pod is replaced.
import { isDeepStrictEqual } from "node:util";
import { isDeniedByAdmission, isWebhookDown } from "../../client/server-messages.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { refOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { selectorOf } from "../live/live-state.js";
import type { Labels } from "../owner.js";
import { asRefusal, unlessOutage } from "../refusals.js";
import type { Run } from "../run.js";
import { withoutServerFields } from "./compare.js";
import { refusalOfCreate } from "./dry-run-create.js";

type Check = (
  run: Run,
  live: KubeObject,
  next: KubeObject,
) => KeelsonError | undefined | Promise<KeelsonError | undefined>;

const hasFinalizers: Check = (_, { metadata: { finalizers = [] } }) =>
  finalizers.length > 0
    ? new KeelsonError(
        "Rejected",
        `the finalizers ${finalizers.join(", ")} could hold its deletion; remove them first`,
      )
    : undefined;

/** Only the status says which revision the Pods below the partition have, and it would be lost. */
const isPartitioned: Check = (_, live, next) => {
  const differs = (a: unknown, b: unknown): boolean => !isDeepStrictEqual(a, b);
  const rollsOut =
    differs(
      fieldAt(live, "status", "currentRevision"),
      fieldAt(live, "status", "updateRevision"),
    ) || differs(fieldAt(live, "spec", "template"), fieldAt(next, "spec", "template"));
  if (!rollsOut || !fieldAt(next, "spec", "updateStrategy", "rollingUpdate", "partition"))
    return undefined;
  return new KeelsonError(
    "Rejected",
    "that would undo its partition; grow it before or after the rollout",
  );
};

const refusesDeletion: Check = ({ client, signal }, live) =>
  client
    .delete(live, { ...refOf(live), propagation: "Orphan", dryRun: true, signal })
    .then(() => undefined, asRefusal);

/** The garbage collector must update the Pods and then the StatefulSet, and admission applies to it too. */
const refusesOrphaning: Check = async (run, live) => {
  const { client, signal } = run;
  const { namespace, uid } = live.metadata;
  const labelSelector = selectorOf(fieldAt<Labels>(live, "spec", "selector", "matchLabels") ?? {});
  const pods = await client
    .list("Pod", { namespace, labelSelector, metadataOnly: true, signal })
    .catch(unlessOutage);
  const owned = (pods?.items ?? []).filter(({ metadata }) =>
    metadata?.ownerReferences?.some((it) => it.uid === uid),
  );
  const refusals = await run.map([live, ...(owned as KubeObject[])], (object) =>
    client
      .patch(object, {
        ...refOf(object),
        patch: { metadata: { ownerReferences: null } },
        dryRun: true,
        signal,
      })
      .then(() => undefined, asRefusal),
  );
  return refusals.find(
    (it) => it && (isDeniedByAdmission(it.message) || isWebhookDown(it.message)),
  );
};

const refusesCreation: Check = (run, live, next) =>
  refusalOfCreate(run, withoutServerFields(next), live);

const checks = [hasFinalizers, isPartitioned, refusesDeletion, refusesOrphaning, refusesCreation];

export async function objectionToReplacing(
  run: Run,
  live: KubeObject,
  next: KubeObject,
): Promise<KeelsonError | undefined> {
  for (const check of checks) {
    const objection = await check(run, live, next);
    if (objection) return objection;
  }
  return undefined;
}
