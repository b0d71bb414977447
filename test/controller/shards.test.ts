import { expect, test } from "vitest";
import { shardOf } from "../../src/controller/shards.js";

const keys = Array.from({ length: 2000 }, (_, at) => `platform/prod-${at}`);

function expectShare(size: number, count: number) {
  expect(Math.abs((size * count) / keys.length - 1)).toBeLessThan(0.2);
}

test.each([1, 2, 3, 8])("each of %i shards gets its share of the clusters", (count) => {
  const shards = keys.map((key) => shardOf(key, count));
  const indexes = Array.from({ length: count }, (_, at) => at + 1);
  expect(new Set(shards)).toEqual(new Set(indexes));
  for (const index of indexes) expectShare(shards.filter((it) => it === index).length, count);
});

test.each([2, 3, 8])("adding shard %i moves its share to it, and nothing else", (count) => {
  const moved = keys.filter((key) => shardOf(key, count) !== shardOf(key, count - 1));
  expect(new Set(moved.map((key) => shardOf(key, count)))).toEqual(new Set([count]));
  expectShare(moved.length, count);
});
