// One resource's part of the budget for sources: its size, and whether it waits for its turn.
import type { Reconciled } from "../status/status.js";
import type { ReconcilerDeps } from "./cluster-access.js";
import type { ReconcileRequest } from "./reconcile-scope.js";
import { assumedChartSize, needsBudget, type Demand } from "./source-budget.js";

export class BudgetShare {
  readonly #deps: ReconcilerDeps;
  readonly #key: string;
  readonly #isRepair: () => boolean;
  /** The size of its objects, when they were last seen. */
  #bytes: number | undefined;
  #isWaiting = false;

  constructor(deps: ReconcilerDeps, key: string, isRepair: () => boolean) {
    this.#deps = deps;
    this.#key = key;
    this.#isRepair = isRepair;
  }

  begin(resource: Reconciled): void {
    this.#isWaiting = false;
    // A deletion reads no source.
    if (resource.metadata.deletionTimestamp) this.ask(resource, 0);
  }

  /** A reconcile that was deferred keeps its place in the queue. */
  end(): void {
    if (!this.#isWaiting) this.#deps.budget.release(this.#key);
  }

  /** If false, the resource is enqueued when its turn comes. */
  ask(resource: Reconciled, bytes = this.#bytes): boolean {
    this.#bytes = bytes;
    this.#isWaiting = !this.#deps.budget.ask(this.#key, this.#demandOf(resource));
    return !this.#isWaiting;
  }

  memoryFor(resource: Reconciled): ReconcileRequest["memory"] {
    return {
      isNeeded: needsBudget(this.#bytes),
      ask: (bytes) => this.ask(resource, bytes ?? this.#bytes ?? assumedChartSize),
      charge: (bytes) => {
        this.#bytes = bytes;
        this.#deps.budget.charge(this.#key, this.#demandOf(resource));
      },
    };
  }

  #demandOf(resource: Reconciled): Demand {
    const { namespace = "" } = resource.metadata;
    const cluster = this.#deps.clusterKeyOf(resource);
    return { bytes: this.#bytes ?? 0, cluster, namespace, isRepair: this.#isRepair() };
  }
}
