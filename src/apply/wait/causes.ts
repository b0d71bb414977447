// Explains why an object is not healthy, from its Pods, Events and logs.
import { Memo } from "../../async/memo.js";
import { within } from "../../async/timers.js";
import type { SelectOptions } from "../../client/rest/request-options.js";
import { numberAt, textAt } from "../../health/conditions.js";
import { failingContainerOf, hasUnusableImage, whyNotReady } from "../../health/pod-problems.js";
import type { HealthEntry } from "../../objects/change-set.js";
import { fieldAt } from "../../objects/field-path.js";
import { groupBy } from "../../objects/grouping.js";
import type { Health } from "../../objects/health.js";
import { idOf, refOf, type ObjectRef } from "../../objects/identity.js";
import { isCustom, isFleet, isManifest, isPod, isStatefulSet } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { printable } from "../../objects/printable.js";
import { explainTimeout, type Run } from "../run.js";
import { ListCache, type ListedKind } from "./list-cache.js";
import { failingPodOf, lastWarningOf, podSelectorOf } from "./pods-and-events.js";
import { secretMasks, type MaskFor } from "./secret-masks.js";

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
const logLimits = { tailLines: 10, limitBytes: 65_536 };
const longestLogLine = 300;
const logTimeout = 1500;
/** How often the log of a running container is read again. */
const rereadAfter = 10_000;

/** Caches the causes for one wait. What cannot be read is left out. */
export class Causes {
  readonly #run: Run;
  readonly #maskFor: MaskFor;
  readonly #cache: ListCache;
  readonly #found = new Map<string, Cause | undefined>();
  readonly #logs = new Map<string, string[]>();

  constructor(run: Run, secrets: readonly ObjectRef[] = [], replaced: readonly KubeObject[] = []) {
    this.#run = run;
    this.#maskFor = secretMasks(run, secrets, replaced);
    this.#cache = new ListCache(run.client);
  }

  /** An operator or a runtime can quote a Secret. A Manifest's or Fleet's status is masked already. */
  async masked(live: KubeObject, health: Health): Promise<Health> {
    const quotes = isPod(live) || (isCustom(live) && !isManifest(live) && !isFleet(live));
    if (!quotes || health.status === "Current") return health;
    const mask = await this.#maskFor(live, this.#run.signal);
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
      const watchScope = shares ? { ...scope, labelSelector: undefined } : scope;
      return this.#cache.read(kind, watchScope, signal);
    };
    await this.#explain(watched, list, signal);
    this.#cache.dropUnused();
  }

  /** Updates the causes, by lists. */
  async read(objects: readonly KubeObject[], outer: AbortSignal): Promise<void> {
    if (objects.length === 0) return;
    const lists = new Memo();
    await within(explainTimeout, outer, (signal) => {
      const list: Lister = (kind, scope) =>
        lists.once(JSON.stringify([kind, scope]), () =>
          this.#run.client.list(kind, { ...scope, limit: 500, signal }).then(
            ({ items }) => items as KubeObject[],
            (error: unknown) => (signal.aborted ? Promise.reject(error as Error) : []),
          ),
        );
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
    const pod = isPod(live) ? live : failingPodOf(live, pods);
    const event = lastWarningOf(live, pod, events);
    const problem = pod && pod !== live ? (whyNotReady(pod) ?? "not yet running") : undefined;
    const log = pod && this.#run.logs ? await this.#logOf(pod, signal) : [];
    if (!problem && !event && log.length === 0) return undefined;

    const mask = await this.#maskFor(pod ?? live, signal);
    const note = textAt(event, "message") ?? "";
    const parts = [
      problem && `Pod ${pod?.metadata.name}: ${whyNotReady(pod ?? {}, mask) ?? problem}`,
      event && !problem?.includes(note) && `Event ${textAt(event, "reason")}: ${mask(note)}`,
      pod && oldPodAdvice(live, pod),
      log.length > 0 && `its log ends: ${log.at(-1)}`,
    ];
    const isFinal =
      !!pod && !isCustom(live) && hasUnusableImage(pod, fieldAt(live, "spec", "template", "spec"));
    const text = printable(parts.filter(Boolean).join("; "));
    return { text, generation, isFinal, ...(log.length > 0 && { log }) };
  }

  /** No lines if the container has never run, or its log cannot be read. */
  async #logOf(pod: KubeObject, outer: AbortSignal): Promise<string[]> {
    const status = failingContainerOf(pod);
    const previous = fieldAt(status, "state", "waiting") !== undefined;
    if (!status || (previous && !fieldAt(status, "lastState", "terminated"))) return [];
    const container = textAt(status, "name");
    const moment = fieldAt(status, "state", "running")
      ? Math.floor(Date.now() / rereadAfter)
      : previous;
    const key = [pod.metadata.uid, container, numberAt(status, "restartCount"), moment].join();
    const known = this.#logs.get(key);
    if (known) return known;

    const text = await within(logTimeout, outer, (signal) =>
      this.#run.client.logs({
        ...refOf(pod),
        ...logLimits,
        container,
        previous,
        once: true,
        signal,
      }),
    ).catch(() => "");
    // A line that the limit cut short may end in half a secret, which no mask would match.
    const isCut = Buffer.byteLength(text) >= logLimits.limitBytes;
    const whole = isCut ? text.slice(0, text.lastIndexOf("\n") + 1) : text;
    const lines = (whole && (await this.#maskFor(pod, outer))(whole))
      .split("\n")
      .map((line) => printable(line).slice(0, longestLogLine))
      .filter(Boolean)
      .slice(-logLimits.tailLines);
    if (!outer.aborted) this.#logs.set(key, lines);
    return lines;
  }
}

/**
 * A StatefulSet replaces a broken Pod only once it is ready, even after the template is fixed. That
 * includes a Pod with no fault in its status, as when a volume cannot be mounted.
 */
function oldPodAdvice(workload: KubeObject, pod: KubeObject): string | undefined {
  if (!isStatefulSet(workload)) return undefined;
  const { name, namespace, labels } = pod.metadata;
  const spec = (...path: string[]): number => numberAt(workload, "spec", ...path) ?? 0;
  const index = Number(name.split("-").at(-1)) - spec("ordinals", "start");
  // Below the partition, a Pod comes back at the current revision.
  const isHeldBack = index < spec("updateStrategy", "rollingUpdate", "partition");
  const next = textAt(workload, "status", isHeldBack ? "currentRevision" : "updateRevision");
  return labels?.["controller-revision-hash"] === next
    ? undefined
    : `that Pod is of an earlier revision; to replace it, run \`kubectl delete pod ${name} -n ${namespace}\``;
}
