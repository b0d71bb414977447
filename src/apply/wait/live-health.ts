// The health rules that need more of the cluster, or of the run, than the object itself.
import { Memo } from "../../async/memo.js";
import { conditionOf, conditionsOf, textAt } from "../../health/conditions.js";
import { ruleFor } from "../../health/custom/custom-resource.js";
import { externalAddressOf, isLoadBalancer, whyInactive } from "../../health/inactive.js";
import { current, failed, inProgress, type KindDefinition } from "../../health/results.js";
import { fieldAt } from "../../objects/field-path.js";
import type { Health } from "../../objects/health.js";
import { idOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import {
  isApiService,
  isCustom,
  isDaemonSet,
  isJob,
  isPod,
  isPvc,
  kindIn,
} from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { kindKey } from "../input/scopes.js";
import { getLive } from "../live/live-state.js";
import { applyEntryOf, owns } from "../managed-fields/field-owners.js";
import { asRefusal } from "../refusals.js";
import type { Run } from "../run.js";
import {
  definitionOf,
  hasNoReaction,
  isRecent,
  reactionTime,
  writeTimeOf,
} from "./expected-status.js";
import { expires, outcomeOf, withRerunAdvice } from "./expiring-jobs.js";
import { hasSource, SourceHealth } from "./source-health.js";
import { whyStoppedByHand } from "./stopped-by-hand.js";

export interface Expectation {
  /** Why the object must do more than exist: another depends on it, or it replaces one. */
  need?: "dependency" | "successor";
  /** The resourceVersion that the run's own write gave it. */
  written?: string;
}

export interface RunFacts {
  /** When the run last wrote, by the server's clock. */
  lastWrite?: number;
  /** The ids that the run will prune. */
  pruned?: ReadonlySet<string>;
}

const autoscalerKind = { apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler" };
const isAutoscaler = kindIn("HorizontalPodAutoscaler.autoscaling");
const healthField = /^(conditions|phase|state|status|ready.*)$/;

/** Whether an object of this kind can be unhealthy while it exists. A ConfigMap cannot. */
export async function hasHealth(
  { client, healthChecker, signal }: Run,
  ref: ObjectRef,
): Promise<boolean> {
  if (isCustom(ref) || healthChecker.checkFor(ref)) return true;
  const resource = await client.discovery.findAnyVersion(ref, { signal });
  return resource?.subresources.includes("status") ?? false;
}

/** Caches its reads, so an instance serves one wait. */
export class LiveHealth {
  readonly #run: Run;
  readonly #us: string;
  readonly #facts: RunFacts;
  readonly #sources: SourceHealth;
  readonly #cache = new Memo();
  #firstCheck: number | undefined;

  constructor(run: Run, facts: RunFacts = {}) {
    this.#run = run;
    this.#us = run.owner.field;
    this.#facts = facts;
    this.#sources = new SourceHealth(run, { resolvesTags: !run.nonBlocking });
  }

  async of(live: KubeObject, { need, written }: Expectation = {}): Promise<Health> {
    const { healthChecker } = this.#run;
    const { lastWrite = 0 } = this.#facts;
    const hasCheck = healthChecker.checkFor(live) !== undefined;
    if (hasSource(live) && !hasCheck) return this.#sources.of(live);
    const definition = hasCheck ? undefined : await this.#definitionOf(live);
    const health = expires(live)
      ? outcomeOf(this.#run, live)
      : healthChecker.healthOf(live, { definition, lastWrite });

    // The run that wrote uses its own clock, so skew from the server's does not matter.
    const isEarly = performance.now() - (this.#firstCheck ??= performance.now()) < reactionTime;
    // The run may just have written the fix, to this object or to one that it uses.
    const mayRecover = (isCustom(live) || isPod(live)) && lastWrite > 0 && isEarly;
    if (health.status === "Failed" && mayRecover) return inProgress(health.message);
    const reports = hasCheck
      ? isCustom(live) && written !== undefined && live.status !== undefined
      : this.#willReport(live, definition, written);
    const isNew = reports && (written ? isEarly : isRecent(writeTimeOf(live, this.#us)));
    if (health.status === "Current" && isNew && hasNoReaction(live, this.#us, written)) {
      return inProgress("it was just written, and its controller may not have seen that");
    }
    if (hasCheck) return health;

    if (health.status === "Failed" && isJob(live)) return withRerunAdvice(health, live);
    if (health.status === "InProgress" && isPvc(live)) return (await this.#ofClaim(live)) ?? health;
    if (health.status !== "Current") return health;
    return (
      (await this.#ofStopped(live)) ??
      (await this.#ofInactive(live, health, need)) ??
      (await this.#ofAutoscaler(live, written)) ??
      health
    );
  }

  /** A rule for the kind, or a Ready condition, tells more than the CRD could. */
  async #definitionOf(live: KubeObject): Promise<KindDefinition | undefined> {
    if (!isCustom(live) || ruleFor(live) || conditionOf(live, "Ready")) return undefined;
    return this.#read(kindKey(live), () => definitionOf(this.#run, live));
  }

  /** Whether a controller is known to answer a write with a status that names no generation. */
  #willReport(
    live: KubeObject,
    definition: KindDefinition | undefined,
    written: string | undefined,
  ): boolean {
    if (isPvc(live)) {
      const asked = textAt(live, "spec", "resources", "requests", "storage");
      return written !== undefined && asked !== textAt(live, "status", "capacity", "storage");
    }
    if (!isCustom(live)) return isApiService(live);
    const rule = ruleFor(live);
    if (rule) return !rule.unreported;
    return !!(
      conditionOf(live, "Ready") ?? definition?.statusFields?.some((it) => healthField.test(it))
    );
  }

  /** A claim that binds on first consumer stays Pending while no Pod uses it, which is no fault. */
  async #ofClaim(live: KubeObject): Promise<Health | undefined> {
    const phase = textAt(live, "status", "phase") ?? "Pending";
    if (phase === "Lost") return failed("Lost: its volume is gone");
    const name = textAt(live, "spec", "storageClassName");
    const isWanted = live.metadata.annotations?.["volume.kubernetes.io/selected-node"];
    if (!name || isWanted || phase !== "Pending") return undefined;
    const { client, signal } = this.#run;
    const storageClass = await this.#read(`class ${name}`, () =>
      client.find("StorageClass", { name, signal }),
    );
    return storageClass?.volumeBindingMode === "WaitForFirstConsumer"
      ? current("awaits a consumer before it binds")
      : undefined;
  }

  async #ofStopped(live: KubeObject): Promise<Health | undefined> {
    const { client, signal } = this.#run;
    const { namespace } = live.metadata;
    const why = await whyStoppedByHand(live, this.#us, () =>
      this.#read(
        `autoscalers ${namespace}`,
        async () => (await client.list(autoscalerKind, { namespace, signal })).items,
      ),
    );
    return why ? failed(why) : undefined;
  }

  async #ofInactive(
    live: KubeObject,
    health: Health,
    need: Expectation["need"],
  ): Promise<Health | undefined> {
    if (need === "successor" && isCustom(live) && health.existsOnly && !ruleFor(live)?.unreported) {
      return inProgress(
        'it shows no sign of working yet, and replaces one of its kind that did; if it never will, apply it once with keelson.dev/wait: "false"',
      );
    }
    const why = whyInactive(live);
    if (!why) return undefined;
    if (need === "dependency") return inProgress(`${why}, and another object depends on it`);
    if (need === "successor" && isDaemonSet(live)) {
      return failed(
        `${why}, though it had Pods, or replaces a workload that had; check its nodeSelector, affinity and tolerations, or annotate it keelson.dev/wait: "false"`,
      );
    }
    if (need === "successor" && !isCustom(live)) {
      return inProgress(
        `${why} yet, and replaces one that has; if it needs that very address, delete the old object`,
      );
    }
    const isQueued =
      fieldAt(live, "spec", "suspend") === true &&
      applyEntryOf(live, this.#us) &&
      !owns(live, this.#us, ["spec", "suspend"]);
    if (isQueued && isJob(live)) return inProgress(`${why}, though the input does not say so`);
    return isLoadBalancer(live) && (await this.#willGetAddress(live))
      ? inProgress(`${why} yet`)
      : undefined;
  }

  /** Many clusters have nothing that assigns an address, and there a wait for one could not end. */
  async #willGetAddress(service: KubeObject): Promise<boolean> {
    const { finalizers = [], namespace } = service.metadata;
    const hasProvider =
      finalizers.some((it) => /load-?balancer|^service\./.test(it)) ||
      textAt(service, "spec", "loadBalancerClass") !== undefined;
    if (hasProvider || isRecent(writeTimeOf(service, this.#us))) return true;
    const { client, signal } = this.#run;
    const others = await this.#read(`services ${namespace}`, () =>
      client.list("Service", { namespace, signal }),
    );
    return others?.items.some(externalAddressOf) ?? false;
  }

  /** The controller syncs an autoscaler every 15 s, which is too long to wait to report a typo. */
  async #ofAutoscaler(live: KubeObject, written: string | undefined): Promise<Health | undefined> {
    const [apiVersion, kind = "", name = ""] = ["apiVersion", "kind", "name"].map((key) =>
      textAt(live, "spec", "scaleTargetRef", key),
    );
    if (!isAutoscaler(live) || !apiVersion) return undefined;
    const target = { apiVersion, kind, name, namespace: live.metadata.namespace };
    const subject = subjectOf(target);
    if (this.#facts.pruned?.has(idOf(target)))
      return failed(`its target ${subject} has left the input`);
    if (!written && conditionsOf(live).length > 0) return undefined;
    const key = `${subject} at ${live.metadata.resourceVersion}`;
    const isMissing = await this.#read(key, async () => !(await getLive(this.#run, target, true)));
    return isMissing ? inProgress(`its target ${subject} does not exist`) : undefined;
  }

  /** A refused read gives undefined, so that the basic rules apply. */
  #read<T>(key: string, read: () => Promise<T>): Promise<T | undefined> {
    return this.#cache.once(key, () => read().catch((error) => void asRefusal(error)));
  }
}
