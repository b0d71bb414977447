import { onInterruption } from "../../async/interruption.js";
import { sleep } from "../../async/timers.js";
import { ApiError } from "../../client/api-error.js";
import type { Cluster } from "../../cluster/cluster.js";
import { formatDuration } from "../../objects/duration.js";
import { hasCode, KeelsonError, messageOf, throwIfAborted } from "../../objects/errors.js";
import { delayAfter } from "../../runtime/backoff.js";

/** Silence is noticed within three periods: one until the next request, and two without an answer. */
export const probePeriod = 15_000;

/** How many errors in a row make an outage. Those that may pass get about 5 s to do so. */
const failureThreshold = { retryable: 5, permanent: 2 };

export interface ProbeResult {
  /** Absent if the credential may not read that Namespace. */
  kubeSystemUid?: string;
}

/**
 * Finds out whether one cluster answers and accepts the credential, by one request each period.
 * An open watch shows neither: it is authenticated only when it starts, and a proxy or a hung
 * server keeps it open and answers pings. A probe holds no worker, so a dead cluster costs the same
 * however many resources it has.
 */
export class Probe {
  /** Why the cluster cannot be used, while that is so. */
  outage: KeelsonError | undefined;
  /** Replaced whenever the cluster may have been, as after an outage or a lost connection. */
  identity: ProbeResult = {};
  /** The keys of the resources on this cluster, a set for each target. */
  readonly users = new Set<ReadonlySet<string>>();
  readonly #cluster: Cluster;
  readonly #enqueue: (key: string) => void;
  readonly #closing = new AbortController();
  #usable = new AbortController();
  /** Ends the pause before the next request. */
  #pause = new AbortController();
  /** The keys that wait for the next result. Absent while the last one is not in doubt. */
  #waiting: Set<string> | undefined;
  #hasResult = false;

  /** `wake` asks for a reconcile. Unless the cluster is `known` to answer, the first result is awaited. */
  constructor(cluster: Cluster, enqueue: (key: string) => void, { known }: { known: boolean }) {
    this.#cluster = cluster;
    this.#enqueue = enqueue;
    if (!known) this.#waiting = new Set();
    void this.#run();
  }

  /** Fires when an outage begins, with that as its reason. */
  get signal(): AbortSignal {
    return this.#usable.signal;
  }

  /** Whether it is known how the cluster stands. If not, `key` is woken once it is. */
  isKnown(key: string): boolean {
    return !this.#waiting?.add(key);
  }

  /** Asks now, since another request has failed. Reconciles wait for the result. */
  recheck(): void {
    if (this.#waiting || this.outage) return;
    this.#waiting = new Set();
    this.#pause.abort();
  }

  close(): void {
    this.#closing.abort();
  }

  async #run(): Promise<void> {
    const { signal } = this.#closing;
    for (let outages = 0; !signal.aborted;) {
      const pause = (this.#pause = new AbortController());
      const wait = (time: number): Promise<void> =>
        sleep(time, signal, pause.signal).catch(() => undefined);
      const nextPeriod = wait(probePeriod);
      const result = await this.#check().catch(asOutage);
      if (signal.aborted) return;
      this.#record(result);
      outages = this.outage ? outages + 1 : 0;
      await Promise.race(this.outage ? [nextPeriod, wait(delayAfter(outages))] : [nextPeriod]);
      pause.abort();
    }
  }

  /**
   * One slow or lost answer is not silence. After a period a second request goes out on a new
   * connection, and an answer to either counts. The periods are timed one after the other, so that
   * a pause of this process is not taken for silence.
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

  /** Undefined if the server sheds load, which shows that it is there and nothing more. */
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

  /** Wakes every resource if the result is news, and otherwise those that waited for it. */
  #record(result: ProbeResult | KeelsonError | undefined): void {
    const outage = result instanceof KeelsonError ? result : undefined;
    const answer = result instanceof KeelsonError ? undefined : result;
    // Another UID is another cluster, and one that came or went is a change of the credential's rights.
    const differs = !!answer && answer.kubeSystemUid !== this.identity.kubeSystemUid;
    const changed = outage?.code !== this.outage?.code;
    if (!outage && (differs || changed || this.#waiting)) this.identity = answer ?? {};
    // The first message of each cause stays, so that a long outage rewrites no status.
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
    for (const key of keys) this.#enqueue(key);
  }
}

/** A refused credential and a certificate that cannot be verified keep their codes: waiting mends neither. */
function asOutage(error: unknown): KeelsonError {
  if (hasCode(error, "Unreachable", "Unauthorized")) return error;
  if (hasCode(error, "InvalidConfig") && !error.retryable) return error;
  return new KeelsonError("Unreachable", messageOf(error), { cause: error });
}
