// Assigns keys to shards by rendezvous hashing, and names each shard's Lease.
import { hash } from "node:crypto";

/** One of `count` controllers that divide the work. `index` counts from 1. */
export interface Shard {
  index: number;
  count: number;
}

export const onlyShard: Shard = { index: 1, count: 1 };

/** The shard with the highest hash wins, so a new shard moves no key between the other shards. */
export function shardOf(key: string, count: number): number {
  if (count === 1) return 1;
  const hashes = Array.from({ length: count }, (_, index) => hash("sha256", `${index + 1} ${key}`));
  return hashes.indexOf(hashes.reduce((best, it) => (it > best ? it : best))) + 1;
}

export function leaseNameOf({ index, count }: Shard): string {
  return count === 1 ? "keelson" : `keelson-${index}-of-${count}`;
}
