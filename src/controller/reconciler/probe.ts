// Checks periodically that a cluster responds and accepts the credential.
import { onInterruption } from "../../async/interruption.js";
import { sleep, within } from "../../async/timers.js";
import { ApiError } from "../../client/api-error.js";
import type { Cluster } from "../../cluster/cluster.js";
import { waveGrace } from "../../fleet/waves.js";
import { formatDuration } from "../../objects/duration.js";
import { hasCode, KeelsonError, messageOf, throwIfAborted } from "../../objects/errors.js";
import { delayAfter } from "../../runtime/backoff.js";
import { connectingReason, type StatusSummary } from "../status/status.js";
import { connectInTurn } from "./connection-turns.js";
import type { ReconcileRequest } from "./reconcile-scope.js";

/** A hang is detected within three periods: one until the next request, two without a response. */
export const probePeriod = 15_000;

/** Consecutive errors that make an outage. Retryable ones get about 5 s to clear. */
const failureThreshold = { retryable: 5, permanent: 2 };

export interface ProbeResult {
  /** Absent if the credential may not read that Namespace. */
  kubeSystemUid?: string;
}

/**
 * An open watch cannot replace a probe: it is authenticated only at its start, and a proxy or a
 * hung server keeps it open. A probe uses no worker, however many resources a dead cluster has.
 */
export class Probe {
  outage: KeelsonError | undefined;
  /** A new object whenever the cluster may have been replaced, as after an outage. */
  identity: ProbeResult = {};
  /** The keys of the resources on this cluster, per target. */
  readonly users = new Set<ReadonlySet<string>>();
  readonly #cluster: Cluster;
  readonly #enqueue: (key: string) => void;
  readonly #closing = new AbortController();
  #usable = new AbortController();
  #pause = new AbortController();
  /** The keys that wait for the next result. Absent while the last result is trusted. */
  #waiting: Set<string> | undefined;
  #hasResult = false;
  /** The result that they wait for has taken longer than a wave waits. */
  #isOverdue = false;
  /** The last result came late. A cluster that is always slow must still get its turn. */
  #wasOverdue = false;

  /** Unless the cluster is `known` to respond, reconciles wait for the first result. */
  constructor(cluster: Cluster, enqueue: (key: string) => void, { known }: { known: boolean }) {
    this.#cluster = cluster;
    this.#enqueue = enqueue;
    if (!known) this.#waiting = new Set();
    void connectInTurn(cluster.config.server, () => this.#start(), this.#closing.signal);
  }

  /** Fires when an outage begins, with that as its reason. */
  get signal(): AbortSignal {
    return this.#usable.signal;
  }

  /** If false, `key` is enqueued after the next result. */
  isKnown(key: string): boolean {
    return !this.#waiting?.add(key);
  }

  /** Probes at once, because another request failed. Reconciles wait for the result. */
  recheck(): void {
    if (this.#waiting || this.outage) return;
    this.#waiting = new Set();
    this.#pause.abort();
  }

  /**
   * Undefined if the reconcile may use the cluster, or is to report its outage. Otherwise it is
   * enqueued after the next result. A Fleet's new revision needs a fresh answer: only a cluster that
   * was silent before it got the change can safely be left behind by the next wave. So does a
   * reconcile that `takesBudget`, which it would keep from other clusters while this one is silent.
   */
  async hold(
    key: string,
    { resource: { metadata, status }, settings, signal }: ReconcileRequest,
    takesBudget: boolean,
  ): Promise<{ summary?: StatusSummary } | undefined> {
    const isInWave = !!settings.fromFleet && metadata.generation !== status?.observedGeneration;
    const needsAnswer = isInWave || (takesBudget && !this.#wasOverdue);
    if (needsAnswer && !this.#waiting && !this.outage && !(await this.#answersSoon(signal))) {
      this.recheck();
      this.#isOverdue = !!this.#waiting;
    }
    if (this.isKnown(key)) return undefined;
    if (!isInWave || !this.#isOverdue) return {};
    const message = `waits for an answer from ${this.#cluster.config.server}`;
    return { summary: { state: "Processing", reason: connectingReason, message } };
  }

  /** Whether a result is pending, and has not yet taken long. If pending, `key` is enqueued after it. */
  isImminent(key: string): boolean {
    return !this.isKnown(key) && !this.#isOverdue;
  }

  close(): void {
    this.#closing.abort();
  }

  /** An error is an answer too, which the reconcile will get for itself. */
  #answersSoon(signal: AbortSignal): Promise<boolean> {
    const { discovery } = this.#cluster.client;
    return within(waveGrace, signal, (limit) => discovery.kubeSystemUid(limit)).then(
      () => true,
      (error: unknown) => !hasCode(error, "Timeout"),
    );
  }

  #markOverdue(): void {
    if (!this.#waiting || this.#isOverdue) return;
    this.#isOverdue = true;
    for (const key of this.#waiting) this.#enqueue(key);
  }

  /** Resolves once the first handshake has ended. */
  #start(): Promise<void> {
    void this.#run();
    return this.#cluster.client.discovery.transport.connected;
  }

  async #run(): Promise<void> {
    const { signal } = this.#closing;
    for (let outages = 0; !signal.aborted;) {
      const pause = (this.#pause = new AbortController());
      const wait = (time: number): Promise<void> =>
        sleep(time, signal, pause.signal).catch(() => undefined);
      const nextPeriod = wait(probePeriod);
      const overdue = setTimeout(() => this.#markOverdue(), waveGrace);
      const result = await this.#check().catch(asOutage);
      clearTimeout(overdue);
      if (signal.aborted) return;
      this.#record(result);
      outages = this.outage ? outages + 1 : 0;
      await Promise.race(this.outage ? [nextPeriod, wait(delayAfter(outages))] : [nextPeriod]);
      pause.abort();
    }
  }

  /**
   * After one period, a second request goes out on a new connection, and either response counts.
   * The periods are timed in sequence, so that a pause of this process is no timeout.
   */
  async #check(): Promise<ProbeResult | undefined> {
    const done = new AbortController();
    const { signal } = done;
    const stopListening = onInterruption([this.#closing.signal], (error) => done.abort(error));
    const timeout = async (): Promise<never> => {
      await sleep(probePeriod, signal);
      const message = `${this.#cluster.config.server} did not answer within ${formatDuration(2 * probePeriod)}`;
      throw new KeelsonError("Unreachable", message);
    };
    const second = async (): Promise<ProbeResult | undefined> => {
      await sleep(probePeriod, signal);
      return Promise.race([this.#request(true, signal), timeout()]);
    };
    try {
      return await Promise.race([
        this.#request(hasCode(this.outage, "Unreachable"), signal),
        second(),
      ]);
    } finally {
      stopListening();
      done.abort();
    }
  }

  /** Returns undefined if the server sheds load, which shows only that it is up. */
  async #request(reconnect: boolean, signal: AbortSignal): Promise<ProbeResult | undefined> {
    const { discovery } = this.#cluster.client;
    if (reconnect) discovery.transport.reconnect();
    for (let failures = 1; ; failures++) {
      try {
        return { kubeSystemUid: await discovery.kubeSystemUid(signal) };
      } catch (error) {
        throwIfAborted(signal);
        if (hasCode(error, "Forbidden", "NotFound", "Rejected")) return {};
        const { retryable } = asOutage(error);
        if (this.outage || failures >= failureThreshold[retryable ? "retryable" : "permanent"]) {
          if (error instanceof ApiError && error.status === 429) return undefined;
          throw error;
        }
      }
      await sleep(delayAfter(failures, { initial: 400 }), signal);
    }
  }

  /** Enqueues every resource if the result has changed, and otherwise only those waiting. */
  #record(result: ProbeResult | KeelsonError | undefined): void {
    const outage = result instanceof KeelsonError ? result : undefined;
    const answer = result instanceof KeelsonError ? undefined : result;
    // A different UID means another cluster, or a change of the credential's permissions.
    const differs = !!answer && answer.kubeSystemUid !== this.identity.kubeSystemUid;
    const changed = outage?.code !== this.outage?.code;
    if (!outage && (differs || changed || this.#waiting)) this.identity = answer ?? {};
    // Keep the first message of each cause, so that a long outage rewrites no status.
    if (changed) {
      this.outage = outage;
      if (outage) this.#usable.abort(outage);
      else this.#usable = new AbortController();
    }
    const affectsAll = changed || (differs && this.#hasResult);
    const keys = affectsAll
      ? [...this.users].flatMap((users) => [...users])
      : (this.#waiting ?? []);
    this.#waiting = undefined;
    this.#hasResult = true;
    this.#wasOverdue = this.#isOverdue;
    this.#isOverdue = false;
    for (const key of keys) this.#enqueue(key);
  }
}

/** A rejected credential or certificate keeps its code, since waiting fixes neither. */
function asOutage(error: unknown): KeelsonError {
  if (hasCode(error, "Unreachable", "Unauthorized")) return error;
  if (hasCode(error, "InvalidConfig") && !error.retryable) return error;
  return new KeelsonError("Unreachable", messageOf(error), { cause: error });
}
