import { readFile } from "node:fs/promises";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { fleetKind } from "../../../src/controller/fleet/fleet-schema.js";
import { manifestKind } from "../../../src/controller/manifest/manifest-schema.js";
import { connect, healthOf } from "../../../src/index.js";
import { clientCertificate, newAuthority } from "../../../src/sandbox/certificate.js";
import { startLink } from "../../support/link.js";
import { configMap } from "../../support/objects.js";
import { kubectl } from "../../support/programs.js";
import { startRegistry } from "../../support/registry.js";
import { certificateKubeconfig, freshNamespace } from "../../support/sandbox.js";
import { release, threeClusters, until } from "./scenario.js";

const world = threeClusters();
let link, controller;
beforeAll(async () => {
  link = await startLink(world.account);
  controller = await world.start([], link.kubeconfig);
});
afterAll(() => link?.close());

const writesIn = (namespace, resource) =>
  link.writes().filter(({ path }) => path.includes(`/${namespace}/${resource}`));
/** The clusters whose Manifests were given a text, in order. */
const given = (namespace, text) => [
  ...new Set(
    writesIn(namespace, "manifests")
      .filter(({ path, body }) => !path.includes("/status") && body.includes(text))
      .map(({ body }) => /"secret":"(c\d)"/.exec(body)[1]),
  ),
];
const file = (k) => ({ "app.json": JSON.stringify(release(k)) });

describe.concurrent("a Fleet", () => {
  it("rolls out in order, with each cluster's values, and waits for each wave", async () => {
    const { namespace, create, label, patch, ship, reaches, values } = await world.stage();
    await label("c2", { "keelson.dev/order": "1" });
    const setValue = (name, v) =>
      patch("Secret", name, { metadata: { annotations: { "variables.keelson.dev/v": v } } });
    await setValue("c1", "own");
    const source = { inline: [release("${keelson.cluster}:${keelson.v}")] };
    await create({ template: { source, variables: { v: "all" } } });
    const status = await reaches("RolledOut", { state: "Ready", ready: 3, wave: "3/3" });
    expect(status.lastGoodRevision).toEqual(status.revision);
    expect(await values()).toBe("c0:all c1:own c2:all");
    expect(given(namespace, "keelson.v")).toEqual(["c2", "c0", "c1"]);

    await setValue("c0", "slow");
    await until(async () => expect(await values()).toBe("c0:slow c1:own c2:all"));
    await reaches("RolledOut");
    await ship("${keelson.v}");
    await until(async () => expect(await values()).toBe("slow c1:own all"));
    await reaches("RollingOut", { wave: "2/3", ready: 1, progressing: 1, waiting: 1 });
    await setValue("c0", "fast");
    await reaches("RolledOut");
    expect(await values()).toBe("fast own all");
  });

  it("rolls a bad source back from the canary, and never shows it to the rest", async () => {
    const { hub, namespace, create, patch, edit, reaches, values, names } = await world.stage();
    await hub.create(configMap("files", file("v1"), { namespace }));
    const source = { configMap: { name: "files" } };
    await create({ template: { source }, rollout: { rollback: true } });
    const good = await reaches("RolledOut");

    await patch("ConfigMap", "files", { data: file("bad") });
    const bad = await reaches("RolledBack", {
      lastGoodRevision: good.revision,
      ready: 3,
      wave: "1/3",
    });
    expect(bad.message).toMatch(/failed on c0: .*app/s);
    await edit({ rollout: { maxFailures: 5 } });
    await reaches("RolledBack", { revision: bad.revision });
    expect(await values()).toBe("v1 v1 v1");
    expect(given(namespace, bad.revision)).toEqual(["c0"]);

    await patch("ConfigMap", "files", { data: file("v2") });
    const id = (await reaches("RolledOut")).revision;
    expect(await values()).toBe("v2 v2 v2");
    await until(async () => {
      const stored = [...(await names("ConfigMap")), ...(await names("Secret"))];
      const kept = [good.revision, id].sort();
      const [copies, records] = ["source", "revision"].map((it) =>
        kept.map((id) => `shop.${it}-${id}`),
      );
      expect(stored).toEqual([
        ...copies,
        ...records,
        expect.stringMatching(/^shop.rollout-/),
        ...copies,
      ]);
    });
    await expect(patch("ConfigMap", `shop.source-${id}`, { data: file("x") })).rejects.toThrow(
      /immutable/,
    );
  });

  it("rolls back a revision that added most of the set", async () => {
    const { create, edit, reaches, values } = await world.stage();
    await create({ rollout: { rollback: true } });
    await reaches("RolledOut");
    const added = ["a", "b", "c", "d"].map((name) => release("new", name));
    await edit({ template: { source: { inline: [release("bad"), ...added] } } });
    await reaches("RolledBack", { ready: 3 });
    expect([await values(), await values("a")]).toEqual(["v1 v1 v1", "- - -"]);
  });

  it("has its deletion limit again after a rollback", async () => {
    const { create, edit, reaches, values } = await world.stage();
    const inline = (k) => ["a", "b"].map((name) => release(k, `${name}-\${keelson.env}`));
    const template = { source: { inline: inline("v1") }, variables: { env: "prod" } };
    await create({ template, rollout: { rollback: true } });
    await reaches("RolledOut");
    await edit({ template: { source: { inline: inline("bad") } } });
    await reaches("RolledBack", { ready: 3 });
    await edit({ template: { ...template, variables: { env: "staging" } } });
    const { message } = await reaches("RolledBack", { ready: 3 });
    expect(message).toMatch(/failed on c0: .*maxDeletes/s);
    expect(await values("a-prod")).toBe("v1 v1 v1");
  });

  it("halts without rollback, and ignores a revision that was swapped", async () => {
    const { hub, namespace, create, ship, edit, reaches, values } = await world.stage();
    await create();
    const { revision } = await reaches("RolledOut");
    await ship("bad");
    await reaches("Halted", { state: "Error", failed: 1, waiting: 2 });

    const place = { namespace, name: `shop.revision-${revision}` };
    const record = await hub.get("Secret", place);
    await hub.delete("Secret", place);
    const forged = { fingerprint: "", template: { source: { inline: [release("forged")] } } };
    const data = { "revision.json.gz": gzipSync(JSON.stringify(forged)).toString("base64") };
    await hub.create({ ...record, metadata: { ...record.metadata, resourceVersion: "" }, data });
    await until(async () => expect((await reaches("Halted")).lastGoodRevision).toBeUndefined());
    await edit({ rollout: { rollback: true } });
    await reaches("Halted");
    expect(await values()).toBe("bad v1 v1");
  });

  it("goes round an unreachable canary, which catches up, also with a dependency", async () => {
    const { create, patch, reaches, values } = await world.stage();
    const down = await startLink(world.sandboxes[0]);
    try {
      down.intercept(() => "drop");
      const dead = await readFile(down.kubeconfig, "utf8");
      await patch("Secret", "c0", { stringData: { kubeconfig: dead } });
      await create({ template: { dependsOn: [{ name: "base" }] } });
      await create({ template: { source: { inline: [release("v1", "base")] } } }, "base");
      const counts = { state: "Warning", ready: 2, unreachable: 1, failed: 0 };
      expect((await reaches("ClustersUnreachable", counts)).isReady).toBe(false);
      expect(await values()).toBe("- v1 v1");
      down.intercept();
      await reaches("RolledOut");
      expect(await values()).toBe("v1 v1 v1");
    } finally {
      await down.close();
    }
  });

  const edited = (edit) => async () => {
    const config = JSON.parse(await readFile(world.sandboxes[1].kubeconfig, "utf8"));
    edit({ user: config.users[0].user, cluster: config.clusters[0].cluster });
    return JSON.stringify(config);
  };
  const wrongToken = edited(({ user }) => (user.token = "revoked"));
  const wrongCertificate = edited(({ user }) => {
    const { certificate, key } = clientCertificate(newAuthority().key, "admin", []);
    user.token = undefined;
    user["client-certificate-data"] = btoa(certificate);
    user["client-key-data"] = btoa(key);
  });
  const noRights = async () =>
    readFile(await certificateKubeconfig(world.sandboxes[1], "nobody"), "utf8");
  const wrongAuthority = edited(({ cluster }) => {
    cluster["certificate-authority-data"] = btoa(newAuthority().certificate);
  });

  it.for([
    ["a token that is refused", wrongToken, "rejected the credentials"],
    ["a certificate that is refused", wrongCertificate, "rejected the credentials"],
    ["a user without rights", noRights, "forbidden"],
    ["a server that is not trusted", wrongAuthority, "cannot verify the certificate"],
    ["no kubeconfig", () => "", "holds no kubeconfig"],
  ])("halts at %s, and has no good revision until that is fixed", async ([, broken, cause]) => {
    const { create, patch, reaches, fleet, values } = await world.stage();
    const lead = (kubeconfig) => patch("Secret", "c1", { stringData: { kubeconfig } });
    await lead(await broken());
    await create();
    const status = await reaches("Halted", { ready: 1, failed: 1, unreachable: 0, waiting: 1 });
    expect(status.message).toMatch(new RegExp(`failed on c1: .*${cause}`, "s"));
    expect([status.isReady, status.lastGoodRevision]).toEqual([false, undefined]);
    expect(healthOf(await fleet()).status).toBe("Failed");
    await lead(await readFile(world.sandboxes[1].kubeconfig, "utf8"));
    await reaches("RolledOut");
    expect(await values()).toBe("v1 v1 v1");
  });

  it("lets kubectl wait for the end of a rollout that left a cluster out, but not for Ready", async () => {
    const { namespace, create, patch, reaches } = await world.stage();
    await patch("Secret", "c1", { stringData: { kubeconfig: await wrongToken() } });
    await create({ rollout: { maxFailures: 1 } });
    await reaches("ClustersFailed", { state: "Warning", ready: 2, failed: 1 });
    const check = (type) =>
      kubectl(world.sandboxes[0], [
        ...["wait", "fleet/shop", "-n", namespace],
        ...[`--for=condition=${type}`, "--timeout=0"],
      ]);
    expect(await check("RolledOut")).toContain("condition met");
    await expect(check("Ready")).rejects.toThrow(/condition not met/);
  });

  it("answers reconcile-at in the write that has the revision of the moved tag", async () => {
    const { hub, namespace, create, patch, edit, reaches } = await world.stage();
    const registry = await startRegistry();
    /** The first status that echoes the request. */
    const ask = async (at) => {
      const annotations = { "keelson.dev/reconcile-at": at };
      const { metadata } = await patch(fleetKind, "shop", { metadata: { annotations } });
      const { resourceVersion } = metadata;
      for await (const { object } of hub.watch(fleetKind, { namespace, resourceVersion })) {
        const { status } = object;
        if (status.lastHandledReconcileAt === at) return { ...status, ...status.conditions[0] };
      }
    };
    try {
      await registry.push("shop:1", { file: JSON.stringify(release("v1")) });
      const oci = { ref: `${registry.host}/shop:1`, plainHTTP: true };
      await create({ template: { source: { oci } } });
      const { revision } = await reaches("RolledOut");
      expect(await ask("same")).toMatchObject({ revision, status: "True" });

      await registry.push("shop:1", { file: JSON.stringify(release("slow")) });
      const moved = await ask("moved");
      expect(moved).toMatchObject({ status: "False", reason: "RollingOut" });
      expect(moved.revision).not.toBe(revision);

      await edit({ template: { source: { oci: { ref: `${registry.host}/shop:absent` } } } });
      expect(await ask("absent")).toMatchObject({ status: "False", reason: "InvalidSource" });
      await edit({ rollout: { waves: [2, 1] } });
      expect(await ask("invalid")).toMatchObject({ status: "False", reason: "InvalidInput" });
      await edit({ suspend: true, rollout: { waves: [1] } });
      expect(await ask("suspended")).toMatchObject({ status: "False", reason: "Suspended" });
    } finally {
      await registry.stop();
    }
  });

  it("gives a newcomer the good revision, and lets clusters leave as told", async () => {
    const stage = await world.stage();
    const { hub, namespace, create, label, ship, edit, reaches, values, names, manifests } = stage;
    await label("c2", { env: null });
    await create();
    await reaches("RolledOut", { clusters: 2 });
    await ship("bad");
    await reaches("Halted");
    await label("c2", { env: "prod" });
    await until(async () => expect(await values()).toBe("bad v1 v1"));
    await ship("v1");
    await reaches("RolledOut", { ready: 3 });

    await label("c2", { env: null });
    await until(async () => expect(await manifests()).toEqual(["shop.c0", "shop.c1"]));
    await edit({ departure: "Delete", departureDelay: "0s" });
    await label("c1", { env: null });
    await until(async () => expect(await manifests()).toEqual(["shop.c0"]));
    expect(await values()).toBe("v1 - v1");

    await hub.delete(fleetKind, { namespace, name: "shop" });
    await until(() => expect(stage.fleet()).rejects.toThrow(/not found/));
    expect(await values()).toBe("- - v1");
    expect([...(await manifests()), ...(await names("Secret"))]).toEqual([]);

    const orphaned = await connect({ kubeconfig: world.sandboxes[2].kubeconfig });
    await orphaned
      .objectSet("shop", { namespace })
      .delete()
      .finally(() => orphaned.close());
    expect(await values()).toBe("- - -");
  });

  it("takes back a cluster that left as an orphan, and writes nothing there", async () => {
    const { create, label, reaches, manifests, versions } = await world.stage();
    await create();
    await reaches("RolledOut");
    const before = await versions();
    await label("c2", { env: null });
    await until(async () => expect(await manifests()).toHaveLength(2));
    await label("c2", { env: "prod" });
    await reaches("RolledOut", { ready: 3 });
    expect(await versions()).toEqual(before);
  });

  it("carries on with its sets after it is deleted and made anew", async () => {
    const { hub, namespace, create, reaches, fleet, versions } = await world.stage();
    await create();
    await reaches("RolledOut");
    const before = await versions();
    await hub.delete(fleetKind, { namespace, name: "shop" });
    await until(() => expect(fleet()).rejects.toThrow(/not found/));
    await create();
    await reaches("RolledOut", { ready: 3 });
    expect(await versions()).toEqual(before);
  });

  it.for([
    ["Delete", "unlabelled"],
    ["Delete", "deleted first"],
    ["Orphan", "deleted first"],
  ])("keeps the set of a renamed Secret: %s, the old one %s", async ([departure, removal]) => {
    const { hub, namespace, create, label, reaches, manifests, ship, values } = await world.stage();
    await create({ departure, departureDelay: "1h" });
    await reaches("RolledOut");
    const member = () => world.clients[2].get("ConfigMap", { namespace, name: "app" });
    const before = await member();
    const { data, metadata } = await hub.get("Secret", { namespace, name: "c2" });
    if (removal === "unlabelled") await label("c2", { env: null });
    else await hub.delete("Secret", { namespace, name: "c2" });
    await reaches(departure === "Delete" ? "DeparturesPending" : "RolledOut", { clusters: 2 });
    const renamed = { namespace, name: "c9", labels: metadata.labels };
    await hub.create({ apiVersion: "v1", kind: "Secret", metadata: renamed, data });

    await reaches("RolledOut", { ready: 3 });
    expect(await manifests()).toEqual(["shop.c0", "shop.c1", "shop.c9"]);
    expect(await member()).toEqual(before);
    await ship("v2");
    await reaches("RolledOut");
    expect(await values()).toBe("v2 v2 v2");
    expect((await hub.get(manifestKind, { namespace, name: "shop.c9" })).spec.adopt).toBe(false);
  });

  it("keeps the set of a cluster that is back before the delay ends", async () => {
    const { create, label, reaches, versions } = await world.stage();
    await create({ departure: "Delete" });
    await reaches("RolledOut");
    const before = await versions();
    await label("c2", { env: "prdo" });
    const { message, isReady } = await reaches("DeparturesPending", { clusters: 2 });
    expect([message, isReady]).toEqual([expect.stringContaining("c2 left spec.clusters"), false]);
    await label("c2", { env: "prod" });
    await reaches("RolledOut", { ready: 3 });
    expect(await versions()).toEqual(before);
  });

  it("counts a departure together with those that went through before it", async () => {
    const { create, label, reaches, values } = await world.stage();
    await create({ departure: "Delete", departureDelay: "200ms" });
    await reaches("RolledOut");
    await label("c2", { env: "prdo" });
    await until(async () => expect(await values()).toBe("v1 v1 -"));
    await label("c1", { env: "prdo" });
    const { message } = await reaches("TooManyDepartures");
    expect(message).toMatch(/^2 of 3 .* counting 1 that left in the last day, and c1 would lose/);
    expect(await values()).toBe("v1 v1 -");
  });

  it("takes nothing in another namespace for its own", async () => {
    const { hub, namespace, create, ship, reaches, fleet } = await world.stage();
    const { name, uid } = (await create()).metadata;
    const ownerReferences = [{ ...fleetKind, name, uid, controller: true }];
    const metadata = { namespace: await freshNamespace(world.sandboxes[0]), name, ownerReferences };
    const spec = { suspend: true, source: { inline: [release("other")] } };
    await hub.create({ ...manifestKind, metadata, spec });
    await hub.create({ apiVersion: "v1", kind: "Secret", metadata });
    await ship("v2");
    await reaches("RolledOut");
    await hub.delete(fleetKind, { namespace, name });
    await until(() => expect(fleet()).rejects.toThrow(/not found/));
    for (const kind of [manifestKind, "Secret"]) {
      expect((await hub.get(kind, metadata)).metadata.deletionTimestamp).toBeUndefined();
    }
  });

  it("deletes nothing for a mistyped selector, or for a deleted Secret", async () => {
    const { hub, namespace, create, label, edit, patch, reaches, values, manifests } =
      await world.stage();
    await label("c0", { tier: "edge" });
    await create({ departure: "Delete" });
    await reaches("RolledOut");
    await edit({ clusters: { matchLabels: { env: "prdo" } } });
    expect((await reaches("NoClusters", { state: "Warning" })).isReady).toBe(false);
    await edit({ clusters: { matchLabels: { env: "prod", tier: "edge" } } });
    await reaches("TooManyDepartures", { state: "Warning" });
    expect(await manifests()).toHaveLength(3);
    expect(writesIn(namespace, "manifests").map(({ method }) => method)).not.toContain("DELETE");

    await hub.delete("Secret", { namespace, name: "c2" });
    const [, key, token] = /annotated (\S+)=(\w+)/.exec(
      (await reaches("TooManyDepartures")).message,
    );
    await patch(fleetKind, "shop", { metadata: { annotations: { [key]: token } } });
    await until(async () => expect(await manifests()).toEqual(["shop.c0"]));
    expect(await values()).toBe("v1 - v1");
  });

  it("leaves another's Manifest alone, and its sets when it is deleted", async () => {
    const { hub, namespace, create, reaches, values, manifests, fleet } = await world.stage();
    const labels = { "keelson.dev/fleet": "shop", "keelson.dev/revision": "0123456789ab" };
    const metadata = { namespace, name: "shop.c1", labels };
    const source = { inline: [release("other")] };
    const spec = { setName: "shop", cluster: { secret: "c1" }, suspend: true, source };
    await hub.create({ ...manifestKind, metadata, spec });
    await create();
    await reaches("NameTaken", { ready: 2, failed: 1 });
    await hub.delete(fleetKind, { namespace, name: "shop" });
    await until(() => expect(fleet()).rejects.toThrow(/not found/));
    expect(await manifests()).toEqual(["shop.c1"]);
    expect((await hub.get(manifestKind, metadata)).metadata.generation).toBe(1);
    expect(await values()).toBe("v1 - v1");
  });

  it("waits for a Secret source, tells nothing of it, and is idle until it changes", async () => {
    const { hub, namespace, create, patch, reaches, values, fleet } = await world.stage();
    await create({ template: { source: { secret: { name: "files" } } } });
    await reaches("InvalidSource", { waiting: 3 });
    const metadata = { namespace, name: "files" };
    await hub.create({ apiVersion: "v1", kind: "Secret", metadata, stringData: file("hunter2") });
    await reaches("RolledOut");
    expect(await values()).toBe("hunter2 hunter2 hunter2");
    const events = await hub.list("Event", { namespace });
    expect(JSON.stringify([await fleet(), events, controller.stdout()])).not.toContain("hunter2");

    const count = () =>
      [...writesIn(namespace, "fleets"), ...writesIn(namespace, "manifests")].filter(
        ({ path }) => !/manifests\/.*\/status/.test(path),
      ).length;
    const reads = () =>
      link.requests.filter(({ path }) => path.endsWith(`${namespace}/fleets/shop`));
    const before = count();
    for (const touched of ["1", "2", "3"]) {
      const passes = reads().length;
      await patch("Secret", "files", { metadata: { labels: { touched } } });
      await until(() => expect(reads().length).toBeGreaterThan(passes));
    }
    expect(count()).toBe(before);
  });

  it("pins a tag, and takes a moved one through the waves", async () => {
    const { create, patch, reaches, values } = await world.stage();
    const registry = await startRegistry();
    try {
      await registry.push("shop:1", { file: JSON.stringify(release("v1")) });
      const oci = { ref: `${registry.host}/shop:1`, plainHTTP: true };
      await create({ template: { source: { oci } } });
      await reaches("RolledOut");
      await registry.push("shop:1", { file: JSON.stringify(release("bad")) });
      const annotations = { "keelson.dev/reconcile-at": "now" };
      await patch(fleetKind, "shop", { metadata: { annotations } });
      await reaches("Halted");
      await patch(manifestKind, "shop.c1", { metadata: { annotations } });
      await until(async () => {
        const { status } = await patch(manifestKind, "shop.c1", {});
        expect(status.lastHandledReconcileAt).toBe("now");
      });
      expect(await values()).toBe("bad v1 v1");
    } finally {
      await registry.stop();
    }
  });

  it("holds still while it is suspended, or its waves make no sense", async () => {
    const { create, edit, reaches, manifests } = await world.stage();
    await create({ suspend: true, rollout: { waves: [2, 1] } });
    await reaches("Suspended");
    await edit({ suspend: false });
    expect((await reaches("InvalidInput")).message).toContain("adds no cluster");
    expect(await manifests()).toEqual([]);
    await edit({ rollout: { waves: ["100%"] } });
    await reaches("RolledOut", { wave: "1/1" });
  });
});
