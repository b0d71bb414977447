// Defines the controller's Prometheus metrics. No label holds a name, so cardinality is bounded.
import { collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { states } from "./status/status.js";

export interface Load {
  leading: boolean;
  queued: number;
  watches: number;
  clusters: { reachable: number; unreachable: number };
  /** This shard's, by state. */
  manifests: Record<string, number>;
}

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
  readonly #watches = this.#gauge("watches", "Watches for drift and health, on all clusters.");
  readonly #clusters = this.#gauge("clusters", "Clusters in use, by whether they answer.", "state");
  readonly #manifests = this.#gauge("manifests", "This shard's Manifests, by state.", "state");

  constructor() {
    collectDefaultMetrics({ register: this.#registry });
  }

  observe(controller: string, outcome: string, seconds: number): void {
    this.#reconciles.observe({ controller, outcome }, seconds);
  }

  render({ leading, queued, watches, clusters, manifests }: Load): Promise<string> {
    this.#leader.set(Number(leading));
    this.#queued.set(queued);
    this.#watches.set(watches);
    for (const [state, amount] of Object.entries(clusters)) this.#clusters.set({ state }, amount);
    for (const state of states) {
      this.#manifests.set({ state }, manifests[state] ?? 0);
    }
    return this.#registry.metrics();
  }

  #gauge(name: string, help: string, ...labelNames: string[]): Gauge {
    return new Gauge({ name: `keelson_${name}`, help, labelNames, registers: [this.#registry] });
  }
}
