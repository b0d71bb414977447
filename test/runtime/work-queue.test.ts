import fc from "fast-check";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { WorkQueue } from "../../src/runtime/index.js";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const groupOf = (key) => key[0];

function queueOf(keys, options = {}) {
  const queue = new WorkQueue(options);
  for (const key of keys) queue.add(key);
  return queue;
}

/** Lets the next timer fire, and says how long that took. */
function nextWait() {
  const start = Date.now();
  vi.advanceTimersToNextTimer();
  return Date.now() - start;
}

it("merges duplicates, and holds back a key that is in work", async () => {
  const queue = queueOf(["a", "b", "a"]);
  expect(queue.depth).toBe(2);
  const work = await queue.take();
  queue.add("a");
  queue.add("a");
  expect([work.key, (await queue.take()).key, queue.depth]).toEqual(["a", "b", 0]);
  work.finish();
  expect(queue.depth).toBe(1);
});

it("doubles the wait after each failure up to the limit, and starts over after a success", async () => {
  const queue = queueOf(["a"], { backoff: { initial: 100, max: 500 } });
  const failsAndWaits = async (longest) => {
    (await queue.take()).retry();
    expect(nextWait()).toSatisfy((wait) => wait >= longest * 0.75 && wait <= longest);
  };
  for (const longest of [100, 200, 400, 500, 500]) await failsAndWaits(longest);
  (await queue.take()).finish({ requeueAfter: 0 });
  nextWait();
  await failsAndWaits(100);
});

it("lets a change cut a wait short, and then forgets the wait", async () => {
  const queue = queueOf(["a"]);
  (await queue.take()).retry();
  queue.add("a");
  (await queue.take()).finish();
  expect(vi.getTimerCount()).toBe(0);
});

it("keeps the earliest of several delays", () => {
  const queue = new WorkQueue();
  for (const after of [300, 100, 200]) queue.add("a", { after });
  expect([queue.depth, nextWait(), queue.depth, vi.getTimerCount()]).toEqual([0, 100, 1, 0]);
});

it("does not take a delay too long for a timer as none", async () => {
  const queue = queueOf(["a"]);
  (await queue.take()).finish({ requeueAfter: Infinity });
  expect(nextWait()).toBe(2 ** 31 - 1);
});

it("has groups take turns", async () => {
  const queue = queueOf(["a1", "a2", "a3", "b1", "b2", "c1"], { groupOf });
  const keys = [];
  while (queue.depth > 0) keys.push((await queue.take()).key);
  expect(keys).toEqual(["a1", "b1", "c1", "a2", "b2", "a3"]);
});

it("takes urgent keys first, also one that waits already, and starves no other", async () => {
  const queue = queueOf(["a1", "a2", "b1", "b2"], { groupOf });
  for (const key of ["b2", "c1", "c2", "c3", "c4"]) queue.add(key, { urgent: true });
  const keys = [];
  while (queue.depth > 0) keys.push((await queue.take()).key);
  expect(keys).toEqual(["b2", "c1", "c2", "a1", "c3", "c4", "b1", "a2"]);
});

it("keeps a key urgent through a delay and through its work, for one turn", async () => {
  const queue = queueOf(["a", "b", "c"]);
  const first = await queue.take();
  queue.add("a", { urgent: true, after: 10 });
  nextWait();
  first.finish();
  const second = await queue.take();
  queue.add("a");
  second.finish();
  expect([second.key, (await queue.take()).key]).toEqual(["a", "b"]);
});

it.each([0, -5, NaN])("does not spin on a key that asks to come after %d", async (after) => {
  const queue = queueOf(["a"]);
  (await queue.take()).finish({ requeueAfter: after });
  expect(nextWait()).toBe(1000);
});

it("does not unlock a key for work that had ended before", async () => {
  const queue = queueOf(["a"]);
  const old = await queue.take();
  old.finish();
  queue.add("a");
  await queue.take();
  old.finish();
  old.retry();
  queue.add("a");
  expect([queue.depth, vi.getTimerCount()]).toEqual([0, 0]);
});

it("leaves no timer and no taker waiting when it closes", async () => {
  const queue = queueOf(["a", "b"]);
  const [a, b] = [await queue.take(), await queue.take()];
  a.retry();
  queue.add("c", { after: 10 });
  const taker = queue.take();
  queue.close();
  b.retry();
  queue.add("d");
  expect([await taker, await queue.take()]).toEqual([undefined, undefined]);
  expect([queue.depth, vi.getTimerCount()]).toEqual([0, 0]);
});

it("loses no key, runs none twice at once, and keeps each group's limit", async () => {
  const step = fc.constantFrom("a1", "a2", "a3", "b1", "b2", "finish", "retry", "wait");
  const property = fc.asyncProperty(fc.array(step, { size: "medium" }), async (steps) => {
    const queue = new WorkQueue({ groupOf, concurrencyPerGroup: 2 });
    const [owed, running] = [new Set(), []];
    const taking = (async () => {
      for (let work; (work = await queue.take()); running.push(work)) owed.delete(work.key);
    })();
    for (const step of [...steps, ...Array(12).fill(["wait", "finish"]).flat()]) {
      if (step === "finish") running.shift()?.finish();
      else if (step === "retry" && running.length > 0) {
        owed.add(running.at(-1).key);
        running.pop().retry();
      } else if (/\d/.test(step)) {
        owed.add(step);
        queue.add(step, { urgent: (owed.size + running.length) % 2 === 0 });
      }
      if (step === "wait") vi.runAllTimers();
      await new Promise(process.nextTick);
      const keys = running.map(({ key }) => key);
      expect(new Set(keys).size).toBe(keys.length);
      expect(keys.filter((key) => groupOf(key) === "a").length).toBeLessThanOrEqual(2);
    }
    expect([...owed, ...running]).toEqual([]);
    queue.close();
    await taking;
  });
  await fc.assert(property, { seed: 5, numRuns: 100 });
});
