// Runs `keelson controller`: its servers, leader election, and the Manifest and Fleet controllers.
import { setMaxListeners } from "node:events";
import type { Logger } from "pino";
import { ClusterPool } from "../cluster/cluster-pool.js";
import type { Cluster } from "../cluster/cluster.js";
import { messageOf } from "../objects/errors.js";
import type { Informer } from "../runtime/informer.js";
import { keyOf } from "../runtime/key.js";
import { runAsLeader, type LeaderEvent } from "../runtime/leader-election.js";
import { fleetInformer, runFleets } from "./fleet/fleet-controller.js";
import type { Fleet } from "./fleet/fleet-schema.js";
import { openHub, requireInstalled, type Hub } from "./hub.js";
import { startListener, type ListenerSettings } from "./listener.js";
import { lastEventsTimeout } from "./reconciler/options.js";
import { manifestReconciler } from "./manifest/manifest-controller.js";
import { clusterKeyOf, type Manifest } from "./manifest/manifest-schema.js";
import { Metrics, type Load } from "./metrics.js";
import type { HostPattern } from "./notify/hosts.js";
import { ManifestNotices } from "./notify/manifest-notices.js";
import { serveProbes } from "./probes.js";
import type { Reconciler } from "./reconciler/reconciler.js";
import { leaseNameOf, shardOf, type Shard } from "./shards.js";

interface ProcessSettings {
  shard: Shard;
  /** The namespace of the Lease. Without it there is no election. */
  leaseNamespace?: string;
  concurrency?: number;
  allowExec?: readonly string[];
  allowNotify?: readonly HostPattern[];
  metricsAddress?: { host?: string; port: number };
  listener?: ListenerSettings;
}

export class ControllerProcess {
  readonly #cluster: Cluster;
  readonly #settings: ProcessSettings;
  readonly #log: Logger;
  readonly #metrics = new Metrics();
  #ready = false;
  #leading: { hub: Hub; manifests: Reconciler<Manifest>; fleets: Informer<Fleet> } | undefined;

  constructor(cluster: Cluster, settings: ProcessSettings, log: Logger) {
    this.#cluster = cluster;
    this.#settings = settings;
    this.#log = log;
  }

  /** Rejects if the controller cannot start, or loses its Lease. */
  async run(signal: AbortSignal): Promise<void> {
    const { metricsAddress, listener, leaseNamespace: namespace, shard } = this.#settings;
    const servers: { close(): unknown }[] = [];
    const serving = (what: string, server: { port: number; close(): unknown }): void => {
      servers.push(server);
      this.#log.info({ port: server.port }, `serving ${what}`);
    };
    try {
      const probes = {
        isReady: (): boolean => this.#ready,
        metrics: (): Promise<string> => this.#metrics.render(this.#load()),
      };
      if (metricsAddress) serving("metrics", await serveProbes(metricsAddress, probes));
      if (listener) serving("events", await startListener(this.#cluster, listener, this.#log));
      await requireInstalled(this.#cluster, signal);
      if (!namespace) return await this.#lead(signal);
      const election = { namespace, name: leaseNameOf(shard), signal, onEvent: this.#onElection };
      await runAsLeader(this.#cluster.client, election, (leadership) => this.#lead(leadership));
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      await Promise.all(servers.map((server) => server.close()));
    }
  }

  async #lead(signal: AbortSignal): Promise<void> {
    const { shard, allowExec, allowNotify, concurrency } = this.#settings;
    setMaxListeners(0, signal);
    const hub = await openHub(
      {
        cluster: this.#cluster,
        log: this.#log,
        owns: (key) => shardOf(key, shard.count) === shard.index,
        observe: (...sample) => this.#metrics.observe(...sample),
      },
      signal,
      allowNotify,
    );
    const pool = new ClusterPool(this.#cluster, { allowExec });
    const fleets = fleetInformer(hub);
    const notices = new ManifestNotices(hub, fleets);
    const manifests = manifestReconciler(hub, pool, concurrency);
    manifests.onReconciled((reconcile) => notices.reconciled(reconcile));
    this.#leading = { hub, manifests, fleets };
    this.#ready = true;
    this.#log.info({ shard: `${shard.index}/${shard.count}` }, "reconciling");
    try {
      await Promise.all([manifests.run(signal), runFleets(hub, pool, signal, fleets)]);
    } finally {
      this.#leading = undefined;
      notices.flush();
      await Promise.all([pool.close(), hub.notifier.close()]);
      await hub.events.flush({ signal: AbortSignal.timeout(lastEventsTimeout) });
    }
  }

  readonly #onElection = (event: LeaderEvent): void => {
    if (event.type === "error") this.#log.warn(`the election failed: ${messageOf(event.error)}`);
    if (event.type !== "waiting") return;
    // A standby must count as ready, or a Deployment with two replicas would never roll out.
    this.#ready = true;
    this.#log.info({ leader: event.holder }, "standing by");
  };

  #load(): Load {
    const { hub, manifests, fleets } = this.#leading ?? {};
    const { queued = 0, inFlight = 0, targets = [] } = manifests?.load ?? {};
    const states: Record<string, number> = {};
    for (const manifest of hub?.manifests.list() ?? []) {
      const { state = "Processing" } = manifest.status ?? {};
      if (hub?.owns(clusterKeyOf(manifest))) states[state] = (states[state] ?? 0) + 1;
    }
    const unreachable = targets.filter(({ probe }) => probe.outage).length;
    return {
      leading: hub !== undefined,
      queued,
      inFlight,
      watches: targets.reduce((sum, { driftWatcher }) => sum + driftWatcher.watches.size, 0),
      clusters: { reachable: targets.length - unreachable, unreachable },
      manifests: states,
      fleets: fleets?.list().filter((it) => hub?.owns(keyOf(it))) ?? [],
      notifications: hub?.notifier,
    };
  }
}
