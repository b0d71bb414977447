// Bounds the bytes of source that reconciles work on at once. One that must wait holds no worker
// and no objects: it ends, and is enqueued when its turn comes.
import { stringifyJson } from "../../objects/json.js";
import { MiB } from "../../objects/size.js";

/** Sizes are of JSON. Planning and applying take about twenty times as much memory. */
export function sizeOf(objects: readonly object[]): number {
  return stringifyJson(objects).length;
}

/** Until a chart has been rendered. */
export const assumedChartSize = 256 * 1024;
/** The bound on reconciles in flight is enough for these. */
const small = 32 * 1024;
/** Larger ones go beside the others: one for each namespace, and so many bytes together. */
const [large, allLarge] = [8 * MiB, 32 * MiB];
/** A cluster leaves its namespace room for any other source, and so does a namespace the process. */
const limits = { cluster: 8 * MiB, namespace: 16 * MiB, all: 24 * MiB };
/** Repairs have this much again to themselves, so that they and rollouts never wait for each other. */
const repairShare = 1 / 4;

export interface Demand {
  bytes: number;
  cluster: string;
  namespace: string;
  isRepair: boolean;
}

export function needsBudget(bytes = 0): boolean {
  return bytes > small;
}

/** A repair counts as no more than a cluster's share, or one would fill the smaller pools. */
function weightOf({ bytes, isRepair }: Demand): number {
  return isRepair && bytes <= large ? Math.min(bytes, limits.cluster * repairShare) : bytes;
}

/** The name and limit of each pool that a demand counts against. An empty pool takes any. */
function poolsOf({ bytes, cluster, namespace, isRepair }: Demand): [string, number][] {
  if (!needsBudget(bytes)) return [];
  if (bytes > large)
    return [
      [`large ${namespace}`, 0],
      ["large", allLarge],
    ];
  const share = isRepair ? repairShare : 1;
  return [
    [`${isRepair} ${namespace} ${cluster}`, limits.cluster * share],
    [`${isRepair} ${namespace}`, limits.namespace * share],
    [`${isRepair}`, limits.all * share],
  ];
}

export class SourceBudget {
  readonly #enqueue: (key: string) => void;
  readonly #held = new Map<string, Demand>();
  /** In order of arrival. */
  readonly #waiting = new Map<string, Demand>();

  constructor(enqueue: (key: string) => void) {
    this.#enqueue = enqueue;
  }

  get waiting(): number {
    return this.#waiting.size;
  }

  /** If false, `key` is enqueued once it holds what it asked for. */
  ask(key: string, demand: Demand): boolean {
    // A source that has grown a little keeps the turn that it has waited for.
    const hasTurn = demand.bytes <= Math.max(small, 2 * (this.#held.get(key)?.bytes ?? 0));
    if (hasTurn) {
      this.charge(key, demand);
      return true;
    }
    this.#held.delete(key);
    this.#waiting.set(key, demand);
    this.#admit(key);
    return this.#held.has(key);
  }

  /** Counts what is in memory already, even past the limits. */
  charge(key: string, demand: Demand): void {
    const isRepair = this.#held.get(key)?.isRepair ?? demand.isRepair;
    if (!needsBudget(demand.bytes)) return this.release(key);
    this.#held.set(key, { ...demand, isRepair });
  }

  release(key: string): void {
    if (this.#held.delete(key) || this.#waiting.delete(key)) this.#admit();
  }

  /** No demand passes an earlier one in the pool that it waits for, so small ones starve none. */
  #admit(asking?: string): void {
    const used = new Map<string, number>();
    const take = (demand: Demand): void => {
      for (const [pool] of poolsOf(demand))
        used.set(pool, (used.get(pool) ?? 0) + weightOf(demand));
    };
    this.#held.forEach(take);
    for (const [key, demand] of this.#waiting) {
      const [full] =
        poolsOf(demand).find(
          ([pool, limit]) => (used.get(pool) ?? -Infinity) + weightOf(demand) > limit,
        ) ?? [];
      if (full) {
        used.set(full, Infinity);
        continue;
      }
      take(demand);
      this.#waiting.delete(key);
      this.#held.set(key, demand);
      if (key !== asking) this.#enqueue(key);
    }
  }
}
