import { asRefusal } from "../../apply/problems.js";
import type { Cluster } from "../../cluster/cluster.js";
import { formatDuration, sleep, within } from "../../objects/duration.js";
import { hasCode, KeelsonError, messageOf } from "../../objects/errors.js";
import { delayAfter } from "../../runtime/backoff.js";
import { Lookout } from "./lookout.js";

const probeTime = 5000;

export interface TargetHooks {
  /** Asks for a reconcile of a resource. */
  wake(key: string): void;
  onWatchError(error: unknown): void;
}

/** Whether an error is about the way to a cluster, rather than anything on it. */
export function isOutage(error: unknown): error is KeelsonError {
  return hasCode(error, "Unreachable", "Unauthorized");
}

/**
 * A cluster that sets are kept on. Whether it answers is found by one probe, which holds no worker,
 * so that a dead cluster costs the same however many resources it has.
 */
export class Target {
  readonly cluster: Cluster;
  readonly lookout: Lookout;
  /** Why it cannot be reached, while that is so. */
  outage: KeelsonError | undefined;
  /** The probe's last answer. It is replaced after each outage, as the cluster may have been too. */
  identity: { kubeSystemUid?: string } = {};
  readonly #hooks: TargetHooks;
  readonly #users: ReadonlySet<string>;
  readonly #closing = new AbortController();
  /** Those who wait for a probe's first answer. Absent when none is awaited. */
  #waiting: Set<string> | undefined;

  constructor(cluster: Cluster, users: ReadonlySet<string>, hooks: TargetHooks) {
    this.cluster = cluster;
    this.#users = users;
    this.#hooks = hooks;
    this.lookout = new Lookout(cluster, (error) =>
      isOutage(error) ? this.doubt(error) : hooks.onWatchError(error),
    );
  }

  /** Whether it is known how the cluster stands. If not, `key` is woken once it is. */
  isKnown(key: string): boolean {
    return !this.#waiting?.add(key);
  }

  /** Finds out whether the cluster answers, and goes on asking until it does. */
  doubt(cause?: KeelsonError): void {
    if (this.#waiting || this.outage) return;
    this.#waiting = new Set();
    this.#probe(cause).catch(() => undefined);
  }

  close(): void {
    this.#closing.abort();
  }

  async #probe(cause: KeelsonError | undefined): Promise<void> {
    const { signal } = this.#closing;
    for (let failures = 1; ; failures++) {
      const outage = await this.#ask(cause);
      if (signal.aborted) return;
      const changed = !outage !== !this.outage;
      const told = changed ? this.#users : (this.#waiting ?? []);
      // The first message stays, so that a long outage rewrites no status.
      this.outage = outage && (this.outage ?? outage);
      this.#waiting = undefined;
      for (const key of told) this.#hooks.wake(key);
      if (!outage) return;
      await sleep(delayAfter(failures, { max: 15_000 }), signal);
    }
  }

  async #ask(cause: KeelsonError | undefined): Promise<KeelsonError | undefined> {
    const { client, config } = this.cluster;
    try {
      // A refusal is an answer too.
      const answer = await within(probeTime, this.#closing.signal, (signal) =>
        client
          .find("Namespace", { name: "kube-system", metadataOnly: true, signal })
          .catch(asRefusal),
      );
      this.identity = answer instanceof KeelsonError ? {} : { kubeSystemUid: answer?.metadata.uid };
      return undefined;
    } catch (error) {
      if (isOutage(error)) return error;
      // Such as a certificate that cannot be verified, which is no fault of what is to be applied.
      if (!hasCode(error, "Timeout")) return new KeelsonError("Unreachable", messageOf(error));
      const silence = `${config.server} did not answer within ${formatDuration(probeTime)}`;
      return cause ?? new KeelsonError("Unreachable", silence);
    }
  }
}

interface Entry {
  users: Set<string>;
  opening: Promise<Target>;
  target?: Target;
}

/** The clusters in use, each resolved once for all the resources that share its key. */
export class Targets {
  readonly #hub: Cluster;
  readonly #hooks: TargetHooks;
  readonly #byKey = new Map<string, Entry>();
  readonly #byUser = new Map<string, { clusterKey: string; entry: Entry }>();

  constructor(hub: Cluster, hooks: TargetHooks) {
    this.#hub = hub;
    this.#hooks = hooks;
  }

  get open(): Target[] {
    return [...this.#byKey.values()].flatMap(({ target }) => target ?? []);
  }

  async acquire(
    user: string,
    clusterKey: string,
    resolve: () => Promise<Cluster>,
  ): Promise<Target> {
    const entry = this.#byKey.get(clusterKey) ?? this.#open(clusterKey, resolve);
    if (this.#byUser.get(user)?.entry !== entry) this.release(user);
    entry.users.add(user);
    this.#byUser.set(user, { clusterKey, entry });
    return entry.opening;
  }

  /** Has the key resolved anew, as after its credential was refused. */
  forget(clusterKey: string): void {
    this.#byKey.delete(clusterKey);
  }

  release(user: string): void {
    const held = this.#byUser.get(user);
    if (!held) return;
    const { clusterKey, entry } = held;
    this.#byUser.delete(user);
    entry.users.delete(user);
    if (entry.users.size > 0) return;
    if (this.#byKey.get(clusterKey) === entry) this.forget(clusterKey);
    entry.opening.then((target) => this.#close(target)).catch(() => undefined);
  }

  #open(clusterKey: string, resolve: () => Promise<Cluster>): Entry {
    const users = new Set<string>();
    const opening = resolve().then((cluster) => {
      entry.target = new Target(cluster, users, this.#hooks);
      if (cluster.root !== this.#hub.root) entry.target.doubt();
      return entry.target;
    });
    const entry: Entry = { users, opening };
    opening.catch(() => this.#byKey.get(clusterKey) === entry && this.forget(clusterKey));
    this.#byKey.set(clusterKey, entry);
    return entry;
  }

  async #close(target: Target): Promise<void> {
    target.close();
    if (target.cluster !== this.#hub) await target.cluster.close();
  }
}
