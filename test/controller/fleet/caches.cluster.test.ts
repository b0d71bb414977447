import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { ClusterPool } from "../../../src/cluster/cluster-pool.js";
import { runFleets } from "../../../src/controller/fleet/fleet-controller.js";
import { fleetKind } from "../../../src/controller/fleet/fleet-schema.js";
import { openHub } from "../../../src/controller/hub.js";
import { installObjects } from "../../../src/controller/install/install-objects.js";
import { manifestKind } from "../../../src/controller/manifest/manifest-schema.js";
import { connect } from "../../../src/index.js";
import { ahead, startLink } from "../../support/link.js";
import { freshNamespace, sharedSandbox } from "../../support/sandbox.js";
import { release, until } from "./scenario.js";

/** The Fleet controller alone. The test writes the Manifests' statuses, and can freeze the caches. */
async function stage(clusters: number, rollout: object) {
  const link = await startLink(sharedSandbox());
  const [admin, cluster] = await Promise.all(
    [sharedSandbox(), link].map(({ kubeconfig }) => connect({ kubeconfig })),
  );
  const { client } = admin;
  await admin.manager.apply(installObjects({}), { adopt: true });
  const namespace = await freshNamespace();
  const join = (name, labels = {}) => {
    const metadata = { namespace, name, labels: { "keelson.dev/cluster": "", ...labels } };
    return client.create({ apiVersion: "v1", kind: "Secret", metadata });
  };
  await Promise.all(Array.from({ length: clusters }, (_, at) => join(`c${at}`)));
  const [caches, life] = [new AbortController(), new AbortController()];
  const owns = (key) => key.startsWith(`${namespace}/`);
  const log = pino({ enabled: false });
  const hub = await openHub({ cluster, log, owns, observe() {} }, caches.signal);
  const running = runFleets(hub, new ClusterPool(cluster), life.signal);
  onTestFinished(async () => {
    caches.abort();
    life.abort();
    await running;
    await Promise.all([admin.close(), cluster.close()]);
    await link.close();
  });
  const place = { namespace, name: "shop" };
  const template = { source: { inline: [release("v1")] } };
  await client.create({ ...fleetKind, metadata: place, spec: { clusters: {}, template, rollout } });
  const edit = (spec) => client.patch(fleetKind, { ...place, patch: { spec } });
  const manifests = async () => (await client.list(manifestKind, { namespace })).items;
  const versions = async () =>
    (await manifests()).map(({ spec }) => spec.source.inline[0].data.k).join(" ");
  const report = (name, reason, observedGeneration = 1) => {
    const state = reason === "Ready" ? "Ready" : "Error";
    const ready = { type: "Ready", status: state === "Ready" ? "True" : "False", reason };
    const conditions = [{ ...ready, message: "", lastTransitionTime: "2026-01-01T00:00:00Z" }];
    const patch = { status: { state, observedGeneration, conditions } };
    return client.patch(manifestKind, { namespace, name, subresource: "status", patch });
  };
  return {
    link,
    hub,
    client,
    namespace,
    freeze: () => caches.abort(),
    join,
    edit,
    ship: (k) => edit({ template: { source: { inline: [release(k)] } } }),
    manifests,
    /** What each Manifest holds, by name. */
    versions,
    reaches: (reason, fields = {}) =>
      until(async () => {
        const { metadata, status } = await client.get(fleetKind, place);
        expect(status.conditions?.[0].reason, status.conditions?.[0].message).toBe(reason);
        expect(status).toMatchObject({ observedGeneration: metadata.generation, ...fields });
        return status.conditions[0].message;
      }),
    report,
    /** Reports on a cluster once its Manifest holds a version. */
    answer: (cluster, k, reason) =>
      until(async () => {
        const name = `shop.${cluster}`;
        const { metadata, spec } = await client.get(manifestKind, { namespace, name });
        expect(spec.source.inline[0].data.k).toBe(k);
        await report(name, reason, metadata.generation);
      }),
  };
}

/** A Fleet that has rolled `v1` out, in a wave of one and a wave of the rest. */
async function rolledOut(clusters: number) {
  const fleet = await stage(clusters, { waves: [1] });
  for (let at = 0; at < clusters; at++) await fleet.answer(`c${at}`, "v1", "Ready");
  await fleet.reaches("RolledOut");
  return fleet;
}

test("a revision on which clusters fall silent gets two past the canary", async () => {
  const { ship, answer, reaches, versions } = await rolledOut(5);
  await ship("v2");
  for (const cluster of ["c0", "c1", "c2"]) await answer(cluster, "v2", "Unreachable");
  await reaches("Unproven", { unreachable: 3, waiting: 2 });
  expect(await versions()).toBe("v2 v2 v2 v1 v1");
  await answer("c1", "v2", "Ready");
  await until(async () => expect(await versions()).toBe("v2 v2 v2 v2 v2"));
});

test("a cluster that returns or joins ahead of the canary gets no unproven revision", async () => {
  const { ship, join, answer, reaches, versions } = await rolledOut(3);
  await answer("c0", "v1", "Unreachable");
  await reaches("ClustersUnreachable");
  await ship("v2");
  await reaches("RollingOut", { unreachable: 1, progressing: 1, waiting: 1 });
  await until(async () => expect(await versions()).toBe("v1 v2 v1"));

  await answer("c0", "v1", "Ready");
  await join("c3", { "keelson.dev/order": "1" });
  await reaches("RollingOut", { clusters: 4, unreachable: 0 });
  expect(await versions()).toBe("v1 v2 v1 v1");
});

test("a changed selector deletes no set until that is allowed, and a changed Secret does", async () => {
  const { client, hub, namespace, freeze, edit, reaches, manifests } = await rolledOut(5);
  const patch = (kind, name, metadata) =>
    client.patch(kind, { namespace, name, patch: { metadata } });
  const names = async () => (await manifests()).map(({ spec }) => spec.cluster.secret).join(" ");
  const without = (...values) => ({
    matchExpressions: [{ key: "tier", operator: "NotIn", values }],
  });
  await patch("Secret", "c4", { labels: { tier: "edge" } });
  await edit({ departure: "Delete", departureDelay: "0s", clusters: without("edge") });
  const message = await reaches("SelectorChanged", { state: "Warning" });
  expect(message).toMatch(/^spec.clusters has changed, and c4 would lose the set/);
  expect(await names()).toBe("c0 c1 c2 c3 c4");
  const [, key, token] = /annotated (\S+)=(\w+)/.exec(message);
  await patch(fleetKind, "shop", { annotations: { [key]: token } });
  await until(async () => expect(await names()).toBe("c0 c1 c2 c3"));
  await reaches("CatchingUp");

  await edit({ clusters: without("edge", "retired") });
  await reaches("CatchingUp");
  await patch("Secret", "c3", { labels: { tier: "retired" } });
  await until(async () => expect(await names()).toBe("c0 c1 c2"));

  // Not even where the cache has yet to learn of the label that the new selector rejects.
  await until(() => expect(hub.manifests.get({ namespace, name: "shop.c3" })).toBeUndefined());
  freeze();
  await patch("Secret", "c2", { labels: { tier: "core" } });
  await edit({ clusters: without("edge", "retired", "core") });
  expect(await reaches("TooManyDepartures")).toContain("c2 would lose");
  await edit({ clusters: without("edge", "retired") });
  await reaches("CatchingUp", { clusters: 3 });
  expect(await names()).toBe("c0 c1 c2");
});

test("an approval outlasts a refusal to dismiss one of its clusters", async () => {
  const { client, namespace, link, edit, manifests, reaches } = await stage(5, { waves: ["100%"] });
  await until(async () => expect(await manifests()).toHaveLength(5));
  const patch = (kind, name, metadata) =>
    client.patch(kind, { namespace, name, patch: { metadata } });
  for (const name of ["c3", "c4"]) await patch("Secret", name, { labels: { edge: "" } });
  const clusters = { matchExpressions: [{ key: "edge", operator: "DoesNotExist" }] };
  await edit({ departure: "Delete", clusters });
  const [, key, token] = await until(async () => {
    const message = await reaches("TooManyDepartures");
    expect(message).toMatch(/c3.*c4 would lose/);
    return /annotated (\S+)=(\w+)/.exec(message);
  });
  const isLast = ({ method, path }) => method === "DELETE" && path.includes("/shop.c4");
  link.intercept((request) => (isLast(request) ? { status: 409 } : undefined));
  await patch(fleetKind, "shop", { annotations: { [key]: token } });
  await until(() => expect(link.requests.filter(isLast).length).toBeGreaterThan(2));
  link.intercept();
  await until(async () => expect(await manifests()).toHaveLength(3));
});

test("a loop that mislabels Secrets one by one is held, and deletes nothing", async () => {
  const { client, namespace, link, edit, reaches, manifests } = await rolledOut(8);
  await edit({ departure: "Delete" });
  for (let at = 7; at > 0; at--) {
    const patch = { metadata: { labels: { "keelson.dev/cluster": null } } };
    await client.patch("Secret", { namespace, name: `c${at}`, patch });
    await reaches(at === 7 ? "CatchingUp" : "TooManyDepartures", { clusters: at });
  }
  expect(await manifests()).toHaveLength(8);
  expect(link.writes().map(({ method }) => method)).not.toContain("DELETE");
});

/** A Fleet that has rolled out leave to delete its set, data and all. */
async function mayDelete(clusters: number) {
  const fleet = await stage(clusters, { waves: ["100%"], rollback: true });
  await fleet.edit({ departure: "Delete", departureDelay: "0s", template: { deleteData: true } });
  const policies = async () =>
    (await fleet.manifests()).map(({ spec }) => `${spec.deletion} ${spec.deleteData}`);
  await until(async () => expect(await policies()).toEqual(Array(clusters).fill("Delete true")));
  for (let at = 0; at < clusters; at++) await fleet.answer(`c${at}`, "v1", "Ready");
  await fleet.reaches("RolledOut");
  return { ...fleet, policies };
}

test.for([
  ["Suspended", { suspend: true }],
  ["NoClusters", { clusters: { matchLabels: { env: "typo" } } }],
])("what a Fleet forbids reaches its Manifests while it is held as %s", async ([reason, hold]) => {
  const { edit, reaches, policies } = await mayDelete(1);
  await edit({ ...hold, departure: "Orphan", template: { deleteData: false } });
  await reaches(reason);
  expect(await policies()).toEqual(["Orphan false"]);
});

test("what a Fleet forbids reaches its Manifests though its waves are mistyped", async () => {
  const { edit, reaches, policies } = await mayDelete(1);
  await edit({ rollout: { waves: [2, 1] }, departure: "Orphan", template: { deleteData: false } });
  await reaches("InvalidInput");
  await until(async () => expect(await policies()).toEqual(["Orphan false"]));
});

test("what a Fleet forbids outlasts a rollback", async () => {
  const { edit, answer, reaches, policies, versions } = await mayDelete(1);
  const source = { inline: [release("v2")] };
  await edit({ template: { source, deletion: "Orphan", deleteData: false } });
  await answer("c0", "v2", "NotHealthy");
  await answer("c0", "v1", "Ready");
  await reaches("RolledBack");
  expect([await versions(), await policies()]).toEqual(["v1", ["Orphan false"]]);
});

test("a suspended Fleet allows edits to what a Manifest deletes, until it is deleted", async () => {
  const { client, namespace, edit, join, reaches, policies } = await mayDelete(1);
  const patch = (patch) => client.patch(manifestKind, { namespace, name: "shop.c0", patch });
  await edit({ suspend: true, template: { deleteData: false } });
  await reaches("Suspended");
  await patch({ metadata: { finalizers: ["example.com/hold"] }, spec: { deleteData: true } });
  await join("c1");
  await reaches("Suspended", { clusters: 2 });
  expect(await policies()).toEqual(["Delete true"]);

  await client.delete(fleetKind, { namespace, name: "shop" });
  await until(async () => expect((await patch({})).metadata.deletionTimestamp).toBeDefined());
  expect(await policies()).toEqual(["Orphan false"]);
  await patch({ metadata: { finalizers: [] } });
});

test.for([false, true])(
  "Orphan stops a departure that is under way: suspend %s",
  async (suspend) => {
    const { client, namespace, edit, policies, manifests } = await mayDelete(3);
    const patch = (kind, name, metadata) =>
      client.patch(kind, { namespace, name, patch: { metadata } });
    await patch(manifestKind, "shop.c2", { finalizers: ["example.com/hold"] });
    await patch("Secret", "c2", { labels: { "keelson.dev/cluster": null } });
    await until(async () =>
      expect((await manifests())[2].metadata.deletionTimestamp).toBeDefined(),
    );
    await edit({ suspend, departure: "Orphan", template: { deleteData: false } });
    const expected = ["Orphan false", "Orphan false", "Orphan true"];
    await until(async () => expect(await policies()).toEqual(expected));
    await patch(manifestKind, "shop.c2", { finalizers: [] });
  },
);

test("what a Fleet forbids reaches a Manifest whose new revision is refused", async () => {
  const { link, edit, reaches, policies, versions } = await mayDelete(1);
  link.intercept(({ path, body }) =>
    path.includes("/shop.c0") && body.includes('"v2"') ? { status: 403 } : undefined,
  );
  await edit({ departure: "Orphan", template: { source: { inline: [release("v2")] } } });
  await reaches("Retrying");
  expect([await versions(), await policies()]).toEqual(["v1", ["Orphan true"]]);
});

test("a Manifest that cannot be told to orphan holds up no other cluster", async () => {
  const { link, edit, join, reaches, policies } = await mayDelete(2);
  link.intercept(({ path }) => (path.includes("/shop.c0") ? { status: 403 } : undefined));
  await edit({ departure: "Orphan" });
  await reaches("Retrying");
  await join("c2");
  const expected = ["Delete true", "Orphan true", "Orphan true"];
  await until(async () => expect(await policies()).toEqual(expected));
});

test.for(["Delete", "Orphan"])(
  "a cluster whose Secret is back before it is dismissed stays: %s",
  async (departure) => {
    const { client, namespace, link, edit, join, manifests, reaches } = await mayDelete(3);
    await edit({ departure });
    await reaches(departure === "Delete" ? "RolledOut" : "CatchingUp");
    const uids = async () => (await manifests()).map(({ metadata }) => metadata.uid);
    const before = await uids();
    let back;
    link.intercept(
      ahead(
        ({ path }) => path.includes(`${namespace}/secrets/c2`),
        () => (back ??= join("c2")),
      ),
    );
    await client.delete("Secret", { namespace, name: "c2" });
    await until(() => expect(back).toBeDefined());
    await back;
    await join("c3");
    await reaches("CatchingUp", { clusters: 4 });
    expect((await uids()).slice(0, 3)).toEqual(before);
  },
);

test("a cache that still shows a ready canary opens no wave", async () => {
  const { freeze, edit, manifests, reaches, report } = await stage(3, { soak: "1h" });
  await until(() => report("shop.c0", "Ready"));
  await reaches("Soaking");
  freeze();
  await report("shop.c0", "Error");
  await edit({ rollout: { soak: "0s" } });
  await reaches("Halted");
  expect(await manifests()).toHaveLength(1);
});

test("an edit to a Manifest is undone, and a refusal to undo it is reported", async () => {
  const { client, namespace, link, manifests, reaches, edit } = await stage(1, {});
  await until(async () => expect(await manifests()).toHaveLength(1));
  const body = { kind: "Status", message: "denied by policy" };
  link.intercept(({ path }) => (path.includes("/shop.c0") ? { status: 403, body } : undefined));
  const patch = { spec: { suspend: true, variables: { added: "1" } } };
  await client.patch(manifestKind, { namespace, name: "shop.c0", patch });
  await reaches("Retrying");
  link.intercept();
  await edit({ rollout: { maxFailures: 1 } });
  await reaches("RollingOut");
  const [{ spec }] = await manifests();
  expect([spec.suspend, spec.variables]).toEqual([false, undefined]);
});

test("a rollout to 200 clusters takes a few requests for each", async () => {
  const { hub, client, link, namespace, reaches, report } = await stage(200, {});
  // A reconcile that begins before the cache has a wave's Manifests creates them again, in vain, as
  // often as the machine is slow. Each begins by reading the Fleet, which is held until then.
  const untilCached = async () => {
    const { items } = await client.list(manifestKind, { namespace, metadataOnly: true });
    await until(() =>
      items.forEach(({ metadata }) => expect(hub.manifests.get(metadata)).toBeDefined()),
    );
  };
  link.intercept(ahead(({ path }) => path.endsWith(`${namespace}/fleets/shop`), untilCached));
  const reports = [];
  const answer = ({ before, after }) => {
    if (!before && after.metadata.namespace === namespace) {
      reports.push(report(after.metadata.name, "Ready"));
    }
  };
  for (const after of hub.manifests.list()) answer({ after });
  hub.manifests.subscribe(answer);
  await reaches("RolledOut");
  expect(await Promise.all(reports)).toHaveLength(200);
  const requests = link.requests.filter(({ path }) => path.includes(namespace));
  expect(requests.length).toBeLessThan(200 * 4);
});

test("a shard caches only its clusters' Manifests and its Fleets', with one copy of their source", async () => {
  const { client, namespace, manifests } = await rolledOut(3);
  const byHand = (name, secret) => {
    const spec = { cluster: { secret }, source: { inline: [release("v1")] } };
    return client.create({ ...manifestKind, metadata: { namespace, name }, spec });
  };
  await byHand("listed", "c1");
  await using cluster = await connect(sharedSandbox());
  const life = new AbortController();
  onTestFinished(() => life.abort());
  const log = pino({ enabled: false });
  const [ofCluster, ofFleet] = await Promise.all(
    ["c0", "shop"].map((name) => {
      const owns = (key) => key === `${namespace}/${name}`;
      return openHub({ cluster, log, owns, observe() {} }, life.signal);
    }),
  );
  const namesIn = (hub) => hub.manifests.list().map(({ metadata }) => metadata.name);
  expect(namesIn(ofCluster)).toEqual(["shop.c0"]);

  const deleted = [];
  ofCluster.manifests.subscribe(({ before, after }) => after ?? deleted.push(before.metadata.name));
  await byHand("watched", "c2");
  await byHand("own", "c0");
  await until(() => expect(namesIn(ofCluster)).toEqual(["shop.c0", "own"]));
  expect(namesIn(ofFleet)).toEqual(["shop.c0", "shop.c1", "shop.c2"]);
  expect(new Set(ofFleet.manifests.list().map(({ spec }) => spec.source)).size).toBe(1);
  // It may have held a set that one of this shard's Manifests waits for.
  await client.delete(manifestKind, { namespace, name: "watched" });
  await until(() => expect(deleted).toContain("watched"));
  expect(await manifests()).toHaveLength(5);
});
