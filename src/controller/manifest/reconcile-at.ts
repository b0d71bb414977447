// Requests a reconcile of a Manifest or Fleet through its annotation, and waits for the result.
import { randomBytes } from "node:crypto";
import { getLive, type LiveState } from "../../apply/live/live-state.js";
import { watchObjects } from "../../apply/live/watch-objects.js";
import type { RunOptions } from "../../apply/options.js";
import { hasTimedOut, withRun, type Run } from "../../apply/run.js";
import { isSuspended, reportedHealth, SourceHealth } from "../../apply/wait/source-health.js";
import { healthEntryOf } from "../../apply/wait/watch-health.js";
import { onInterruption } from "../../async/interruption.js";
import type { Cluster } from "../../cluster/cluster.js";
import { conditionOf, textAt, trueCondition } from "../../health/conditions.js";
import type { HealthEntry } from "../../objects/change-set.js";
import { hasCode, invalidInput, KeelsonError, throwIfAborted } from "../../objects/errors.js";
import type { Health } from "../../objects/health.js";
import { refOf, type ObjectRef } from "../../objects/identity.js";
import { isManifest, keelsonApiVersion } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { reconcileAtAnnotation } from "../status/status.js";

export interface ReconcileTarget {
  /** By default whichever has the name. */
  kind: "Manifest" | "Fleet" | undefined;
  name: string;
  namespace: string;
}

/** How a requested check ended, or where it stood at the timeout. */
export interface ReconcileOutcome extends HealthEntry {
  /** Of the Ready condition, once the request has been handled. */
  reason?: string;
  /** The resource's `status.revision`, likewise. */
  revision?: string;
}

/** The reason of an outcome in which a stalled deletion was tried again, and has ended. */
export const deletedAsAsked = "Deleted";

const unanswered: Health = {
  status: "InProgress",
  message: "its controller has not answered the request yet",
};

/** Waits until the resource is Ready after the request, has failed, or the timeout has passed. */
export function requestReconcile(
  { context }: Cluster,
  target: ReconcileTarget,
  options: RunOptions,
): Promise<ReconcileOutcome> {
  return withRun(context, options, {}, async (run) => {
    const live = await findTarget(run, target);
    const ref = refOf(live);
    if (isSuspended(live)) return healthEntryOf(ref, reportedHealth(run, live));
    const request = new ReconcileAtRequest(run);
    await request.send(live);
    return awaitOutcome(run, ref, request, isDeletionStalled(live));
  });
}

/** As by a delete hook that failed. The request has the controller try again. */
function isDeletionStalled(live: KubeObject): boolean {
  return (
    isManifest(live) &&
    textAt(live, "status", "state") === "Deleting" &&
    !!trueCondition(live, "Stalled")
  );
}

function healthOfDeletion(live: KubeObject): Health {
  const message = conditionOf(live, "Ready")?.message ?? "is being deleted";
  return { status: isDeletionStalled(live) ? "Failed" : "InProgress", message };
}

async function findTarget(run: Run, { kind, ...place }: ReconcileTarget): Promise<KubeObject> {
  const kinds = kind ? [kind] : ["Manifest", "Fleet"];
  let forbidden: KeelsonError | undefined;
  const found = await run.map(kinds, (kind) =>
    getLive(run, { apiVersion: keelsonApiVersion, kind, ...place }).catch((error: unknown) => {
      if (!hasCode(error, "Forbidden")) throw error;
      forbidden ??= error;
    }),
  );
  const [live, second] = found.filter((it) => it !== undefined);
  const { name, namespace } = place;
  if (second) {
    const message = `both a Manifest and a Fleet are named ${name}; say manifest/${name} or fleet/${name}`;
    throw invalidInput(message);
  }
  if (live) return live;
  const message = `there is no ${kinds.join(" or ")} ${name} in the namespace ${namespace}`;
  throw forbidden ?? new KeelsonError("NotFound", message);
}

/** A request that overwrites this one's annotation is later, so its answer counts too. */
class ReconcileAtRequest {
  readonly #run: Run;
  readonly #earlier = new Set<string | undefined>([undefined]);
  readonly #since = new Set<string | undefined>();
  #sent: KubeObject | undefined;

  constructor(run: Run) {
    this.#run = run;
  }

  async send(live: KubeObject): Promise<void> {
    const { client, signal } = this.#run;
    for (const value of [askedIn(live), handledIn(live)]) this.#earlier.add(value);
    const value = `${new Date().toISOString()} ${randomBytes(4).toString("hex")}`;
    const metadata = { uid: live.metadata.uid, annotations: { [reconcileAtAnnotation]: value } };
    const ref = refOf(live);
    const how = { fieldManager: "keelson-reconcile", metadataOnly: true, signal };
    this.#sent = await client.patch(ref, { ...ref, ...how, patch: { metadata } });
    this.#since.add(value);
  }

  /** Call with each state of the resource. Asks again if the annotation was reverted unanswered. */
  async isHandled(live: KubeObject): Promise<boolean> {
    if (this.#since.has(handledIn(live))) return true;
    const [seen, sent] = [live, this.#sent].map((it) => Number(it?.metadata.resourceVersion));
    if (!this.#earlier.has(askedIn(live))) this.#since.add(askedIn(live));
    else if (Number(seen) > Number(sent)) await this.send(live);
    return this.#since.has(handledIn(live));
  }
}

function askedIn({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[reconcileAtAnnotation];
}

function handledIn(live: KubeObject): string | undefined {
  return textAt(live, "status", "lastHandledReconcileAt");
}

async function awaitOutcome(
  run: Run,
  ref: ObjectRef,
  request: ReconcileAtRequest,
  awaitsDeletion: boolean,
): Promise<ReconcileOutcome> {
  // The controller resolves a tag for the request itself.
  const sources = new SourceHealth(run, { resolvesTags: false });
  let isHandled = false;
  const evaluate = async (live: LiveState): Promise<ReconcileOutcome> => {
    if (live instanceof KeelsonError && !live.retryable) throw live;
    if (live instanceof KeelsonError)
      return healthEntryOf(ref, { ...unanswered, message: live.message });
    if (!live) {
      const gone = healthEntryOf(ref, { status: "NotFound", message: "has been deleted" });
      return awaitsDeletion ? { ...gone, reason: deletedAsAsked } : gone;
    }
    const reported = reportedHealth(run, live);
    if (!awaitsDeletion && (isSuspended(live) || reported.status === "Terminating"))
      return healthEntryOf(ref, reported);
    isHandled ||= await request.isHandled(live);
    if (!isHandled) return healthEntryOf(ref, unanswered);
    if (awaitsDeletion) return healthEntryOf(ref, healthOfDeletion(live));
    // The controller read the source after the request, so a user who may not read it can rely on that.
    const health = await sources.of(live);
    return {
      ...healthEntryOf(ref, health.status === "Unknown" ? reported : health),
      reason: conditionOf(live, "Ready")?.reason,
      revision: textAt(live, "status", "revision"),
    };
  };

  let outcome: ReconcileOutcome = healthEntryOf(ref, unanswered);
  const finished = new AbortController();
  const onState = async (_: ObjectRef, live: LiveState): Promise<void> => {
    const next = await evaluate(live).catch((error: unknown) => void finished.abort(error));
    if (!next || finished.signal.aborted) return;
    if (next.message !== outcome.message) run.emit({ type: "health", entry: next });
    outcome = next;
    if (outcome.status !== "InProgress") finished.abort();
  };
  run.emit({ type: "phase", phase: "wait", total: 1 });
  run.emit({ type: "health", entry: outcome });
  const { signal } = finished;
  const stopListening = onInterruption([run.signal], (error) => finished.abort(error));
  try {
    await watchObjects([ref], {
      client: run.client,
      signal,
      labels: undefined,
      checkOnce: false,
      metadataOnly: () => Promise.resolve(false),
      onState,
      onRetry: ({ message }) =>
        run.emit({ type: "waiting", message: `watching again: ${message}` }),
    });
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    stopListening();
  }
  if (outcome.status !== "InProgress") return outcome;
  if (!hasTimedOut(run)) throwIfAborted(signal);
  return outcome;
}
