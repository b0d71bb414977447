import { hash } from "node:crypto";

/** One of `count` controllers that divide the work. `index` counts from 1. */
export interface Shard {
  index: number;
  count: number;
}

export const onlyShard: Shard = { index: 1, count: 1 };

/**
 * Rendezvous hashing: each shard draws a lot for the key, and the highest wins. A new shard takes
 * only the keys that it wins, so nothing moves between the others.
 */
export function shardOf(key: string, count: number): number {
  if (count === 1) return 1;
  const lots = Array.from({ length: count }, (_, index) => hash("sha256", `${index + 1} ${key}`));
  return lots.indexOf(lots.reduce((best, lot) => (lot > best ? lot : best))) + 1;
}

export function leaseNameOf({ index, count }: Shard): string {
  return count === 1 ? "keelson" : `keelson-${index}-of-${count}`;
}
