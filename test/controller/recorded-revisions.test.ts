import { expect, it } from "vitest";
import { RecordedRevisions } from "../../src/controller/reconciler/recorded-revisions.js";

it("trusts the last healthy revision of a chart, however many have failed since", async () => {
  const recorded = new RecordedRevisions({ metadata: {} }, undefined, () => Promise.resolve());
  for (let revision = 1; revision <= 15; revision++) {
    const earlier = Array.from({ length: revision - 1 }, (_, index) => index + 1);
    await recorded.record(`d${revision}`, { revision, earlier, fallbacks: [1], hasHooks: true });
  }
  const trusted = ["d1", "d2", "d15"].map((it) => recorded.trusts(it, { hasInput: true }));
  expect(trusted).toEqual([true, false, true]);
});
