// Explains an apply that fails because of a member that is yet to be pruned, and says which of
// those members the advised `deleteData` would delete too.
import { getLive } from "../../apply/live/live-state.js";
import type { ApplyStep } from "../../apply/plan/apply-step.js";
import { nodePortsOf } from "../../apply/plan/dry-run-create.js";
import { signalToExplain, type Run } from "../../apply/run.js";
import { Memo } from "../../async/memo.js";
import {
  exceededQuota,
  isAlreadyAllocated,
  namesPolicy,
  namesWebhookOf,
} from "../../client/server-messages.js";
import type { Problem } from "../../objects/advice.js";
import { fieldAt } from "../../objects/field-path.js";
import { groupKindOf, idOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import { isService, isWebhookConfiguration, kindIn } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { someOf } from "../../objects/phrases.js";
import type { MemberStep } from "../inventory/inventory.js";

interface Failure {
  failed: ApplyStep;
  message: string;
  departing: readonly ObjectRef[];
  /** The departing members of the failed object's kind. */
  peers: readonly ObjectRef[];
  firstLive(
    refs: readonly ObjectRef[],
    test: (live: KubeObject) => boolean,
  ): Promise<ObjectRef | undefined>;
}

type FindBlocker = (it: Failure) => ObjectRef | undefined | Promise<ObjectRef | undefined>;

export async function withBlockers(
  run: Run,
  steps: readonly ApplyStep[],
  prune: readonly MemberStep[],
): Promise<ApplyStep[]> {
  const departing = prune.map(({ item }) => item.ref);
  const reader = { client: run.client, signal: signalToExplain(run) };
  const seen = new Memo();
  const firstLive: Failure["firstLive"] = async (refs, test) => {
    for (const ref of refs) {
      const live = await seen.once(idOf(ref), () => getLive(reader, ref).catch(() => undefined));
      if (live && test(live)) return ref;
    }
    return undefined;
  };
  const explain = async (step: ApplyStep): Promise<ApplyStep> => {
    const message = step.refusal?.message ?? "";
    const peers = departing.filter((it) => groupKindOf(it) === groupKindOf(step.desired.ref));
    for (const find of finders) {
      const blocker = await find({ failed: step, message, departing, peers, firstLive });
      if (!blocker) continue;
      const advice = `${subjectOf(blocker)} is in the way, and is pruned only after the rest is applied: delete it first, or apply once with neither of the two`;
      return { ...step, message: `${step.message}; ${advice}` };
    }
    const data = prune.filter(needsDeleteData).map(({ item }) => item.ref);
    if (!step.advice || !needsDeleteData(step) || data.length === 0) return step;
    return { ...step, advice: { ...step.advice, caution: `that also deletes ${someOf(data)}` } };
  };

  const explained: ApplyStep[] = [];
  for (const step of steps) explained.push(step.action === "failed" ? await explain(step) : step);
  return explained;
}

function needsDeleteData({ advice }: Partial<Problem>): boolean {
  return advice?.option === "deleteData";
}

const isQuota = kindIn("ResourceQuota");
const isPolicy = kindIn(
  "ValidatingAdmissionPolicy.admissionregistration.k8s.io",
  "ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io",
);

/** The quota itself may be leaving, or something that counts against it. */
const fillsQuota: FindBlocker = ({ failed, message, departing, peers }) => {
  const name = exceededQuota(message);
  if (!name) return undefined;
  const quotas = departing.filter((it) => isQuota(it) && it.name === name);
  return [...quotas, ...peers].find((it) => it.namespace === failed.desired.ref.namespace);
};

const deniesByPolicy: FindBlocker = ({ message, departing }) =>
  departing.find((it) => isPolicy(it) && namesPolicy(message, it.name));

const deniesByWebhook: FindBlocker = (it) =>
  it.firstLive(it.departing.filter(isWebhookConfiguration), (live) =>
    namesWebhookOf(it.message, live),
  );

const holdsAllocation: FindBlocker = (it) => {
  const { ref, object } = it.failed.desired;
  if (!isService(ref) || !isAlreadyAllocated(it.message)) return undefined;
  const wanted = allocationsOf(object);
  return it.firstLive(it.peers, (live) =>
    allocationsOf(live).some((held) => wanted.includes(held)),
  );
};

/** The server and webhooks often name the object that holds a default class or an Ingress path. */
const isNamed: FindBlocker = ({ failed, message, peers }) => {
  const words = new Set(message.split(/[^\w.-]+/));
  return peers.find(({ name }) => name !== failed.desired.ref.name && words.has(name));
};

const finders = [fillsQuota, holdsAllocation, isNamed, deniesByPolicy, deniesByWebhook];

function allocationsOf(service: KubeObject): unknown[] {
  const address = fieldAt(service, "spec", "clusterIP");
  return [...nodePortsOf(service), ...(address && address !== "None" ? [address] : [])];
}
