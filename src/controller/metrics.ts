// Defines the controller's Prometheus metrics. Only Fleets have series of their own.
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import { conditionOf } from "../health/conditions.js";
import type { Fleet } from "./fleet/fleet-schema.js";
import type { Notifier } from "./notify/notifier.js";
import { states } from "./status/status.js";

export interface Load {
  leading: boolean;
  queued: number;
  inFlight: number;
  watches: number;
  clusters: { reachable: number; unreachable: number };
  /** This shard's, by state. */
  manifests: Record<string, number>;
  /** This shard's. */
  fleets: readonly Fleet[];
  notifications: Pick<Notifier, "queued" | "outcomes"> | undefined;
}

const clusterStates = ["ready", "progressing", "failed", "unreachable", "waiting"] as const;
/** Not `namespace`, which a scrape configuration commonly sets to that of the controller's Pod. */
const fleetLabels = ["fleet_namespace", "fleet"];

export class Metrics {
  readonly #registry = new Registry();
  readonly #reconciles = new Histogram({
    name: "keelson_reconcile_duration_seconds",
    help: "Reconciles, by controller and by how they ended.",
    labelNames: ["controller", "outcome"],
    buckets: [0.01, 0.05, 0.25, 1, 5, 30, 300],
    registers: [this.#registry],
  });
  readonly #leader = this.#gauge("leader", "1 while this process reconciles, 0 on standby.");
  readonly #queued = this.#gauge("manifests_queued", "Due Manifests that wait for a worker.");
  readonly #inFlight = this.#gauge("manifests_in_flight", "Manifests that are being reconciled.");
  readonly #watches = this.#gauge("watches", "Watches for drift and health, on all clusters.");
  readonly #clusters = this.#gauge("clusters", "Clusters in use, by whether they answer.", "state");
  readonly #manifests = this.#gauge("manifests", "This shard's Manifests, by state.", "state");
  readonly #fleetState = this.#gauge(
    "fleet_state",
    "1 for the state that a Fleet is in, and 0 for the others.",
    ...fleetLabels,
    "state",
  );
  readonly #fleetReason = this.#gauge(
    "fleet_reason",
    "1 for the reason of a Fleet's Ready condition.",
    ...fleetLabels,
    "reason",
  );
  readonly #fleetClusters = this.#gauge(
    "fleet_clusters",
    "A Fleet's clusters, by their state in its newest revision.",
    ...fleetLabels,
    "state",
  );
  readonly #unsent = this.#gauge("notifications_queued", "Notifications yet to be sent.");
  readonly #notifications = new Counter({
    name: "keelson_notifications_total",
    help: "Notifications, by how they ended.",
    labelNames: ["outcome"],
    registers: [this.#registry],
  });

  constructor() {
    collectDefaultMetrics({ register: this.#registry });
  }

  observe(controller: string, outcome: string, seconds: number): void {
    this.#reconciles.observe({ controller, outcome }, seconds);
  }

  render(load: Load): Promise<string> {
    const { leading, queued, watches, clusters, manifests, fleets, notifications } = load;
    this.#leader.set(Number(leading));
    this.#queued.set(queued);
    this.#inFlight.set(load.inFlight);
    this.#watches.set(watches);
    for (const [state, amount] of Object.entries(clusters)) this.#clusters.set({ state }, amount);
    for (const state of states) {
      this.#manifests.set({ state }, manifests[state] ?? 0);
    }
    this.#unsent.set(notifications?.queued ?? 0);
    this.#notifications.reset();
    for (const [outcome, amount] of Object.entries(notifications?.outcomes ?? {}))
      this.#notifications.inc({ outcome }, amount);
    this.#setFleets(fleets);
    return this.#registry.metrics();
  }

  #setFleets(fleets: readonly Fleet[]): void {
    for (const gauge of [this.#fleetState, this.#fleetReason, this.#fleetClusters]) gauge.reset();
    for (const fleet of fleets) {
      const { metadata, status = {} } = fleet;
      const labels = { fleet_namespace: metadata.namespace, fleet: metadata.name };
      for (const state of states)
        this.#fleetState.set(
          { ...labels, state },
          Number(state === (status.state ?? "Processing")),
        );
      for (const state of clusterStates)
        this.#fleetClusters.set({ ...labels, state }, status[state] ?? 0);
      const reason = conditionOf(fleet, "Ready")?.reason;
      if (reason) this.#fleetReason.set({ ...labels, reason }, 1);
    }
  }

  #gauge(name: string, help: string, ...labelNames: string[]): Gauge {
    return new Gauge({ name: `keelson_${name}`, help, labelNames, registers: [this.#registry] });
  }
}
