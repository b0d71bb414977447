import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { connect, type Cluster } from "../../../src/index.js";
import {
  binding,
  clusterSecret,
  installController,
  manifestKind,
  startController,
  team,
} from "../../support/controller.js";
import { configMap } from "../../support/objects.js";
import { grant } from "../../support/rights.js";
import { freshNamespace, ownSandbox, sharedSandbox } from "../../support/sandbox.js";
import { eventually } from "../../support/scenario.js";
import { until } from "../fleet/scenario.js";

const hub = ownSandbox();
let admin: Cluster, managed: Cluster, token: string, controller;

beforeAll(async () => {
  admin = await connect({ kubeconfig: hub().kubeconfig });
  managed = await connect({ kubeconfig: sharedSandbox().kubeconfig });
  token = await installController(hub());
  controller = await startController(token);
});
afterAll(() => Promise.all([controller.kill(), admin.close(), managed.close()]));

const inline = (...objects) => ({ source: { inline: objects } });
const abandonment = (key) =>
  eventually(() => {
    const line = controller.logs().find((it) => it.key === key && it.reason === "Abandoned");
    expect(line).toBeDefined();
    return line.msg;
  });

/** A team with the Ready Manifest `shop`. */
async function shopTeam() {
  const tenant = await team(hub(), admin);
  await tenant.put("shop", inline(configMap("a")));
  await tenant.until("shop");
  const stored = () =>
    Promise.all([tenant.live("ConfigMap", "a"), tenant.live("Secret", "keelson.shop")]);
  const own = (owner) =>
    tenant.patch("shop", { metadata: { ownerReferences: [{ ...owner, controller: true }] } });
  return { ...tenant, stored, own, key: `${tenant.namespace}/shop` };
}

describe.concurrent("a set stays", () => {
  it("when its suspended Manifest is deleted, and the next one carries on", async () => {
    const { put, patch, until, remove, gone, stored, events, live } = await shopTeam();
    await patch("shop", { spec: { suspend: true } });
    await until("shop", { reason: "Suspended" });
    const before = await stored();
    await remove("shop");
    await gone("shop");
    expect(await stored()).toEqual(before);
    await eventually(async () =>
      expect((await events()).map((it) => it.message).join()).toContain("deleted while suspended"),
    );
    await put("shop", inline(configMap("a")));
    await until("shop");
    expect(await live("ConfigMap", "a")).toEqual(before[0]);
  });

  it("when an owner of the same name has another UID, and not when its owner is deleted", async () => {
    const [restored, cascaded] = await Promise.all([shopTeam(), shopTeam()]);
    const before = await restored.stored();
    const owner = { apiVersion: "v1", kind: "ConfigMap", name: "owner" };
    const [, real] = await Promise.all(
      [restored, cascaded].map(({ namespace }) =>
        admin.client.create(configMap("owner", undefined, { namespace })),
      ),
    );
    await restored.own({ ...owner, uid: crypto.randomUUID() });
    await cascaded.own({ ...owner, uid: real.metadata.uid });
    await admin.client.delete("ConfigMap", real.metadata);
    await Promise.all([restored.gone("shop"), cascaded.gone("shop")]);
    expect([await restored.stored(), await cascaded.stored()]).toEqual([
      before,
      [undefined, undefined],
    ]);
    expect(await abandonment(restored.key)).toContain("has been replaced");
  });

  it("when its Manifest is restored before its source and its owner", async () => {
    const { patch, until, remove, gone, put, own, stored } = await shopTeam();
    await patch("shop", { spec: { suspend: true } });
    await until("shop", { reason: "Suspended" });
    await remove("shop");
    await gone("shop");
    const before = await stored();
    expect(before).not.toContain(undefined);
    await put("shop", { source: { configMap: { name: "absent" } } });
    await until("shop", { reason: "InvalidSource" });
    await own({ apiVersion: "v1", kind: "ConfigMap", name: "absent", uid: crypto.randomUUID() });
    await gone("shop");
    expect(await stored()).toEqual(before);
  });

  it("when the garbage collector finds no Fleet for its Manifest", async () => {
    const { namespace, own, gone, live, key } = await shopTeam();
    const stored = async () => ({
      member: await live("ConfigMap", "a"),
      uid: (await live("Secret", "keelson.shop")).metadata.uid,
      inventory: await admin.objectSet("shop", { namespace }).inventory({}),
    });
    const fleetUid = crypto.randomUUID();
    const [before, reconciled] = [await stored(), await stored()];
    // A reconcile that comes before the collector records the Fleet in the inventory.
    reconciled.inventory.claimantDetails.fleet = "dns";
    reconciled.inventory.claimantDetails.resource.fleetUid = fleetUid;
    await own({ ...manifestKind, kind: "Fleet", name: "dns", uid: fleetUid });
    await gone("shop");
    expect([before, reconciled]).toContainEqual(await stored());
    expect(await abandonment(key)).toContain("the Fleet dns, does not exist");
  });

  it("in another namespace when that of its Manifest is deleted", async () => {
    const { namespace, put, until, gone } = await team(hub(), admin);
    const targetNamespace = await freshNamespace(hub());
    await grant(admin, binding(namespace, "default", "cluster-admin", "ClusterRoleBinding"));
    await put("shop", { ...inline(configMap("a")), targetNamespace });
    await until("shop");
    await admin.client.delete("Namespace", { name: namespace });
    await gone("shop");
    const { entries } = await admin.objectSet("shop", { namespace: targetNamespace }).status();
    expect(entries).toMatchObject([{ name: "a", status: "Current" }]);
  });
});

describe.concurrent.for(["Manifest", "Fleet"])("a %s with an owner", (kind) => {
  async function owned(uidOf, metadata = {}) {
    const tenant = await team(hub(), admin);
    const { namespace } = tenant;
    const labels = { "keelson.dev/cluster": "" };
    const { kubeconfig } = sharedSandbox();
    await admin.client.apply(await clusterSecret(namespace, "prod", kubeconfig, { labels }));
    const owner = await admin.client.create(configMap("owner", undefined, { namespace }));
    const reference = { apiVersion: "v1", kind: "ConfigMap", name: "owner", uid: uidOf(owner) };
    const template = { ...inline(configMap("a")), createNamespace: true };
    const specs = {
      Manifest: { ...template, cluster: { secret: "prod" } },
      Fleet: { clusters: {}, departure: "Delete", template },
    };
    const ref = { ...manifestKind, kind };
    await admin.client.create({
      ...ref,
      metadata: { namespace, name: "shop", ownerReferences: [{ ...reference, ...metadata }] },
      spec: specs[kind],
    });
    const reaches = (reason) =>
      eventually(async () =>
        expect((await tenant.live(ref, "shop")).status.conditions[0].reason).toMatch(reason),
      );
    const member = () => managed.client.find("ConfigMap", { namespace, name: "a" });
    return { owner, reaches, member };
  }

  it("applies nothing while that is missing, as the collector would take its set", async () => {
    // The collector leaves alone an object whose owner is of a kind that is not served.
    const unserved = { apiVersion: "example.com/v1", kind: "Tenant" };
    const { reaches, member } = await owned(() => crypto.randomUUID(), unserved);
    await reaches("OwnerMissing");
    expect(await member()).toBeUndefined();
  });

  it("takes its set along when that is deleted", async () => {
    const { owner, reaches, member } = await owned(({ metadata }) => metadata.uid);
    await reaches(/^(Ready|RolledOut)$/);
    expect(await member()).toBeDefined();
    await admin.client.delete("ConfigMap", owner.metadata);
    await until(async () => expect(await member()).toBeUndefined());
  });
});

// This one comes last, since it takes the CRD away.
it("leaves every set when the CRD goes while no controller runs, but ends a deletion that had begun", async () => {
  const { namespace, put, until, remove, gone, stored, live, key } = await shopTeam();
  const targetNamespace = await freshNamespace();
  await admin.client.apply(await clusterSecret(namespace, "prod", sharedSandbox().kubeconfig));
  await put("far", { ...inline(configMap("a")), cluster: { secret: "prod" }, targetNamespace });
  const slow = configMap("slow", undefined, { finalizers: ["example.com/hold"] });
  await put("going", inline(slow));
  await Promise.all([until("far"), until("going")]);
  await remove("going");
  await until("going", { state: "Deleting", message: expect.stringContaining("example.com/hold") });
  const before = await stored();

  await controller.stop();
  const crd = { name: "manifests.keelson.dev" };
  await admin.client.delete("CustomResourceDefinition", crd);
  await eventually(async () =>
    expect((await live(manifestKind, "shop")).metadata.deletionTimestamp).toBeDefined(),
  );
  controller = await startController(token);
  await Promise.all([gone("shop"), gone("far")]);
  expect(await stored()).toEqual(before);
  expect(await abandonment(key)).toContain("the CRD manifests.keelson.dev was deleted");

  const patch = { metadata: { finalizers: null } };
  await admin.client.patch("ConfigMap", { namespace, name: "slow", patch });
  await eventually(async () =>
    expect(await admin.client.find("CustomResourceDefinition", crd)).toBeUndefined(),
  );
  expect(await live("Secret", "keelson.going")).toBeUndefined();
  for (const set of [
    admin.objectSet("shop", { namespace }),
    managed.objectSet("far", { namespace: targetNamespace }),
  ]) {
    expect((await set.delete()).entries).toMatchObject([{ name: "a", action: "deleted" }]);
  }
});
