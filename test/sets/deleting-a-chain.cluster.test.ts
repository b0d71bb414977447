import { describe, it } from "vitest";
import { ahead, isWatch, isWrite } from "../support/link.js";
import { annotated, claim, configMap, ownedBy, statefulSet } from "../support/objects.js";
import { outcomes, scenario } from "../support/scenario.js";

/** Each depends on the one before it, so `c0` is deleted last. */
const chain = Array.from({ length: 6 }, (_, n) =>
  configMap(
    `c${n}`,
    undefined,
    n ? annotated({ "config.kubernetes.io/depends-on": `ConfigMap/c${n - 1}` }) : {},
  ),
);
const isOfClaims = ({ path }) =>
  path.includes("/persistentvolumeclaims?") || path.endsWith("/persistentvolumeclaims");
const deletes = (name) => (request) =>
  isWrite(request) && request.method === "DELETE" && request.path.includes(`configmaps/${name}`);

describe.concurrent("a chain of dependencies", () => {
  it.for([
    ["deleted", (set) => set.delete()],
    ["pruned", (set) => set.apply([configMap("next")], { maxDeletes: "100%" })],
  ])(
    "is %s with one list of claims for the plan, and one for all levels",
    async ([, remove], t) => {
      const { set, link, live } = await scenario(t);
      await set.apply(chain);
      await remove(set);
      t.expect(link.requests.filter(isOfClaims).map(isWatch)).toEqual([false, false, true]);
      t.expect(await live("ConfigMap", "c0")).toBeUndefined();
    },
  );

  it.for([
    ["works", "pass"],
    ["is forbidden", { status: 403, body: { kind: "Status", code: 403, reason: "Forbidden" } }],
    ["ends", { status: 200 }],
  ])(
    "keeps the owner of a claim that appears meanwhile, where the watch %s",
    async ([, answer], t) => {
      const { set, link, live, outside } = await scenario(t);
      await set.apply(chain);
      const data = claim("data", ownedBy(await live("ConfigMap", "c0")));
      link.intercept(
        (request) => (isOfClaims(request) && isWatch(request) ? answer : undefined),
        ahead(deletes("c4"), () => outside([data])),
      );
      t.expect(outcomes(await set.delete())).toMatchObject({
        "ConfigMap/c1": "deleted",
        "ConfigMap/c0": "kept OwnsData",
      });
    },
  );

  it("does not rely on the watch for a kind that makes claims", async (t) => {
    const { set, link, live, outside } = await scenario(t);
    const after = annotated({ "config.kubernetes.io/depends-on": "StatefulSet.apps/db" });
    await set.apply([
      statefulSet("db", { replicas: 0 }),
      configMap("c0", undefined, after),
      chain[1],
    ]);
    const data = claim("data", ownedBy(await live("StatefulSet", "db")));
    link.intercept(ahead(deletes("c0"), () => (link.muteWatches(), outside([data]))));
    t.expect(outcomes(await set.delete())).toMatchObject({ "StatefulSet/db": "kept OwnsData" });
  });
});
