import { setImmediate as turn } from "node:timers/promises";
import { expect, it, onTestFinished, vi } from "vitest";
import { Throttle } from "../../../src/client/http/throttle.js";

/** Offers `count` requests at once, and returns the most that were in flight together. */
async function peak(throttle: Throttle, count: number, overloaded: boolean) {
  let [inFlight, most] = [0, 0];
  const work = async () => {
    most = Math.max(most, ++inFlight);
    await turn();
    inFlight--;
  };
  await Promise.all(Array.from({ length: count }, () => throttle.run(work, () => overloaded, [])));
  return most;
}

it("halves once for a burst of 429s, keeps a floor, and recovers", async () => {
  const throttle = new Throttle();
  expect(await peak(throttle, 64, true)).toBe(64);
  expect(await peak(throttle, 64, true)).toBe(32);
  await peak(throttle, 64, true);
  expect(await peak(throttle, 64, true)).toBe(4);
  await peak(throttle, 300, false);
  expect(await peak(throttle, 64, false)).toBe(64);
});

/** Offers 2,000 requests to a server whose answers take `latency`. Gives the load that each met. */
async function loads(throttle: Throttle, latency: (inFlight: number) => number) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const met: number[] = [];
  let inFlight = 0;
  const work = async () => {
    met.push(++inFlight);
    await new Promise((resolve) => setTimeout(resolve, latency(inFlight)));
    inFlight--;
  };
  const runs = Array.from({ length: 2000 }, () => throttle.run(work, () => false, []));
  await Promise.all([...runs, vi.runAllTimersAsync()]);
  return met;
}

it("sends less to a server whose answers grow late with the load", async () => {
  const throttle = new Throttle();
  await peak(throttle, 1, false);
  const met = await loads(throttle, (inFlight) => inFlight * 20);
  expect(Math.max(...met.slice(0, 500))).toBe(256);
  expect(Math.max(...met.slice(1000))).toBeLessThan(128);
});

it.each([false, true])("is not held down by a slow webhook; after a 429: %s", async (refused) => {
  const throttle = new Throttle();
  await peak(throttle, 1, refused);
  expect(Math.max(...(await loads(throttle, () => 1500)).slice(1500))).toBe(256);
});

it("loses no room to requests that give up in the queue", async () => {
  const throttle = new Throttle();
  const controller = new AbortController();
  const runs = Array.from({ length: 300 }, () =>
    throttle.run(
      () => turn(),
      () => false,
      [controller.signal],
    ),
  );
  controller.abort();
  const settled = await Promise.allSettled(runs);
  expect(settled.filter(({ status }) => status === "rejected")).toHaveLength(44);
  expect(await peak(throttle, 300, false)).toBe(256);
});
