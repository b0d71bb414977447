import { expect, it } from "vitest";
import { setCondition } from "../../src/runtime/index.js";

const lastTransitionTime = "2020-01-01T00:00:00Z";
const stored = Object.freeze(
  ["Ready", "Other"].map((type) =>
    Object.freeze({ type, status: "True", reason: "Old", message: "old", lastTransitionTime }),
  ),
);
const ready = { type: "Ready", status: "True", reason: "New" } as const;

it("starts a list, with a time in whole seconds", () => {
  expect(setCondition(undefined, ready)).toStrictEqual([
    { ...ready, message: "", lastTransitionTime: expect.stringMatching(/T\d\d:\d\d:\d\dZ$/) },
  ]);
});

it("keeps the order, the others, and the time of a status that stays", () => {
  expect(setCondition(stored, { ...ready, observedGeneration: 2 })).toEqual([
    { ...ready, message: "", observedGeneration: 2, lastTransitionTime },
    stored[1],
  ]);
  expect(setCondition(stored, { ...ready, type: "New" }).slice(0, 2)).toEqual(stored);
});

it("moves the time when the status changes", () => {
  const [changed] = setCondition(stored, { ...ready, status: "False" });
  expect(changed.lastTransitionTime > lastTransitionTime).toBe(true);
});

it("leaves no second condition of the type to contradict it", () => {
  expect(setCondition([...stored, { ...stored[0], status: "False" }], ready)).toHaveLength(2);
});
