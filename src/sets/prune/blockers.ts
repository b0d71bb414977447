import type { DeleteStep } from "../../apply/delete/delete-step.js";
import { getLive } from "../../apply/live/live-state.js";
import type { ApplyStep } from "../../apply/plan/apply-step.js";
import { nodePortsOf } from "../../apply/plan/recreation.js";
import { signalToExplain, type Run } from "../../apply/run.js";
import {
  exceededQuota,
  isAlreadyAllocated,
  namesPolicy,
  namesWebhook,
} from "../../client/server-messages.js";
import { fieldAt } from "../../objects/field-path.js";
import { groupKindOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import { isService, isWebhookConfiguration, kindIn } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Member } from "../inventory/inventory.js";

interface Case {
  failed: ApplyStep;
  message: string;
  departing: readonly ObjectRef[];
  /** The departing members of the failed object's kind. */
  peers: readonly ObjectRef[];
  /** The first of `refs` whose live object can be read and passes `test`. */
  firstLive(
    refs: readonly ObjectRef[],
    test: (live: KubeObject) => boolean,
  ): Promise<ObjectRef | undefined>;
}

type Suspicion = (it: Case) => ObjectRef | undefined | Promise<ObjectRef | undefined>;

/** Pruning comes last, so a departing member can block its successor. Says so, and what to do. */
export async function withBlockers(
  run: Run,
  steps: readonly ApplyStep[],
  prune: readonly DeleteStep<Member>[],
): Promise<ApplyStep[]> {
  const departing = prune.map(({ item }) => item.ref);
  const reader = { client: run.client, signal: signalToExplain(run) };
  const seen = new Map<ObjectRef, KubeObject | undefined>();
  const firstLive: Case["firstLive"] = async (refs, test) => {
    for (const ref of refs) {
      if (!seen.has(ref)) seen.set(ref, await getLive(reader, ref).catch(() => undefined));
      const live = seen.get(ref);
      if (live && test(live)) return ref;
    }
    return undefined;
  };
  const explain = async (step: ApplyStep): Promise<ApplyStep> => {
    const message = step.refusal?.message ?? "";
    const peers = departing.filter((it) => groupKindOf(it) === groupKindOf(step.desired.ref));
    for (const suspicion of suspicions) {
      const obstacle = await suspicion({ failed: step, message, departing, peers, firstLive });
      if (!obstacle) continue;
      const advice = `${subjectOf(obstacle)} is in the way, and is pruned only after the rest is applied: delete it first, or apply once with neither of the two`;
      return { ...step, message: `${step.message}; ${advice}` };
    }
    return step;
  };

  const explained: ApplyStep[] = [];
  for (const step of steps) explained.push(step.action === "failed" ? await explain(step) : step);
  return explained;
}

const isQuota = kindIn("ResourceQuota");
const isPolicy = kindIn(
  "ValidatingAdmissionPolicy.admissionregistration.k8s.io",
  "ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io",
);

/** The quota itself may be leaving, or something that counts against it. */
const fillsQuota: Suspicion = ({ failed, message, departing, peers }) => {
  const name = exceededQuota(message);
  if (!name) return undefined;
  const quotas = departing.filter((it) => isQuota(it) && it.name === name);
  return [...quotas, ...peers].find((it) => it.namespace === failed.desired.ref.namespace);
};

const deniesByPolicy: Suspicion = ({ message, departing }) =>
  departing.find((it) => isPolicy(it) && namesPolicy(message, it.name));

/** The server names the webhook, but not the configuration that holds it. */
const deniesByWebhook: Suspicion = (it) =>
  it.firstLive(it.departing.filter(isWebhookConfiguration), (live) =>
    (fieldAt<{ name: string }[]>(live, "webhooks") ?? []).some(({ name }) =>
      namesWebhook(it.message, name),
    ),
  );

const holdsAllocation: Suspicion = (it) => {
  const { ref, object } = it.failed.desired;
  if (!isService(ref) || !isAlreadyAllocated(it.message)) return undefined;
  const wanted = allocationsOf(object);
  return it.firstLive(it.peers, (live) =>
    allocationsOf(live).some((held) => wanted.includes(held)),
  );
};

/** The server and webhooks often name the holder: of the default class, or of an Ingress path. */
const isNamed: Suspicion = ({ failed, message, peers }) => {
  const words = new Set(message.split(/[^\w.-]+/));
  return peers.find(({ name }) => name !== failed.desired.ref.name && words.has(name));
};

const suspicions = [fillsQuota, holdsAllocation, isNamed, deniesByPolicy, deniesByWebhook];

function allocationsOf(service: KubeObject): unknown[] {
  const address = fieldAt(service, "spec", "clusterIP");
  return [...nodePortsOf(service), ...(address && address !== "None" ? [address] : [])];
}
