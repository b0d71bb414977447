import { describe, it } from "vitest";
import { claim, configMap, namespaceObject, widget, widgetCrd } from "../support/objects.js";
import { uniqueName } from "../support/sandbox.js";
import { actions, failure, scenario } from "../support/scenario.js";

describe.concurrent("what a deletion would take along", () => {
  it("is not the instances of another CRD that holds the same kind", async (t) => {
    const { set, outside, live } = await scenario(t);
    const group = `${uniqueName("clash")}.example.com`;
    await outside([widgetCrd(group), widget(group, "theirs")]);
    const copied = widgetCrd(group);
    copied.metadata.name = `gadgets.${group}`;
    copied.spec.names.plural = "gadgets";
    t.expect((await failure(set.apply([copied]))).code).toBe("NotHealthy");

    const deleted = { [`CustomResourceDefinition/gadgets.${group}`]: "deleted" };
    t.expect(actions(await set.delete({ deleteData: true }))).toEqual(deleted);
    t.expect(await live(widget(group, "theirs"), "theirs")).toBeDefined();
  });

  it("is unknown for a CRD that serves no version, which only deleteData deletes", async (t) => {
    const { set } = await scenario(t);
    const group = `${uniqueName("unserved")}.example.com`;
    await set.apply([widgetCrd(group, { served: false })]);
    t.expect(await failure(set.delete())).toMatchObject({
      code: "Refused",
      message: t.expect.stringContaining(`widgets.${group}: it serves no version`),
    });
    t.expect(Object.values(actions(await set.delete({ deleteData: true })))).toEqual(["deleted"]);
  });

  it("is nothing of a kind whose CRD goes while the Namespace is searched", async (t) => {
    const { set, outside, link, admin } = await scenario(t);
    const [name, crd] = [uniqueName("ns"), widgetCrd(`${uniqueName("going")}.example.com`)];
    await outside([crd]);
    await set.apply([namespaceObject(name)]);
    link.intercept(async ({ path }) => {
      if (!path.includes(`${crd.spec.group}/v1/namespaces/${name}`)) return;
      await admin.manager.delete([crd], { wait: true });
      return { status: 404, body: "404 page not found" };
    });
    const { entries } = await set.delete({ dryRun: true });
    t.expect(entries).toMatchObject([{ name, action: "deleted" }]);
    t.expect(await admin.client.find(crd, crd.metadata)).toBeUndefined();
  });

  it("includes the claims in a Namespace that a member owns", async (t) => {
    const { set, outside, live } = await scenario(t);
    const name = uniqueName("tenant");
    const tenant = { apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole" };
    await set.apply([{ ...tenant, metadata: { name } }, configMap("m")]);
    const { uid } = (await live("ClusterRole", name)).metadata;
    await outside([
      namespaceObject(name, { ownerReferences: [{ ...tenant, name, uid }] }),
      claim("data", { namespace: name }),
    ]);
    t.expect((await set.apply([configMap("m")])).entries[1]).toMatchObject({
      action: "kept",
      reason: "OwnsData",
    });
  });

  it("includes a remaining member that a departing custom resource owns", async (t) => {
    const { set, outside, live, tamper } = await scenario(t);
    const maker = widget(`${uniqueName("maker")}.example.com`, "maker");
    const { apiVersion, kind } = maker;
    await outside([widgetCrd(apiVersion.split("/")[0])]);
    await set.apply([maker]);
    const { uid } = (await live(maker, "maker")).metadata;
    const ownerReferences = [{ apiVersion, kind, name: "maker", uid }];
    await outside([configMap("made", undefined, { ownerReferences })]);

    for (const call of ["plan", "apply"]) {
      t.expect((await set[call]([configMap("made")], { adopt: true })).entries).toMatchObject([
        { action: "adopted" },
        { action: "kept", reason: "InUse", message: t.expect.stringContaining("/made would go") },
      ]);
    }
    await tamper("ConfigMap", "made", { metadata: { ownerReferences: null } });
    t.expect(actions(await set.apply([configMap("made")]))["Widget/maker"]).toBe("deleted");
  });

  it("includes a claim whose owner's kind is no longer served", async (t) => {
    const { set, outside } = await scenario(t);
    const namespace = uniqueName("orphaned");
    await set.apply([namespaceObject(namespace)]);
    const owner = { apiVersion: "gone.example.com/v1", kind: "Database", name: "db", uid: "1" };
    await outside([claim("data", { namespace, ownerReferences: [owner] })]);
    t.expect((await set.delete({ dryRun: true })).entries).toMatchObject([
      { action: "kept", reason: "NotEmpty" },
    ]);
  });
});
