import { describe, it } from "vitest";
import { inTurn, isWrite } from "../support/link.js";
import { claim, configMap, deployment, secret, service } from "../support/objects.js";
import { freshNamespace, uniqueName } from "../support/sandbox.js";
import { failure, outcomes, scenario } from "../support/scenario.js";

const maps = (amount, metadata = {}) =>
  Array.from({ length: amount }, (_, n) => configMap(`m${n}`, undefined, metadata));

describe.concurrent("the default limit", () => {
  it("refuses another overlay under the same name, and names both namespaces", async (t) => {
    const [{ set, link }, prod, staging] = await Promise.all([
      scenario(t),
      freshNamespace(),
      freshNamespace(),
    ]);
    await set.apply(maps(2, { namespace: prod }));
    link.requests.length = 0;
    for (const call of ["plan", "apply"]) {
      t.expect(await failure(set[call](maps(2, { namespace: staging })))).toMatchObject({
        code: "Refused",
        message: t.expect.stringMatching(`${prod}.*${staging}.*wrong input.*--max-deletes 2`),
      });
    }
    t.expect(link.writes()).toEqual([]);
    await set.apply(maps(2, { namespace: staging }), { maxDeletes: 2 });
  });

  it.for([
    [7, 3, "Refused"],
    [8, 4, undefined],
    [4, 1, undefined],
  ])("lets a set of %i shrink to %i, or answers %s", async ([from, to, code], t) => {
    const { set } = await scenario(t);
    await set.apply(maps(from));
    t.expect((await set.apply(maps(to)).catch((error) => error)).code).toBe(code);
  });

  it("refuses another overlay that shares its cluster-scoped objects or its generators", async (t) => {
    const [{ set }, prod, staging] = await Promise.all([
      scenario(t),
      freshNamespace(),
      freshNamespace(),
    ]);
    const metadata = { name: uniqueName("reader") };
    const role = { apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", metadata };
    await set.apply([role, ...maps(2, { namespace: prod })]);
    const overlay = [role, ...maps(2, { namespace: staging })];
    t.expect((await failure(set.apply(overlay))).code).toBe("Refused");

    await set.apply([...maps(2, { namespace: prod }), secret("pw-b4h2c9dk5t")]);
    t.expect((await failure(set.apply([secret("pw-7f8g6m2t4k")]))).code).toBe("Refused");
  });

  it("refuses another overlay that shares an object in a third namespace", async (t) => {
    const [{ set }, prod, staging] = await Promise.all([
      scenario(t),
      freshNamespace(),
      freshNamespace(),
    ]);
    const shared = configMap("dashboard");
    await set.apply([shared, ...maps(3, { namespace: prod })]);
    const overlay = [shared, ...maps(3, { namespace: staging })];
    t.expect((await failure(set.apply(overlay))).code).toBe("Refused");
    t.expect(Object.values(outcomes(await set.apply([shared])))).toEqual(Array(3).fill("deleted"));
  });

  it("counts a whole set as leaving though its claim would be kept", async (t) => {
    const { set } = await scenario(t);
    await set.apply([service("web"), claim("data")], { wait: false });
    t.expect((await failure(set.apply([configMap("other")]))).code).toBe("Refused");
  });

  it("is not diluted by what --no-prune let in", async (t) => {
    const [{ set }, staging] = await Promise.all([scenario(t), freshNamespace()]);
    await set.apply([configMap("common"), ...maps(5)]);
    const wrong = [configMap("common"), ...maps(5, { namespace: staging })];
    await set.apply(wrong, { prune: false });
    t.expect((await failure(set.apply(wrong))).code).toBe("Refused");
  });

  it("does not count generated objects that have a successor", async (t) => {
    const { set } = await scenario(t);
    const generated = (hash) => ["a", "b", "c", "d"].map((name) => secret(`${name}-${hash}`));
    await set.apply([deployment("old"), ...generated("b4h2c9dk5t")]);
    const next = [deployment("new"), ...generated("7f8g6m2t4k")];
    const deleted = Object.values(outcomes(await set.apply(next))).filter((it) => it === "deleted");
    t.expect(deleted).toHaveLength(5);
    t.expect((await failure(set.apply([deployment("new")]))).code).toBe("Refused");
  });

  it("lets a later run finish a prune that was allowed, unless the members came back", async (t) => {
    const { set, link } = await scenario(t);
    const interrupted = async () => {
      link.intercept((it) => (it.method === "DELETE" && isWrite(it) ? { status: 403 } : undefined));
      t.expect((await failure(set.apply(maps(1), { maxDeletes: 5 }))).code).toBe("ObjectsFailed");
      link.intercept();
    };
    await set.apply(maps(6));
    await interrupted();
    await set.apply(maps(6));
    t.expect((await failure(set.apply(maps(1)))).code).toBe("Refused");
    await interrupted();
    t.expect(Object.values(outcomes(await set.apply(maps(1))))).toEqual(Array(5).fill("deleted"));
  });
});

it.concurrent("holds to the last delete when a member planned as released changes", async (t) => {
  const { set, link, live, tamper } = await scenario(t);
  await set.apply(maps(3));
  const { labels } = (await live("ConfigMap", "m2")).metadata;
  await tamper("ConfigMap", "m2", { metadata: { labels: null } });
  link.intercept(...inTurn(isWrite, () => tamper("ConfigMap", "m2", { metadata: { labels } })));
  t.expect(outcomes(await set.apply(maps(1), { maxDeletes: 1 }))).toEqual({
    "ConfigMap/m1": "deleted",
    "ConfigMap/m2": "kept Changed",
  });
  t.expect(outcomes(await set.apply(maps(1)))).toEqual({ "ConfigMap/m2": "deleted" });
});
