import { describe, it } from "vitest";
import { objectWrites } from "../support/charts.js";
import { timingOutAt } from "../support/deadline.js";
import { ahead, isWrite } from "../support/link.js";
import {
  annotated,
  claim,
  configMap,
  deployment,
  namespaceObject,
  ownedBy,
  service,
  widget,
  widgetCrd,
} from "../support/objects.js";
import { uniqueName } from "../support/sandbox.js";
import { actions, failure, reaction, scenario } from "../support/scenario.js";

const maps = (amount) => Array.from({ length: amount }, (_, n) => configMap(`m${n}`));

describe.concurrent("pruning", () => {
  it("deletes a renamed Deployment only after its successor is healthy", async (t) => {
    const { set, live } = await scenario(t);
    await set.apply([deployment("old")]);
    const error = await failure(
      set.apply([deployment("new", { fail: "image-pull" })], timingOutAt("health")),
    );
    t.expect(error.code).toBe("NotHealthy");
    t.expect(await live("Deployment", "old")).toBeDefined();

    const events = [];
    await set.apply([deployment("new")], {
      onEvent: ({ entry }) => entry && events.push(`${entry.name} ${entry.action ?? entry.status}`),
    });
    t.expect(events.slice(-2)).toEqual(["new Current", "old deleted"]);
    t.expect(await live("Deployment", "old")).toBeUndefined();
  });

  it("keeps a Namespace that a member is in, even with deleteData", async (t) => {
    const { apply, live } = await scenario(t);
    await apply("namespace-dropped/1.yaml");
    const { entries } = await apply("namespace-dropped/2.yaml", { deleteData: true });
    t.expect(entries[1]).toMatchObject({ kind: "Namespace", action: "kept", reason: "InUse" });
    t.expect((await live("Namespace", "r01-app")).status.phase).toBe("Active");
  });

  it("keeps a CRD that has other instances, and refuses to delete the set before them", async (t) => {
    const { apply, outside, set, link, live } = await scenario(t);
    await apply("crd-pruned/1.yaml");
    await outside("crd-pruned/foreign.yaml");
    const { entries } = await apply("crd-pruned/2.yaml");
    t.expect(entries[1]).toMatchObject({
      action: "kept",
      reason: "HasInstances",
      message: t.expect.stringMatching(/Widget\/.*\/w/),
    });

    link.requests.length = 0;
    t.expect((await failure(set.delete())).code).toBe("Refused");
    t.expect(link.writes()).toEqual([]);
    t.expect((await set.delete({ deleteData: true })).entries.map(({ kind }) => kind)).toEqual([
      "Widget",
      "ConfigMap",
      "CustomResourceDefinition",
    ]);
    t.expect(await live("CustomResourceDefinition", "widgets.r02.example.com")).toBeUndefined();
  });

  it("keeps a claim, and reports one that is terminating instead of success", async (t) => {
    const { apply, tamper, admin, namespace, members, link } = await scenario(t);
    await apply("pvc-pruned/1.yaml");
    link.requests.length = 0;
    t.expect((await apply("pvc-pruned/2.yaml")).entries[1]).toMatchObject({
      action: "kept",
      reason: "Data",
    });
    t.expect(objectWrites(link)).toEqual([]);
    t.expect(await members()).toContain("PersistentVolumeClaim/data");

    await tamper("PersistentVolumeClaim", "data", {
      metadata: { finalizers: ["example.com/hold"] },
    });
    await admin.client.delete("PersistentVolumeClaim", { namespace, name: "data" });
    const error = await failure(apply("pvc-pruned/1.yaml", timingOutAt("waiting")));
    t.expect(error.message).toMatch(/data: is terminating.*example\.com\/hold/);

    const onEvent = reaction(t, "waiting", () =>
      tamper("PersistentVolumeClaim", "data", { metadata: { finalizers: null } }),
    );
    t.expect(
      actions(await apply("pvc-pruned/1.yaml", { onEvent }))["PersistentVolumeClaim/data"],
    ).toBe("created");
  });

  it("keeps a member that owns a claim through other owners", async (t) => {
    const { set, outside, live } = await scenario(t);
    await set.apply([configMap("owner"), configMap("m")]);
    await outside([configMap("between", undefined, ownedBy(await live("ConfigMap", "owner")))]);
    await outside([claim("data", ownedBy(await live("ConfigMap", "between")))]);
    t.expect((await set.apply([configMap("m")])).entries[1]).toMatchObject({
      action: "kept",
      reason: "OwnsData",
    });
    t.expect(
      actions(await set.apply([configMap("m")], { deleteData: true }))["ConfigMap/owner"],
    ).toBe("deleted");
  });

  it("leaves nothing untracked after a failure, and tracks what is stuck terminating", async (t) => {
    const { apply, live, members } = await scenario(t);
    await apply("inventory-after-failure/1.yaml");
    t.expect((await failure(apply("inventory-after-failure/2.yaml"))).code).toBe("ObjectsFailed");
    t.expect(await live("ConfigMap", "extra")).toBeUndefined();

    const stuck = {
      name: "stuck",
      status: "Terminating",
      message: t.expect.stringContaining("example.com/hold"),
    };
    t.expect((await apply("inventory-after-failure/3.yaml")).entries[1]).toMatchObject(stuck);
    const options = {
      wait: true,
      ...timingOutAt(({ type, entry }) => type === "health" && entry.name === "stuck"),
    };
    const error = await failure(apply("inventory-after-failure/3.yaml", options));
    t.expect(error.changes.entries[1]).toMatchObject(stuck);
    t.expect(await members()).toEqual(["ConfigMap/keep", "ConfigMap/stuck"]);
  });

  it("refuses a mass deletion before any write, unless it is allowed", async (t) => {
    const { set, link } = await scenario(t);
    await set.apply(maps(20));
    link.requests.length = 0;
    t.expect((await failure(set.apply([...maps(9), configMap("new")]))).message).toMatch(
      /11 of the set's 20.*--max-deletes 11/,
    );
    t.expect((await failure(set.apply(maps(19), { maxDeletes: 0 }))).code).toBe("Refused");
    t.expect(link.writes()).toEqual([]);
    t.expect(
      (await set.plan(maps(10))).entries.filter(({ action }) => action === "deleted"),
    ).toHaveLength(10);
    t.expect(
      (await set.apply(maps(9), { maxDeletes: "55%" })).entries.filter(
        ({ action }) => action === "deleted",
      ),
    ).toHaveLength(11);
  });

  it("never deletes what is merely labelled, or another object of the same name", async (t) => {
    const { set, outside, live, tamper, admin, namespace } = await scenario(t);
    await set.apply([configMap("m"), configMap("replaced")]);
    const { labels } = (await live("ConfigMap", "m")).metadata;
    await admin.client.delete("ConfigMap", { namespace, name: "replaced" });
    await outside([
      configMap("copy", undefined, { labels }),
      configMap("replaced", undefined, { labels }),
    ]);
    t.expect((await failure(set.apply([configMap("m")]))).changes.entries).toMatchObject([
      { name: "replaced", action: "failed", reason: "Replaced" },
    ]);
    await tamper("ConfigMap", "replaced", { metadata: { labels: null } });
    await set.apply([configMap("m")]);
    await set.delete();
    t.expect([await live("ConfigMap", "copy"), await live("ConfigMap", "replaced")]).not.toContain(
      undefined,
    );
  });

  it("spares an object that another set takes between the look and the delete", async (t) => {
    const { set, link, live, admin, namespace } = await scenario(t);
    await set.apply([configMap("m"), configMap("contested")]);
    const adopt = () =>
      admin.objectSet("other", { namespace }).apply([configMap("contested")], { adopt: true });
    link.intercept(ahead((request) => request.method === "DELETE" && isWrite(request), adopt));
    t.expect(actions(await set.apply([configMap("m")]))["ConfigMap/contested"]).toBe("released");
    t.expect(await live("ConfigMap", "contested")).toBeDefined();
  });

  it("never reads an error as absence", async (t) => {
    const { set, link, members } = await scenario(t);
    await set.apply([configMap("m"), service("s")]);
    link.intercept(({ path }) =>
      path.includes("/services") ? { status: 404, body: "404 page not found" } : undefined,
    );
    const error = await failure(set.apply([configMap("m")]));
    t.expect(error).toMatchObject({
      code: "ObjectsFailed",
      message: t.expect.stringMatching(/Service\/.*\/s: .*404/),
    });
    t.expect(error.changes.entries).toContainEqual(
      t.expect.objectContaining({ kind: "Service", name: "s", action: "failed" }),
    );
    link.intercept();
    t.expect(await members()).toEqual(["ConfigMap/m", "Service/s"]);
  });

  it.for([
    ["keelson.dev/prune", "keep"],
    ["helm.sh/resource-policy", "keep"],
    ["cli-utils.sigs.k8s.io/on-remove", "keep"],
    ["kustomize.toolkit.fluxcd.io/prune", "disabled"],
    ["argocd.argoproj.io/sync-options", "Prune=false"],
    ["argocd.argoproj.io/sync-options", "ServerSideApply=true, Delete=false"],
  ])("releases what %s: %s says to keep", async ([key, value], t) => {
    const { set, live, members } = await scenario(t);
    await set.apply([
      configMap("m"),
      configMap("precious", undefined, annotated({ [key]: value })),
    ]);
    t.expect(actions(await set.apply([configMap("m")]))["ConfigMap/precious"]).toBe("released");
    t.expect((await live("ConfigMap", "precious")).metadata.labels).toBeUndefined();
    t.expect(await members()).toEqual(["ConfigMap/m"]);
  });

  it("remembers what it was told not to prune", async (t) => {
    const { set } = await scenario(t);
    await set.apply(maps(2));
    t.expect(actions(await set.apply(maps(1), { prune: false }))["ConfigMap/m1"]).toBe("kept");
    t.expect(actions(await set.apply(maps(1)))["ConfigMap/m1"]).toBe("deleted");
  });
});

describe.concurrent("deleting a set", () => {
  it("takes its own Namespace and its CRD along", async (t) => {
    const { cluster, admin } = await scenario(t);
    const namespace = uniqueName("own");
    const group = `${namespace}.example.com`;
    const set = cluster.objectSet("shop", { namespace });
    await set.apply([
      namespaceObject(namespace),
      widgetCrd(group),
      widget(group, "w"),
      deployment("web"),
      service("web", { selector: { app: "web" } }),
    ]);
    t.expect(await cluster.listSets({ namespace })).toMatchObject([{ name: "shop", members: 5 }]);

    const planned = await set.delete({ dryRun: true });
    t.expect(Object.values(actions(planned))).toEqual(Array(5).fill("deleted"));
    t.expect(actions(await set.delete())).toEqual(actions(planned));
    t.expect(await admin.client.find("Namespace", { name: namespace })).toBeUndefined();
    t.expect((await set.delete()).entries).toEqual([]);
  });

  it("keeps data and its Namespace, labelled, so that the set finds them again", async (t) => {
    const { cluster } = await scenario(t);
    const namespace = uniqueName("own");
    const set = cluster.objectSet("shop", { namespace });
    const objects = [namespaceObject(namespace), claim("data"), configMap("m")];
    await set.apply(objects, { wait: false });
    t.expect(Object.values(actions(await set.delete()))).toEqual(["kept", "deleted", "kept"]);
    t.expect(await cluster.listSets({ namespace })).toMatchObject([{ members: 2, deleted: true }]);

    t.expect(Object.values(actions(await set.apply(objects, { wait: false })))).toEqual([
      "unchanged",
      "unchanged",
      "created",
    ]);
    t.expect(Object.values(actions(await set.delete({ deleteData: true })))).toEqual(
      Array(3).fill("deleted"),
    );
  });

  it("keeps a Namespace that holds something foreign", async (t) => {
    const { set, outside } = await scenario(t);
    const namespace = uniqueName("shared");
    await set.apply([namespaceObject(namespace)]);
    await outside([configMap("theirs", undefined, { namespace })]);
    t.expect((await set.delete()).entries).toMatchObject([
      { action: "kept", reason: "NotEmpty", message: t.expect.stringContaining("theirs") },
    ]);
  });

  it("orphans: the objects stay, without the labels", async (t) => {
    const { set, live } = await scenario(t);
    await set.apply([configMap("m", undefined, { labels: { mine: "x" } })]);
    t.expect(actions(await set.delete({ orphan: true }))).toEqual({ "ConfigMap/m": "released" });
    t.expect((await live("ConfigMap", "m")).metadata.labels).toEqual({ mine: "x" });
    t.expect((await failure(set.status())).code).toBe("NotFound");
  });
});
