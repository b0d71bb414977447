import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { ApiError } from "../../src/client/api-error.js";
import { KeelsonError } from "../../src/objects/errors.js";
import { Controller } from "../../src/runtime/index.js";

beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] }));
afterEach(() => void vi.useRealTimers());

const pass = (milliseconds = 0) => vi.advanceTimersByTimeAsync(milliseconds);

/** A running controller whose reconciles last until the test ends them. */
async function running(keys, options = {}) {
  const calls = [];
  const reconcile = (key, context) =>
    new Promise((resolve, reject) => calls.push({ key, ...context, resolve, reject }));
  const controller = new Controller({ reconcile, ...options });
  const stop = new AbortController();
  const ended = vi.fn();
  for (const key of keys) controller.enqueue(key);
  controller.run(stop.signal).then(ended);
  await pass();
  return { controller, calls, stop, ended, keys: () => calls.map(({ key }) => key).join("") };
}

it("runs no more than its concurrency at once", async () => {
  const { controller, calls, keys } = await running("abcd", { concurrency: 2 });
  expect([keys(), controller.depth]).toEqual(["ab", 2]);
  calls[1].resolve();
  await pass();
  expect(keys()).toBe("abc");
});

it("gives a yielded worker away once, and keeps its key locked", async () => {
  const { controller, calls, keys } = await running("a", { concurrency: 1 });
  for (const key of "abc") controller.enqueue(key);
  calls[0].yieldWorker();
  calls[0].yieldWorker();
  await pass();
  calls[0].resolve();
  await pass();
  expect(keys()).toBe("ab");
});

it("bounds the reconciles in flight, though all yield their workers", async () => {
  const { calls, keys } = await running("abcdef", { concurrency: 1 });
  for (const call of calls) {
    call.yieldWorker();
    await pass();
  }
  expect(keys()).toBe("abcd");
  calls[0].resolve();
  await pass();
  expect(keys()).toBe("abcde");
});

it("leaves room in flight beside a tenant with many groups", async () => {
  const tenants = { of: (key) => (key === "z" ? "other" : "busy"), concurrency: 2 };
  const { calls, keys } = await running("abcdez", { concurrency: 1, groupOf: String, tenants });
  for (const call of calls) {
    call.yieldWorker();
    await pass();
  }
  expect(keys()).toBe("abz");
  for (const call of calls) {
    call.resolve();
    await pass();
  }
  expect(keys()).toBe("abzcde");
});

it("starts more than four only while the event loop has idle time", async () => {
  const loop = { idle: 0, active: 100, utilization: 1 };
  const spy = vi.spyOn(performance, "eventLoopUtilization").mockReturnValue(loop);
  const { calls } = await running("abcdefghijklmnop", { concurrency: 12 });
  await pass(1000);
  expect(calls).toHaveLength(4);
  loop.utilization = 0.5;
  await pass(1000);
  expect(calls).toHaveLength(12);
  spy.mockRestore();
});

it.each([
  ["stays low on a server that is the bottleneck", (inFlight) => 25 * inFlight, [4, 28]],
  ["rises to its concurrency on distant servers", () => 1000, [64, 64]],
])("has a number in flight that %s", async (_, durationOf, [least, most]) => {
  let [inFlight, peak] = [0, 0];
  const spies = [
    vi.spyOn(performance, "now").mockImplementation(() => Date.now()),
    vi.spyOn(performance, "eventLoopUtilization").mockImplementation((now, before) => {
      return { idle: before ? now.idle - before.idle : Date.now(), active: 0, utilization: 0 };
    }),
  ];
  const reconcile = async () => {
    peak = Math.max(peak, ++inFlight);
    await new Promise((resolve) => setTimeout(resolve, durationOf(inFlight)));
    inFlight--;
  };
  await running(
    Array.from({ length: 1000 }, (_, at) => `${at}`),
    { reconcile, concurrency: 64 },
  );
  await pass(15_000);
  for (const spy of spies) spy.mockRestore();
  expect(peak).toBeGreaterThanOrEqual(least);
  expect(peak).toBeLessThanOrEqual(most);
});

it("comes again when asked to", async () => {
  const { calls, keys } = await running("a");
  calls[0].resolve({ requeueAfter: 1000 });
  await pass(999);
  expect(keys()).toBe("a");
  await pass(1);
  expect(keys()).toBe("aa");
});

it.each([
  ["aa", new Error("a bug")],
  ["aa", new KeelsonError("Unreachable", "no answer")],
  ["aa", new ApiError({ status: 409, body: { kind: "Status", message: "modified" } })],
  ["a", new KeelsonError("InvalidInput", "a bad spec")],
])("reconciles %j after %s", async (expected, error) => {
  const onError = vi.fn();
  const { calls, keys } = await running("a", { onError });
  calls[0].reject(error);
  await pass(3_600_000);
  expect(keys()).toBe(expected);
  expect(onError).toHaveBeenCalledExactlyOnceWith(error, "a");
});

it("on shutdown starts nothing, signals after the grace, and waits for the end", async () => {
  const options = { concurrency: 1, shutdownGrace: 100, onError: vi.fn() };
  const { calls, stop, ended, keys } = await running("ab", options);
  stop.abort();
  await pass(99);
  expect(calls[0].signal.aborted).toBe(false);
  await pass(1);
  expect([calls[0].signal.aborted, ended.mock.calls]).toEqual([true, []]);
  calls[0].reject(calls[0].signal.reason);
  await pass();
  expect(ended).toHaveBeenCalled();
  expect([keys(), options.onError.mock.calls, vi.getTimerCount()]).toEqual(["a", [], 0]);
});

it.each([{ concurrency: 0 }, { concurrencyPerGroup: NaN }])("refuses %j", (options) => {
  expect(() => new Controller({ reconcile: vi.fn(), ...options })).toThrow("at least 1");
});
