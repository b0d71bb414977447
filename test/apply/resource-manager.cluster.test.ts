import { describe, it } from "vitest";
import { timingOutAt } from "../support/deadline.js";
import {
  annotated,
  claim,
  configMap,
  deployment,
  namespaceObject,
  widget,
  widgetCrd,
} from "../support/objects.js";
import { uniqueName } from "../support/sandbox.js";
import { actions, failure, reaction, scenario } from "../support/scenario.js";

describe.concurrent("ResourceManager", () => {
  it("diffs, applies and awaits objects without an inventory", async (t) => {
    const { cluster, namespace, live } = await scenario(t);
    const { manager } = cluster;
    const objects = [deployment("web"), configMap("m")];
    const created = { "ConfigMap/m": "created", "Deployment/web": "created" };
    t.expect(actions(await manager.diff(objects, { namespace }))).toEqual(created);
    const changes = await manager.apply(objects, { namespace });
    t.expect(actions(changes)).toEqual(created);
    t.expect(await manager.wait(changes.entries)).toMatchObject([
      { status: "Current" },
      { status: "Current" },
    ]);

    const again = await manager.apply([deployment("web"), configMap("m", { k: "new" })], {
      namespace,
      wait: true,
    });
    t.expect(actions(again)).toEqual({
      "ConfigMap/m": "configured",
      "Deployment/web": "unchanged",
    });
    t.expect(await live("Secret", "keelson.shop")).toBeUndefined();
  });

  it("writes nothing when one object is invalid", async (t) => {
    const { cluster, namespace, link } = await scenario(t);
    const objects = [configMap("m"), deployment("bad", { spec: { replicas: -1 } })];
    const error = await failure(cluster.manager.apply(objects, { namespace }));
    t.expect(error).toMatchObject({ code: "ObjectsFailed", object: { name: "bad" } });
    t.expect(link.writes()).toEqual([]);
  });

  it("deletes only an owner's objects, and keeps data", async (t) => {
    const { cluster, namespace, live } = await scenario(t);
    const { manager } = cluster;
    const ownedBy = { name: "me", namespace };
    const mine = manager.withOwnerLabels([configMap("mine"), claim("data")], ownedBy);
    const all = [...mine, configMap("theirs")];
    await manager.apply(all, { namespace });
    t.expect(manager.ownerOf(await live("ConfigMap", "mine"))).toEqual(ownedBy);

    t.expect(actions(await manager.delete(all, { namespace, ownedBy }))).toEqual({
      "ConfigMap/mine": "deleted",
      "PersistentVolumeClaim/data": "kept",
      "ConfigMap/theirs": "skipped",
    });
  });

  it("keeps the Namespace and the CRD of what it keeps, even with deleteData", async (t) => {
    const { manager } = (await scenario(t)).cluster;
    const [namespace, group] = [uniqueName("ns"), `${uniqueName("g")}.example.com`];
    const kept = widget(group, "w", { namespace, ...annotated({ "keelson.dev/prune": "keep" }) });
    const objects = [namespaceObject(namespace), widgetCrd(group), kept];
    const references = (await manager.apply(objects)).entries;
    for (const given of [objects, references]) {
      const { entries } = await manager.delete(given, { deleteData: true });
      t.expect(entries.map(({ reason }) => reason)).toEqual(["Keep", "InUse", "InUse"]);
    }
  });

  it("refuses what is not a list, and says what to do", async (t) => {
    const { cluster, set } = await scenario(t);
    await t.expect(cluster.manager.apply(configMap("m"))).rejects.toThrow("put one object in [ ]");
    await t.expect(cluster.manager.delete(configMap("m"))).rejects.toThrow("put one object in [ ]");
    await t.expect(set.apply(Promise.resolve([]))).rejects.toThrow("await the promise");
  });

  it("waits for termination, and names the finalizer that prevents it", async (t) => {
    const { cluster, namespace, tamper } = await scenario(t);
    const { manager } = cluster;
    const objects = [configMap("m", undefined, { namespace, finalizers: ["example.com/hold"] })];
    await manager.apply(objects);
    await manager.delete(objects);
    const { message } = await failure(manager.waitForTermination(objects, timingOutAt("health")));
    t.expect(message).toContain("example.com/hold");
    const onEvent = reaction(t, "health", () =>
      tamper("ConfigMap", "m", { metadata: { finalizers: null } }),
    );
    await manager.waitForTermination(objects, { onEvent });
  });

  it("takes an unserved custom kind for gone, but not a misspelt built-in one", async (t) => {
    const { cluster, namespace } = await scenario(t);
    const { manager } = cluster;
    for (const typo of [{ kind: "Configmap" }, { apiVersion: "core/v1" }]) {
      const objects = [{ ...configMap("m"), ...typo }];
      t.expect((await failure(manager.delete(objects, { namespace }))).code).toBe("UnknownKind");
      t.expect((await failure(manager.waitForTermination(objects))).code).toBe("UnknownKind");
    }
    t.expect(await manager.delete([widget("absent.example.com", "w")])).toEqual({ entries: [] });
  });
});
