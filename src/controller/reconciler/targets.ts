// Shares each target cluster among the resources with its key, and closes it when unused.
import type { Cluster } from "../../cluster/cluster.js";
import { DriftWatcher } from "./drift-watcher.js";
import { isOutage } from "./outage.js";
import { Probe } from "./probe.js";

export interface Target {
  cluster: Cluster;
  driftWatcher: DriftWatcher;
  probe: Probe;
}

interface Entry {
  clusterKey: string;
  users: Set<string>;
  opening: Promise<Target>;
  target?: Target;
}

export class Targets {
  readonly #hub: Cluster;
  readonly #enqueue: (key: string) => void;
  readonly #onWatchError: (error: unknown) => void;
  readonly #byKey = new Map<string, Entry>();
  readonly #byUser = new Map<string, Entry>();
  /** By root cluster, whose connections targets with different keys can share. */
  readonly #probes = new Map<Cluster, Probe>();

  constructor(
    hub: Cluster,
    enqueue: (key: string) => void,
    onWatchError: (error: unknown) => void,
  ) {
    this.#hub = hub;
    this.#enqueue = enqueue;
    this.#onWatchError = onWatchError;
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
    if (this.#byUser.get(user) !== entry) this.release(user, entry.opening);
    entry.users.add(user);
    this.#byUser.set(user, entry);
    return entry.opening;
  }

  /** Makes the next `acquire` resolve the cluster again, as after a rejected credential. */
  forget(clusterKey: string): void {
    this.#byKey.delete(clusterKey);
  }

  /** An unused target closes only once its `successor` is open, which may reuse its probe. */
  release(user: string, successor?: Promise<Target>): void {
    const entry = this.#byUser.get(user);
    if (!entry) return;
    this.#byUser.delete(user);
    entry.users.delete(user);
    if (entry.users.size > 0) return;
    if (this.#byKey.get(entry.clusterKey) === entry) this.forget(entry.clusterKey);
    Promise.allSettled([successor])
      .then(async () => this.#close(await entry.opening, entry.users))
      .catch(() => undefined);
  }

  #open(clusterKey: string, resolve: () => Promise<Cluster>): Entry {
    const users = new Set<string>();
    const opening = resolve().then((cluster) => {
      const probe = this.#probeOf(cluster.root);
      probe.users.add(users);
      const driftWatcher = new DriftWatcher(cluster, (error) =>
        isOutage(error) ? probe.recheck() : this.#onWatchError(error),
      );
      return (entry.target = { cluster, driftWatcher, probe });
    });
    const entry: Entry = { clusterKey, users, opening };
    opening.catch(() => this.#byKey.get(clusterKey) === entry && this.forget(clusterKey));
    this.#byKey.set(clusterKey, entry);
    return entry;
  }

  #probeOf(root: Cluster): Probe {
    const known = root === this.#hub.root;
    const probe = this.#probes.get(root) ?? new Probe(root, this.#enqueue, { known });
    this.#probes.set(root, probe);
    return probe;
  }

  async #close({ cluster, probe }: Target, users: ReadonlySet<string>): Promise<void> {
    probe.users.delete(users);
    if (probe.users.size === 0) {
      probe.close();
      this.#probes.delete(cluster.root);
    }
    if (cluster !== this.#hub) await cluster.close();
  }
}
