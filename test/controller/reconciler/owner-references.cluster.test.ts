import { describe, expect, it } from "vitest";
import { managedCluster } from "../../../src/index.js";
import {
  claim,
  collectedKind,
  configMap,
  deployment,
  ownedBy,
  secret,
  using,
} from "../../support/objects.js";
import { freshNamespace } from "../../support/sandbox.js";
import { kindNamed, operators } from "./operators.js";

const [Widget, Database] = [collectedKind, kindNamed("Database")];
const keep = { annotations: { "keelson.dev/prune": "keep" } };

/** A Ready Widget whose spec is its settings. */
async function owning(test, objects = [configMap("a"), configMap("b")], spec = {}) {
  const world = await operators(test);
  world.run(Widget, {
    resolveSpec: () => ({ objects }),
    resolveCluster: () => managedCluster(world.cluster, { mode: "Default" }),
    settings: ({ spec }) => ({ ownerReferences: true, wait: false, ...spec }),
  });
  const widget = await world.create(Widget, { spec });
  const ownersOf = async (name, kind = "ConfigMap") =>
    (await world.live(kind, name)).metadata.ownerReferences;
  return { ...world, widget, objects, ownersOf };
}

describe.concurrent("with ownerReferences", () => {
  it("only what holds no data and is meant to go gets one", async (test) => {
    const elsewhere = configMap("far", undefined, { namespace: await freshNamespace() });
    const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
    const envFrom = [{ secretRef: { name: "key" } }];
    const owned = [
      configMap("a"),
      secret("token"),
      using(deployment("db", { spec: { replicas: 0 } }), { volumes }, { envFrom }),
    ];
    const spared = [
      ...[claim("data"), secret("key"), configMap("kept", undefined, keep)],
      configMap("once", undefined, { annotations: { "keelson.dev/apply": "once" } }),
      { ...Database, metadata: { name: "db" } },
    ];
    const { widget, ownersOf, admin } = await owning(test, [...owned, ...spared, elsewhere], {
      deleteData: true,
    });
    const [reference] = ownedBy(widget).ownerReferences;
    for (const it of owned)
      expect(await ownersOf(it.metadata.name, it)).toMatchObject([
        { ...reference, controller: true },
      ]);
    for (const it of spared) expect(await ownersOf(it.metadata.name, it)).toBeUndefined();
    const far = await admin.client.get("ConfigMap", elsewhere.metadata);
    expect(far.metadata.ownerReferences).toBeUndefined();
  });

  it("the setting can be turned on and off, also where drift is only reported", async (test) => {
    const spec = { ownerReferences: false, drift: "Report" };
    const { edit, ownersOf } = await owning(test, undefined, spec);
    await edit(Widget, { ownerReferences: true });
    expect(await ownersOf("a")).toHaveLength(1);
    await edit(Widget, { deletion: "Orphan" });
    expect(await ownersOf("a")).toBeUndefined();
  });

  it("a member that a prune or a deletion leaves in place loses it", async (test) => {
    const all = ["a", "b", "c", "d"].map((name) => configMap(name));
    const { objects, tamper, edit, remove, ownersOf, live } = await owning(test, all);
    for (const name of ["b", "d"]) await tamper("ConfigMap", name, { metadata: keep });
    objects.pop();
    await edit(Widget, { n: 1 });
    expect(await ownersOf("d")).toBeUndefined();
    await tamper("ConfigMap", "c", { metadata: { labels: { "keelson.dev/apply": "skip" } } });
    await remove(Widget);
    expect([await ownersOf("b"), await ownersOf("c")]).toEqual([undefined, undefined]);
    expect(await live("ConfigMap", "a")).toBeUndefined();
  });

  it("a member that is no longer written loses it too", async (test) => {
    const { objects, edit, remove, ownersOf } = await owning(test);
    objects[0] = configMap("a", undefined, { annotations: { "keelson.dev/apply": "once" } });
    await edit(Widget, { deletion: "Orphan" });
    await remove(Widget);
    expect(await ownersOf("a")).toBeUndefined();
  });

  it("an Orphan deletion that fails keeps the finalizer while members name the resource", async (test) => {
    const { edit, admin, namespace, settled, tamper, gone, ownersOf } = await owning(test);
    await edit(
      Widget,
      { deletion: "Orphan", ownerReferences: false, impersonate: { user: "nobody" } },
      "Forbidden",
    );
    await admin.client.delete(Widget, { namespace, name: "w" });
    expect((await settled(Widget, "w", "Forbidden")).status.state).toBe("Deleting");
    await tamper(Widget, "w", { spec: { impersonate: null } });
    await gone(Widget);
    expect(await ownersOf("a")).toBeUndefined();
  });

  it.for([{ suspend: true }, { deletion: "Orphan" }])(
    "a reference of the author's goes too: %j",
    async (spec, test) => {
      const { run, create, edit, remove, live } = await operators(test);
      run(Widget, {
        resolveSpec: (widget) => ({ objects: [configMap("a", undefined, ownedBy(widget))] }),
        settings: ({ spec }) => spec,
      });
      await create(Widget);
      await edit(Widget, spec, spec.suspend && "Suspended");
      await remove(Widget);
      expect((await live("ConfigMap", "a")).metadata.ownerReferences).toBeUndefined();
    },
  );

  it("a suspended resource leaves its set, and its successor owns it again", async (test) => {
    const { edit, remove, create, ownersOf } = await owning(test);
    await edit(Widget, { suspend: true, ownerReferences: false }, "Suspended");
    await remove(Widget);
    expect(await ownersOf("a")).toBeUndefined();
    const { metadata } = await create(Widget);
    expect(await ownersOf("a")).toMatchObject([{ uid: metadata.uid }]);
  });

  it("a foreground deletion ends, and keeps the data", async (test) => {
    const { remove, live } = await owning(test, [configMap("a"), claim("data")]);
    await remove(Widget, { propagation: "Foreground" });
    expect(await live("ConfigMap", "a")).toBeUndefined();
    expect(
      (await live("PersistentVolumeClaim", "data")).metadata.deletionTimestamp,
    ).toBeUndefined();
  });
});
