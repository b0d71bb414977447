import { expect, it } from "vitest";
import { RequeueSchedule } from "../../../src/controller/reconciler/requeue-schedule.js";

const ready = { state: "Ready", reason: "Ready" };
const progressing = { state: "Processing", reason: "Progressing" };
const retrying = { state: "Processing", reason: "Retrying" };
const unreachable = { state: "Error", reason: "Unreachable" };
const stalled = { state: "Error", reason: "NotHealthy", stalled: true };

it.each([
  ["a passing failure doubles", [retrying, unreachable, retrying], [1, 2, 4]],
  ["a stalled one doubles", [stalled, stalled, stalled], [15, 30, 60]],
  ["waiting for health is no failure", [progressing, progressing, stalled], [3, 3, 15]],
  ["an outage does not lengthen a stall", [retrying, retrying, stalled], [1, 2, 15]],
  ["a stall does not lengthen an outage", [stalled, stalled, retrying], [15, 30, 1]],
  ["an outage does not end a stall", [stalled, retrying, stalled], [15, 1, 30]],
])("the rest before a retry: %s", (_, summaries, seconds) => {
  const [schedule, now] = [new RequeueSchedule(), Date.now()];
  const rests = summaries.map(
    (summary) => (schedule.next(summary, false, 3_600_000, now) - now) / 1000,
  );
  expect(rests).toEqual(seconds);
});

it("looks less often the longer a wait for health lasts", () => {
  const [schedule, start] = [new RequeueSchedule(), Date.now()];
  const restAt = (time) =>
    schedule.next(progressing, false, 3_600_000, start + time) - start - time;
  expect([0, 6000, 60_000].map(restAt)).toEqual([3000, 6000, 15_000]);
});

it("forgets the stalls of other objects", () => {
  const [schedule, now] = [new RequeueSchedule(), Date.now()];
  const restFor = (digest) => {
    schedule.recordWork({ startedAt: now, endedAt: now }, digest, []);
    return schedule.next(stalled, false, 3_600_000, now) - now;
  };
  expect(["a", "a", "b"].map(restFor)).toEqual([15_000, 30_000, 15_000]);
});

it("forgets failures once the resource is Ready", () => {
  const [schedule, now] = [new RequeueSchedule(), Date.now()];
  for (const summary of [stalled, retrying, ready]) schedule.next(summary, false, 3_600_000, now);
  expect(schedule.next(retrying, false, 3_600_000, now) - now).toBe(1000);
  expect(schedule.next(stalled, false, 3_600_000, now) - now).toBe(15_000);
});
