// Finds the deletions that the server would refuse, and whether the run itself may lift the refusal.
import { backoff } from "../../async/backoff.js";
import { Memo } from "../../async/memo.js";
import { sleep } from "../../async/timers.js";
import {
  denyingPolicy,
  isDeniedByAdmission,
  isWebhookDown,
  lacksDeleteVerb,
} from "../../client/server-messages.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { idOf, refOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import { isBinding, isNamespace, isRole } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { inBatches, type Ordered } from "../input/order.js";
import { getLive } from "../live/live-state.js";
import { asRefusal, unlessOutage } from "../refusals.js";
import { hasTimedOut, type Run } from "../run.js";
import { allows, attributesOf, binds, userOf } from "./access.js";
import type { DeleteStep } from "./delete-step.js";

/** The server reads policies, webhooks and roles from caches, which follow a change a moment later. */
export const liftTimeout = 10_000;

const admissionVersion = "admissionregistration.k8s.io/v1";

/** An outage is no refusal, and nor is the error of an aggregated API that knows no dry run. */
function isDenial({ code, message }: KeelsonError): boolean {
  return code === "Forbidden" || isDeniedByAdmission(message);
}

export async function dryRunDelete<T extends Ordered>(
  { client, signal }: Run,
  step: DeleteStep<T>,
): Promise<DeleteStep<T>> {
  const { live, action } = step;
  if (!live || action !== "deleted" || live.metadata.deletionTimestamp) return step;
  const options = { ...refOf(live), dryRun: true, signal };
  const error = await client.delete(live, options).catch(asRefusal);
  if (!(error instanceof KeelsonError)) return step;
  const isDown = isWebhookDown(error.message);
  if (!isDown && !isDenial(error)) return step;
  return { ...step, refusal: { reason: error.code, message: error.message, retryable: isDown } };
}

interface Circumstances {
  /** What the run writes before it deletes, as it will be then. */
  written?: readonly KubeObject[];
}

/** Fails each refused step, unless a change that comes first may lift the refusal. */
export async function settleRefusals<T extends Ordered>(
  run: Run,
  steps: readonly DeleteStep<T>[],
  { written = [] }: Circumstances = {},
): Promise<DeleteStep<T>[]> {
  if (!steps.some(({ refusal }) => refusal)) return [...steps];
  const batches = inBatches(steps.map(({ item }) => item)).reverse();
  const turns = new Map(batches.flatMap((batch, turn) => batch.map(({ id }) => [id, turn])));
  const turnOf = (ref: ObjectRef): number => turns.get(idOf(ref)) ?? -1;
  const deleted = steps.flatMap((it) =>
    it.action === "deleted" && !it.refusal ? it.item.ref : [],
  );
  const isReader = await run.isReader?.();
  const memo = new Memo();
  const early = new Set<string>();

  const settled = await run.map(steps, async (step): Promise<DeleteStep<T>> => {
    const {
      refusal,
      item: { ref },
    } = step;
    if (!refusal) return step;
    const { message } = refusal;
    if (refusal.retryable) return { ...step, message: `not validated: ${message}` };
    if (isReader && lacksDeleteVerb(message))
      return { ...step, message: "not validated, since you may only read the set" };
    const earlier = deleted.filter((it) => turnOf(it) <= turnOf(ref));
    const lifter = await lifterOf({ run, memo, ref, message, written, earlier, deleted });
    if (!lifter) return { item: step.item, live: step.live, action: "failed", ...refusal };
    if (turnOf(lifter) > turnOf(ref)) early.add(idOf(lifter));
    const until = `refused for now, and tried again after ${subjectOf(lifter)}: ${message}`;
    return { ...step, message: until };
  });
  return settled.map((step) => (early.has(step.item.id) ? { ...step, goesFirst: true } : step));
}

interface Case {
  run: Run;
  memo: Memo;
  ref: ObjectRef;
  message: string;
  written: readonly KubeObject[];
  /** The deletions that come before this one, or together with it. */
  earlier: readonly ObjectRef[];
  deleted: readonly ObjectRef[];
}

/** An object whose write or deletion may lift the refusal. */
async function lifterOf(it: Case): Promise<ObjectRef | undefined> {
  if (lacksDeleteVerb(it.message)) return newRight(it);
  if (denyingPolicy(it.message).length > 0) return changedPolicy(it);
  // A webhook may judge by any object, as when it protects one that another refers to.
  return it.earlier.at(-1) ?? it.written.map(refOf).at(-1);
}

async function newRight({ run, memo, ref, written }: Case): Promise<ObjectRef | undefined> {
  const request = await attributesOf(run, "delete", ref);
  const rbac = written.filter(
    (it) =>
      (isRole(it) || isBinding(it)) &&
      [undefined, request?.namespace].includes(it.metadata.namespace),
  );
  if (!request || rbac.length === 0) return undefined;
  const user = await memo.once("user", () => userOf(run));
  const found = rbac.find((it) => allows(it, request) || binds(it, user));
  return found && refOf(found);
}

/** A policy sees only the object, its Namespace and its own parameter, so no other change counts. */
async function changedPolicy(it: Case): Promise<ObjectRef | undefined> {
  const { run, memo, ref, message, earlier, deleted } = it;
  const written = it.written.map(refOf);
  const [policy = "", name = ""] = denyingPolicy(message);
  const policyRef = {
    apiVersion: admissionVersion,
    kind: "ValidatingAdmissionPolicy",
    name: policy,
  };
  const bindingRef = { ...policyRef, kind: `${policyRef.kind}Binding`, name };
  const found =
    [...written, ...deleted].find((one) => [policyRef, bindingRef].map(idOf).includes(idOf(one))) ??
    written.find((one) => isNamespace(one) && one.name === ref.namespace);
  if (found) return found;

  const read = (one: ObjectRef): Promise<KubeObject | undefined> =>
    memo.once(idOf(one), () => getLive(run, one).catch(unlessOutage));
  const [livePolicy, liveBinding] = await Promise.all([read(policyRef), read(bindingRef)]);
  // Unless they can be read, any object may be the parameter.
  if (!livePolicy || !liveBinding) return written.at(-1);
  const kind = fieldAt(livePolicy, "spec", "paramKind", "kind");
  const parameter = fieldAt(liveBinding, "spec", "paramRef", "name");
  return [...written, ...earlier].find(
    (one) => one.kind === kind && one.name === (parameter ?? one.name),
  );
}

/** Sends a deletion again while it is denied, until `deadline` on the clock of `performance`. */
export async function untilLifted<R>(
  run: Run,
  deadline: number,
  send: () => Promise<R>,
): Promise<R> {
  for (let round = 0; ; round++) {
    try {
      return await send();
    } catch (error) {
      if (!(error instanceof KeelsonError) || !isDenial(error) || performance.now() >= deadline)
        throw error;
      // If the run's time is up, the refusal says more than the timeout.
      await sleep(backoff(50, round, 500), run.signal).catch((stop: unknown) => {
        throw hasTimedOut(run) ? error : stop;
      });
    }
  }
}
