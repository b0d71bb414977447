import { getEventListeners } from "node:events";
import fc from "fast-check";
import { expect, it } from "vitest";
import { sleep, within } from "../../src/async/timers.js";
import { formatDuration, longestDuration, parseDuration } from "../../src/objects/duration.js";

it.for<[string, number]>([
  ["500ms", 500],
  ["1.5h", 5_400_000],
  ["2m30s", 150_000],
  ["1m1ms", 60_001],
  ["0s", 0],
])("reads %s", ([text, milliseconds]) => {
  expect(parseDuration(text)).toBe(milliseconds);
});

it.for(["", "5", "-1s", "1d", "1 s", "1e3s", "1..5s", "5M", "1s\n", "597h", `${"9".repeat(400)}s`])(
  "refuses bad duration %#",
  (text) => {
    expect(() => parseDuration(text)).toThrow(expect.objectContaining({ code: "InvalidInput" }));
  },
);

it("reads back every duration that it writes", () => {
  const property = fc.property(fc.nat(longestDuration), (milliseconds) => {
    expect(parseDuration(formatDuration(milliseconds))).toBe(milliseconds);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it("gives any text a time that a timer can hold, or a refusal", () => {
  const texts = fc.string({ unit: fc.constantFrom(..."0199.smh-e") });
  const property = fc.property(texts, (text) => {
    let milliseconds;
    try {
      milliseconds = parseDuration(text);
    } catch (error) {
      return (error as { code: string }).code === "InvalidInput";
    }
    return Number.isInteger(milliseconds) && milliseconds >= 0 && milliseconds <= longestDuration;
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

it("ends a sleep with the signal's error", async () => {
  await expect(sleep(600_000, AbortSignal.timeout(1))).rejects.toMatchObject({ code: "Timeout" });
  await expect(sleep(600_000, AbortSignal.abort())).rejects.toMatchObject({ code: "Aborted" });
});

it("ends timed work at its limit, or with the signal's error", async () => {
  const work = (signal) => sleep(600_000, signal);
  await expect(within(1, undefined, work)).rejects.toThrow("timed out after 1ms");
  await expect(within(600_000, AbortSignal.abort(), work)).rejects.toThrow("interrupted");
});

it("puts one listener on a signal, however many wait on it", async () => {
  const stop = new AbortController();
  const waits = Array.from({ length: 50 }, () => [
    sleep(600_000, stop.signal),
    within(600_000, stop.signal, (signal) => sleep(600_000, signal)),
  ]).flat();
  expect(getEventListeners(stop.signal, "abort")).toHaveLength(1);
  stop.abort();
  const codes = await Promise.all(waits.map((wait) => wait.catch(({ code }) => code)));
  expect(new Set(codes)).toEqual(new Set(["Aborted"]));
});

it("lets go of the signal once timed work is over", async () => {
  const stop = new AbortController();
  const given = await within(600_000, stop.signal, async (signal) => signal);
  stop.abort();
  expect(given.aborted).toBe(false);
});
