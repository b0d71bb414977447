import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { connect, type Cluster } from "../../../src/index.js";
import { keelson } from "../../support/command.js";
import {
  binding,
  clusterSecret,
  manifestKind,
  runningController,
} from "../../support/controller.js";
import { isWrite, startLink } from "../../support/link.js";
import { configMap, namespaceObject } from "../../support/objects.js";
import { kubectl } from "../../support/programs.js";
import { grant } from "../../support/rights.js";
import { ownSandbox, serviceAccountKubeconfig } from "../../support/sandbox.js";
import { eventually, failure } from "../../support/scenario.js";

const world = runningController();
const first = ownSandbox({ controllerManager: false });
const second = ownSandbox({ controllerManager: false });
let prod: Cluster, other: Cluster;

beforeAll(async () => {
  [prod, other] = await Promise.all(
    [first(), second()].map(({ kubeconfig }) => connect({ kubeconfig })),
  );
});
afterAll(() => Promise.all([prod.close(), other.close()]));

const inline = (...objects) => ({ source: { inline: objects } });
const remote = (...objects) => ({ ...inline(...objects), cluster: { secret: "prod" } });
const containing = (text) => expect.stringContaining(text);
const lose = (namespace, name) => world.controller.lose(world.admin.client, namespace, name);
const annotation = "keelson.dev/cluster-uid";
const held = { reason: "ClusterChanged", ready: "False" };

/** A team whose namespace is on both managed clusters too, and whose Secret leads to the first. */
async function managedTeam() {
  const team = await world.team();
  const { namespace } = team;
  const lead = async (kubeconfig) =>
    world.admin.client.apply(
      await clusterSecret(namespace, "prod", kubeconfig, { labels: { "keelson.dev/cluster": "" } }),
    );
  await Promise.all([prod, other].map(({ client }) => client.apply(namespaceObject(namespace))));
  await lead(first().kubeconfig);
  return {
    ...team,
    lead,
    names: async ({ client }: Cluster) =>
      (await client.list("ConfigMap", { namespace })).items.map((it) => it.metadata.name),
    /** Waits for a reconcile that begins after now. */
    async check(name, wanted: object = { state: "Ready" }) {
      const at = String(performance.now());
      await team.patch(name, { metadata: { annotations: { "keelson.dev/reconcile-at": at } } });
      return team.until(name, { ...wanted, lastHandledReconcileAt: at });
    },
  };
}

describe.concurrent("a Manifest that is new to a set", () => {
  const refused = (text) => ({ reason: "Refused", message: containing(text) });
  const [a, b] = [configMap("a"), configMap("b")];

  it("prunes nothing that a pipeline applied, until it has held it", async () => {
    const { namespace, put, until, live } = await world.team();
    await world.admin.objectSet("shop", { namespace }).apply([a, b]);
    await put("shop", inline(a));
    await until("shop", refused("another set of the same name"));
    expect(await live("ConfigMap", "b")).toBeDefined();
    for (const objects of [[a, b], [a]]) {
      await put("shop", inline(...objects));
      await until("shop");
    }
    expect(await live("ConfigMap", "b")).toBeUndefined();
  });

  /** The set `shop` on the first managed cluster, as a Manifest of that name on another hub left it. */
  const appliedFromOtherHub = (namespace, createdAt, objects) => {
    const resource = { uid: "on another hub", createdAt };
    const details = { apiVersion: manifestKind.apiVersion, remote: true, resource };
    const managedBy = { name: `Manifest ${namespace}/shop`, details, confirm: async () => {} };
    return prod.objectSet("shop", { namespace }).apply(objects, { reconcile: { managedBy } });
  };

  it("prunes nothing that another hub added after the backup, without adopt", async () => {
    const { namespace, put, patch, until, names } = await managedTeam();
    await appliedFromOtherHub(namespace, "2020-01-01T00:00:00Z", [a, b]);
    // Noting the suspension in the inventory must not pass for having applied the set.
    await put("shop", { ...remote(a), suspend: true });
    await until("shop", { reason: "Suspended" });
    await patch("shop", { spec: { suspend: false } });
    await until("shop", refused("old backup"));
    expect(await names(prod)).toEqual(["a", "b"]);
    await patch("shop", { spec: { adopt: true } });
    await until("shop");
    expect(await names(prod)).toEqual(["a"]);
  });

  it("prunes nothing either when the backup is restored on the same hub", async () => {
    const { namespace, put, until, live } = await world.team();
    await put("shop", inline(a, b));
    await until("shop");
    await lose(namespace, "shop");
    await put("shop", inline(a));
    await until("shop", refused("old backup"));
    expect(await live("ConfigMap", "b")).toBeDefined();
  });

  it("leaves it to a newer one on another hub, also when it is deleted", async () => {
    const { namespace, put, until, names, remove, gone } = await managedTeam();
    await put("shop", remote(a));
    await until("shop");
    await appliedFromOtherHub(namespace, "2999-01-01T00:00:00Z", [a]);
    await put("shop", remote(a, b));
    await until("shop", { reason: "Conflict", message: containing("a newer Manifest") });
    await remove("shop");
    await gone("shop");
    expect(await names(prod)).toEqual(["a"]);
    const { claimantDetails } = await prod.objectSet("shop", { namespace }).inventory({});
    expect(claimantDetails.state).toBeUndefined();
  });

  it("prunes as usual if the same Fleet has made it again", async () => {
    const { namespace, until, names } = await managedTeam();
    const ship = (template) =>
      world.admin.client.apply({
        ...manifestKind,
        kind: "Fleet",
        metadata: { namespace, name: "dns" },
        spec: { clusters: {}, template },
      });
    await ship(inline(a, b));
    await until("dns.prod");
    await ship({ ...inline(a), dependsOn: [{ name: "absent" }] });
    await until("dns.prod", { reason: "DependencyNotReady" });
    await lose(namespace, "dns.prod");
    await until("dns.prod", { reason: "DependencyNotReady" });
    expect(await names(prod)).toEqual(["a", "b"]);
    await ship(inline(a));
    await eventually(async () => expect(await names(prod)).toEqual(["a"]));
  });
});

describe.concurrent("a set that a Manifest manages", () => {
  it("refuses apply and delete until it is suspended, and shows its diff and status", async () => {
    const { namespace, put, patch, until, live } = await world.team();
    await put("shop", inline(configMap("a")));
    await until("shop");
    const input = JSON.stringify(configMap("a", { k: "by hand" }));
    const run = (line) =>
      keelson([...line.split(" "), "-n", namespace], { kubeconfig: world.hub.kubeconfig, input });

    for (const line of ["apply shop -f - --adopt", "delete shop --yes --orphan"]) {
      expect(await run(line)).toMatchObject({
        code: 2,
        stderr: containing(`kubectl patch manifest shop -n ${namespace}`),
      });
    }
    const set = world.admin.objectSet("shop", { namespace });
    expect(await failure(set.delete({ adopt: true }))).toMatchObject({ code: "Refused" });
    expect([(await run("diff shop -f -")).code, (await run("status shop")).code]).toEqual([1, 0]);
    expect((await live("ConfigMap", "a")).data.k).toBe("v");

    await patch("shop", { spec: { suspend: true } });
    expect((await run("apply shop -f -")).code).toBe(0);
    expect((await live("ConfigMap", "a")).data.k).toBe("by hand");
    await patch("shop", { spec: { suspend: false } });
    expect(await failure(set.delete())).toMatchObject({ code: "Refused" });
    await until("shop");
    expect((await live("ConfigMap", "a")).data.k).toBe("v");
  });

  it("is told of a suspension, and of its end, on a managed cluster", async () => {
    const { namespace, put, patch, until } = await managedTeam();
    const set = prod.objectSet("shop", { namespace });
    const apply = () => set.apply([configMap("a", { k: "by hand" })]);
    await put("shop", { ...remote(configMap("a")), drift: "Report" });
    await until("shop");
    expect((await failure(apply())).message).toMatch(/suspend it on its hub first/);
    await patch("shop", { spec: { suspend: true } });
    await until("shop", { reason: "Suspended" });
    await apply();
    await patch("shop", { spec: { suspend: false } });
    await until("shop", { reason: "Drifted" });
    expect(await failure(set.delete())).toMatchObject({ code: "Refused" });
  });

  it("is suspended while its cluster fails, which is told later", async ({ onTestFinished }) => {
    const { namespace, put, patch, until, lead } = await managedTeam();
    const link = await startLink(first());
    onTestFinished(() => link.close());
    await lead(link.kubeconfig);
    await put("shop", remote(configMap("a")));
    await until("shop");
    link.intercept(() => ({ status: 401 }));
    await patch("shop", { spec: { suspend: true } });
    await until("shop", {
      reason: "Suspended",
      message: containing("is not yet recorded in the inventory"),
    });
    link.intercept();
    await until("shop", { reason: "Suspended", message: "is suspended" });
    await prod.objectSet("shop", { namespace }).delete();
  });

  it("is free once its Manifest is gone, which a managed cluster learns by adopt", async () => {
    const { namespace, put, until } = await managedTeam();
    await put("near", inline(configMap("a")));
    await put("far", remote(configMap("a")));
    for (const name of ["near", "far"]) {
      await until(name);
      await lose(namespace, name);
    }
    await world.admin.objectSet("near", { namespace }).delete();
    const far = prod.objectSet("far", { namespace });
    expect((await failure(far.apply([configMap("a")]))).message).toContain("--adopt");
    await far.apply([configMap("a")], { adopt: true });
    await far.delete();
  });
});

describe.concurrent("a kubeconfig that comes to lead to another cluster", () => {
  it("changes nothing there until a person accepts it", async ({ onTestFinished }) => {
    const { namespace, put, patch, until, lead, names, check } = await managedTeam();
    await other.objectSet("shop", { namespace }).apply([configMap("theirs")]);
    const link = await startLink(second());
    onTestFinished(() => link.close());
    await put("shop", { ...remote(configMap("a")), timeout: "1s" });
    await until("shop");

    await lead(link.kubeconfig);
    await until("shop", held);
    await lead(first().kubeconfig);
    await until("shop");
    await lead(link.kubeconfig);
    const { message } = await check("shop", held);
    expect(link.requests.length).toBeGreaterThan(0);
    expect(link.requests.filter(isWrite)).toEqual([]);

    await kubectl(world.hub, message.split("kubectl ")[1].split(" "));
    await until("shop", { reason: "Refused", message: containing("theirs") });
    await patch("shop", { spec: { adopt: true } });
    await until("shop");
    expect([await names(prod), await names(other)]).toEqual([["a"], ["a"]]);
  });

  it("deletes nothing there, even of a Manifest with the same name", async () => {
    const { namespace, put, patch, until, lead, names, remove, gone } = await managedTeam();
    const details = { apiVersion: manifestKind.apiVersion, remote: true, clusterUid: "another" };
    const managedBy = { name: `Manifest ${namespace}/shop`, details, confirm: async () => {} };
    await other
      .objectSet("shop", { namespace })
      .apply([configMap("b")], { reconcile: { managedBy } });
    await put("shop", remote(configMap("a")));
    await until("shop");
    await lead(second().kubeconfig);
    await until("shop", held);
    await remove("shop");
    await until("shop", { ...held, state: "Deleting" });
    await patch("shop", { spec: { deletion: "Orphan" } });
    await gone("shop");
    expect([await names(prod), await names(other)]).toEqual([["a"], ["b"]]);
    expect((await other.objectSet("shop", { namespace }).status()).entries).toHaveLength(1);
  });

  it("is not accepted by a replace that drops the annotation", async () => {
    const { put, patch, until, lead, names, check } = await managedTeam();
    await put("shop", remote(configMap("a")));
    await until("shop");
    await lead(second().kubeconfig);
    await until("shop", held);
    await patch("shop", { metadata: { annotations: { [annotation]: null } } });
    await check("shop", held);
    expect(await names(other)).toEqual([]);
    await lead(first().kubeconfig);
    await until("shop");
  });

  it("is noticed by a Manifest that was restored without its status", async () => {
    const { namespace, put, until, lead, names, read } = await managedTeam();
    await put("shop", remote(configMap("a")));
    await until("shop");
    const { metadata, spec } = await read("shop");
    const name = "shop";
    await lose(namespace, name);
    await lead(second().kubeconfig);
    const { annotations } = metadata;
    await world.admin.client.create({
      ...manifestKind,
      metadata: { namespace, name, annotations },
      spec,
    });
    await until("shop", held);
    expect(await names(other)).toEqual([]);
  });

  it("carries on where the cluster is a restore of the first", async () => {
    const { namespace, put, until, lead, read } = await managedTeam();
    await put("shop", remote(configMap("a")));
    await until("shop");
    for (const [kind, name] of [
      ["ConfigMap", "a"],
      ["Secret", "keelson.shop"],
    ]) {
      const { metadata, ...content } = await prod.client.get(kind, { namespace, name });
      const { labels, annotations } = metadata;
      await other.client.create({ ...content, metadata: { namespace, name, labels, annotations } });
    }
    await lead(second().kubeconfig);
    const { uid } = (await other.client.get("Namespace", { name: "kube-system" })).metadata;
    await eventually(async () =>
      expect((await read("shop")).metadata.annotations[annotation]).toBe(uid),
    );
    await put("shop", remote(configMap("a", { k: "2" })));
    await until("shop");
    expect((await other.client.get("ConfigMap", { namespace, name: "a" })).data.k).toBe("2");
  });

  it.for([
    ["its namespace", ["*"]],
    ["no Namespace", ["secrets", "configmaps"]],
  ])("is told from a rotation by a credential that may read %s", async ([, resources]) => {
    const { namespace, put, until, lead, names, check } = await managedTeam();
    const accountOn = async (sandbox, admin: Cluster) => {
      const kubeconfig = await serviceAccountKubeconfig(sandbox, namespace, "deployer");
      await admin.client.apply({
        apiVersion: "rbac.authorization.k8s.io/v1",
        kind: "ClusterRole",
        metadata: { name: namespace },
        rules: [{ apiGroups: [""], resources, verbs: ["*"] }],
      });
      await grant(admin, binding(namespace, "deployer", namespace));
      return kubeconfig;
    };
    const [right, wrong] = [await accountOn(first(), prod), await accountOn(second(), other)];
    await lead(right);
    await put("shop", remote(configMap("a")));
    await until("shop");
    for (const kubeconfig of [first().kubeconfig, right]) {
      await lead(wrong);
      await until("shop", held);
      await lead(kubeconfig);
      await check("shop");
    }
    expect(await names(other)).toEqual([]);
  });

  it("keeps a Fleet from being Ready, whose Manifest is suspended after it", async () => {
    const { namespace, lead, until, names } = await managedTeam();
    const fleet = { ...manifestKind, kind: "Fleet" };
    const spec = { clusters: {}, template: inline(configMap("a")) };
    await world.admin.client.apply({ ...fleet, metadata: { namespace, name: "dns" }, spec });
    const untilReady = (status) =>
      eventually(async () =>
        expect(
          (await world.admin.client.get(fleet, { namespace, name: "dns" })).status.conditions,
        ).toContainEqual(expect.objectContaining({ type: "Ready", status })),
      );
    await untilReady("True");
    const refusal = await failure(prod.objectSet("dns", { namespace }).delete());
    expect(refusal.message).toMatch(/patch fleet dns .*\n.*patch manifest dns\.prod/);
    await lead(second().kubeconfig);
    await until("dns.prod", held);
    await untilReady("False");

    await lose(namespace, "dns.prod");
    await until("dns.prod", held);
    expect(await names(other)).toEqual([]);
  });
});
