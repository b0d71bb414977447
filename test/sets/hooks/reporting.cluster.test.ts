import { describe, expect, it } from "vitest";
import { chartOf } from "../../support/charts.js";
import { configMap, hookOf, job } from "../../support/objects.js";
import { eventually, failure, scenario } from "../../support/scenario.js";

const seeded = (fail = undefined) =>
  chartOf([configMap("app"), job("seed", { fail, metadata: hookOf("post-install") })]);

describe.concurrent("a set's hooks", () => {
  it("make its status unhealthy after a failure, until they have run", async (t) => {
    const { set } = await scenario(t);
    await failure(set.apply(seeded("error")));
    const message = expect.stringContaining("post-install hook failed");
    for (const wait of [false, true]) {
      expect(await set.status({ wait })).toMatchObject({
        healthy: false,
        entries: [{ name: "app" }, { name: "seed", status: "Failed", message }],
      });
    }
    await set.apply(seeded());
    expect(await set.status()).toMatchObject({ healthy: true, entries: [{ name: "app" }] });
  });

  it("are awaited by status while a run has them, and fail it once that has stopped", async (t) => {
    const { set, live } = await scenario(t);
    const stop = new AbortController();
    const applying = failure(set.apply(seeded("never-ready"), { signal: stop.signal }));
    await eventually(async () => expect(await live("Job", "seed")).toBeDefined());
    const timedOut = await set.status({ wait: true, timeout: 3000 });
    expect(timedOut.entries.at(-1)).toMatchObject({ name: "seed", status: "InProgress" });
    const onEvent = ({ type }) => type === "waiting" && stop.abort();
    const { healthy, entries } = await set.status({ wait: true, onEvent });
    expect(healthy).toBe(false);
    expect(entries.at(-1).message).toContain("stopped before the post-install hook of revision 1");
    await applying;
  });

  it("are named in a warning when they are skipped", async (t) => {
    const { set } = await scenario(t);
    const step = configMap("step", undefined, hookOf("pre-upgrade,pre-delete"));
    const shop = (k) => chartOf([configMap("app", { k }), step]);
    const warnings = [];
    const onEvent = ({ type, message }) => type === "warning" && warnings.push(message);
    for (const k of ["a", "b", "b"]) await set.apply(shop(k), { hooks: false, onEvent });
    await set.delete({ hooks: false, onEvent });
    expect(warnings).toEqual([
      expect.stringMatching(/skipped.*: ConfigMap\/step \(pre-upgrade\)$/),
      expect.stringMatching(/skipped.*: ConfigMap\/step \(pre-delete\)$/),
    ]);
  });

  it("are among the run's entries even if they replace a former member", async (t) => {
    const { set } = await scenario(t);
    const objects = [configMap("app"), configMap("step", undefined, hookOf("pre-upgrade"))];
    await set.apply(objects);
    const { entries } = await set.apply(chartOf(objects));
    expect(entries.filter(({ hook }) => hook)).toMatchObject([{ name: "step" }]);
  });
});
