// Explains why an object is not healthy, from its Pods, Events and logs.
import { within } from "../../async/timers.js";
import type { SelectOptions } from "../../client/rest/request-options.js";
import { textAt } from "../../health/conditions.js";
import { hasUnusableImage, whyNotReady } from "../../health/pod-trouble.js";
import { printable } from "../../masking/text-masking.js";
import type { HealthEntry } from "../../objects/change-set.js";
import { fieldAt } from "../../objects/field-path.js";
import { groupBy } from "../../objects/grouping.js";
import type { Health } from "../../objects/health.js";
import { idOf, refOf, type ObjectRef } from "../../objects/identity.js";
import { isCustom, isFleet, isManifest, isPod, isStatefulSet } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { explainTimeout, type Run } from "../run.js";
import { ContainerLogs } from "./container-logs.js";
import { ListCache, type ListedKind } from "./list-cache.js";
import { podSelectorOf, troubledPodOf } from "./pods-of.js";
import { SecretMasks } from "./secret-masks.js";
import { lastWarningOf } from "./warning-events.js";

interface Cause {
  text: string;
  log?: string[];
  generation: number | undefined;
  /** No retry can fix the cause. */
  isFinal: boolean;
}

type Lister = (kind: ListedKind, scope: SelectOptions, live: KubeObject) => Promise<KubeObject[]>;

const mostExplained = 20;
const mostWatchedApart = 3;

/** Caches the causes for one wait. What cannot be read is left out. */
export class Causes {
  readonly #run: Run;
  readonly #masks: SecretMasks;
  readonly #cache: ListCache;
  readonly #found = new Map<string, Cause | undefined>();
  readonly #logs: ContainerLogs;

  constructor(run: Run, secrets: readonly ObjectRef[] = [], replaced: readonly KubeObject[] = []) {
    this.#run = run;
    this.#masks = new SecretMasks(run, secrets, replaced);
    this.#logs = new ContainerLogs(run.client, this.#masks);
    this.#cache = new ListCache(run.client);
  }

  /** An operator or a runtime can quote a Secret. A Manifest's or Fleet's status is masked already. */
  async masked(live: KubeObject, health: Health): Promise<Health> {
    const quotes = isPod(live) || (isCustom(live) && !isManifest(live) && !isFleet(live));
    if (!quotes || health.status === "Current") return health;
    const mask = await this.#masks.maskFor(live, this.#run.signal);
    return { ...health, message: printable(mask(health.message)) };
  }

  addedTo(health: Health, live: KubeObject): Health & Pick<HealthEntry, "cause" | "log"> {
    const cause = this.#found.get(idOf(refOf(live)));
    if (health.status === "Current" || !cause || cause.generation !== live.metadata.generation)
      return health;
    const { text, log, isFinal } = cause;
    const status = isFinal && health.status === "InProgress" ? "Failed" : health.status;
    return { status, message: `${health.message}; ${text}`, cause: text, ...(log && { log }) };
  }

  /** Updates the causes, by watches that last until `signal` fires. */
  async watch(objects: readonly KubeObject[], signal: AbortSignal): Promise<void> {
    // A custom resource gives its reason in its status, so its Events can wait for the end.
    const watched = objects.filter((live) => !isCustom(live) || podSelectorOf(live));
    const neighbours = groupBy(watched, ({ metadata }) => metadata.namespace);
    const list: Lister = (kind, scope, live) => {
      // Many workloads share one watch of their namespace, and find their Pods by owner.
      const shares =
        !isCustom(live) && (neighbours.get(scope.namespace)?.length ?? 0) > mostWatchedApart;
      return this.#cache.read(
        kind,
        shares ? { ...scope, labelSelector: undefined } : scope,
        signal,
      );
    };
    await this.#explain(watched, list, signal);
    this.#cache.dropUnused();
  }

  /** Updates the causes, by lists. */
  async read(objects: readonly KubeObject[], outer: AbortSignal): Promise<void> {
    if (objects.length === 0) return;
    const lists = new Map<string, Promise<KubeObject[]>>();
    await within(explainTimeout, outer, (signal) => {
      const list: Lister = (kind, scope) => {
        const key = JSON.stringify([kind, scope]);
        const listing =
          lists.get(key) ??
          this.#run.client.list(kind, { ...scope, limit: 500, signal }).then(
            ({ items }) => items as KubeObject[],
            (error: unknown) => (signal.aborted ? Promise.reject(error as Error) : []),
          );
        lists.set(key, listing);
        return listing;
      };
      return this.#explain(objects, list, signal);
    }).catch(() => undefined);
  }

  async #explain(objects: readonly KubeObject[], list: Lister, signal: AbortSignal): Promise<void> {
    await Promise.allSettled(
      objects.slice(0, mostExplained).map(async (live) => {
        const cause = await this.#causeOf(live, list, signal);
        if (!signal.aborted) this.#found.set(idOf(refOf(live)), cause);
      }),
    );
  }

  async #causeOf(live: KubeObject, list: Lister, signal: AbortSignal): Promise<Cause | undefined> {
    const { namespace, generation } = live.metadata;
    if (!namespace || isManifest(live) || isFleet(live)) return undefined;
    const labelSelector = podSelectorOf(live);
    const [pods, events] = await Promise.all([
      labelSelector ? list("Pod", { namespace, labelSelector }, live) : [],
      list("Event", { namespace, fieldSelector: "type=Warning" }, live),
    ]);
    const pod = isPod(live) ? live : troubledPodOf(live, pods);
    const event = lastWarningOf(live, pod, events);
    const trouble = pod && pod !== live ? (whyNotReady(pod) ?? "not yet running") : undefined;
    const log = pod && this.#run.logs ? await this.#logs.of(pod, signal) : [];
    if (!trouble && !event && log.length === 0) return undefined;

    const mask = await this.#masks.maskFor(pod ?? live, signal);
    const said = textAt(event, "message") ?? "";
    const parts = [
      trouble && `Pod ${pod?.metadata.name}: ${whyNotReady(pod ?? {}, mask) ?? trouble}`,
      event && !trouble?.includes(said) && `Event ${textAt(event, "reason")}: ${mask(said)}`,
      pod && wayPastOldPod(live, pod),
      log.length > 0 && `its log ends: ${log.at(-1)}`,
    ];
    const isFinal =
      !!pod && !isCustom(live) && hasUnusableImage(pod, fieldAt(live, "spec", "template", "spec"));
    const text = printable(parts.filter(Boolean).join("; "));
    return { text, generation, isFinal, ...(log.length > 0 && { log }) };
  }
}

/** A StatefulSet replaces a broken Pod only once it is ready, even after the template is fixed. */
function wayPastOldPod(workload: KubeObject, pod: KubeObject): string | undefined {
  const revision = pod.metadata.labels?.["controller-revision-hash"];
  const isOld =
    isStatefulSet(workload) && revision !== textAt(workload, "status", "updateRevision");
  const { name, namespace } = pod.metadata;
  return isOld && whyNotReady(pod)
    ? `that Pod is of an earlier revision; to replace it, run \`kubectl delete pod ${name} -n ${namespace}\``
    : undefined;
}
