import fc from "fast-check";
import { expect, it } from "vitest";
import { SourceBudget } from "../../../src/controller/reconciler/source-budget.js";
import { MiB } from "../../../src/objects/size.js";

function budgetOf() {
  const enqueued = [];
  const budget = new SourceBudget((key) => enqueued.push(key));
  const ask = (key, size = 1, more = {}) =>
    budget.ask(key, { bytes: size * MiB, cluster: key, namespace: "a", isRepair: false, ...more });
  const admitted = (prefix, more = {}) =>
    Array.from({ length: 300 }, (_, n) => ask(`${prefix}${n}`, 1, more)).filter(Boolean).length;
  return { budget, enqueued, ask, admitted };
}

it("admits 16 MiB of one namespace's rollout, and the next as each ends", () => {
  const { budget, enqueued, ask, admitted } = budgetOf();
  expect([admitted("c"), budget.waiting]).toEqual([16, 284]);
  budget.release("c3");
  expect([enqueued, ask("c16", 1.1), ask("c17")]).toEqual([["c16"], true, false]);
});

it("leaves room beside a slow cluster, and beside a tenant", () => {
  const { admitted } = budgetOf();
  expect([admitted("x", { cluster: "slow" }), admitted("y")]).toEqual([8, 8]);
  expect([admitted("z", { namespace: "b" }), admitted("w", { namespace: "c" })]).toEqual([8, 0]);
});

it("holds up no repair, small source or very large source behind a rollout", () => {
  const { ask, admitted } = budgetOf();
  admitted("c");
  expect([ask("c299", 1, { isRepair: true }), ask("small", 0.01)]).toEqual([true, true]);
  expect([ask("large", 60), ask("second", 9)]).toEqual([true, false]);
});

it.for([
  [5, false],
  [5, true],
  [8, false],
  [8, true],
])("lets neither a cluster nor a tenant take all, at %i MiB (repair: %s)", ([size, isRepair]) => {
  const { ask } = budgetOf();
  for (const key of "abcd") ask(key, size, { cluster: "slow", isRepair });
  expect(ask("other cluster", size, { isRepair })).toBe(true);
  for (const key of "efgh") ask(key, size, { isRepair });
  expect(ask("other tenant", size, { namespace: "b", isRepair })).toBe(true);
});

it("admits one very large source for each namespace, up to 32 MiB", () => {
  const { ask } = budgetOf();
  const admitted = [..."aabc"].map((namespace, key) => ask(`${key}`, 16, { namespace }));
  expect(admitted).toEqual([true, false, true, false]);
});

it("counts a render that turns out large", () => {
  const { budget, ask } = budgetOf();
  ask("chart", 0.25);
  budget.charge("chart", { bytes: 30 * MiB, cluster: "", namespace: "a", isRepair: false });
  expect(ask("large", 9)).toBe(false);
});

it("gives every demand its turn, within a bound", () => {
  const demand = fc.record({
    size: fc.constantFrom(0.5, 1, 4, 9),
    cluster: fc.constantFrom("x", "y", "z"),
    namespace: fc.constantFrom("a", "b"),
    isRepair: fc.boolean(),
  });
  const property = fc.property(fc.array(demand, { maxLength: 80, size: "max" }), (demands) => {
    const { budget, enqueued: held, ask } = budgetOf();
    demands.forEach(({ size, ...more }, key) => ask(`${key}`, size, more) && held.push(`${key}`));
    let served = 0;
    for (; held.length > 0; served++) {
      expect(held.reduce((sum, key) => sum + demands[key].size, 0)).toBeLessThanOrEqual(
        24 + 3 * 4 + 2 * 9,
      );
      budget.release(held.shift());
    }
    expect([served, budget.waiting]).toEqual([demands.length, 0]);
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});
