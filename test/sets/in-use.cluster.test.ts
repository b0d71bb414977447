import { describe, it } from "vitest";
import { connect } from "../../src/index.js";
import {
  annotated,
  configMap,
  deployment,
  job,
  namespaceObject,
  ownedBy,
  secret,
  using,
  widget,
  widgetCrd,
} from "../support/objects.js";
import { kubectl } from "../support/programs.js";
import { grant } from "../support/rights.js";
import { serviceAccountKubeconfig, sharedSandbox, uniqueName } from "../support/sandbox.js";
import { eventually, outcomes, scenario } from "../support/scenario.js";

const anchor = configMap("anchor");
const keep = annotated({ "keelson.dev/prune": "keep" });
const account = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "app" } };
const readsSecret = (workload, name = "pw") =>
  using(workload, {}, { envFrom: [{ secretRef: { name } }] });
const mounts = (workload, name) =>
  using(workload, { volumes: [{ name: "v", configMap: { name } }] });
const inUse = "kept InUse";

describe.concurrent("what a survivor requires", () => {
  it("stays until the first run after that ends", async (t) => {
    const { set } = await scenario(t);
    const web = using(readsSecret(mounts(deployment("web"), "conf")), {
      serviceAccountName: "app",
    });
    await set.apply([web, secret("pw"), configMap("conf"), account]);
    const kept = { "Secret/pw": inUse, "ConfigMap/conf": inUse, "ServiceAccount/app": inUse };
    t.expect(outcomes(await set.plan([web]))).toEqual(kept);
    t.expect(outcomes(await set.apply([web]))).toEqual(kept);

    const next = [using(deployment("web"), { serviceAccountName: "default" })];
    const planned = outcomes(await set.plan(next));
    t.expect(planned).toMatchObject({ "Secret/pw": "deleted", "ServiceAccount/app": "deleted" });
    t.expect(outcomes(await set.apply(next))).toEqual(planned);
  });

  it("goes when it is optional, or its workload goes too", async (t) => {
    const { set } = await scenario(t);
    const web = using(
      deployment("web"),
      {},
      { envFrom: [{ configMapRef: { name: "conf", optional: true } }] },
    );
    await set.apply([web, configMap("conf"), readsSecret(deployment("old")), secret("pw")]);
    t.expect(Object.values(outcomes(await set.apply([web])))).toEqual(Array(3).fill("deleted"));
  });

  it("stays for a workload that is skipped, released or someone else's", async (t) => {
    const { set, tamper, outside } = await scenario(t);
    const released = readsSecret(deployment("released", { metadata: keep }), "b");
    await set.apply([
      readsSecret(deployment("web"), "a"),
      released,
      ...["a", "b", "c"].map((it) => secret(it)),
    ]);
    await tamper("Deployment", "web", { metadata: annotated({ "keelson.dev/apply": "skip" }) });
    await outside([readsSecret(deployment("theirs"), "c")]);
    const secrets = { "Secret/a": inUse, "Secret/b": inUse, "Secret/c": inUse };
    const web = deployment("web", { metadata: annotated({ "keelson.dev/apply": "skip" }) });
    t.expect(outcomes(await set.apply([web]))).toMatchObject(secrets);
    t.expect(outcomes(await set.delete())).toMatchObject(secrets);
  });

  it("stays for Pods that a rollout has not replaced", async (t) => {
    const { set } = await scenario(t);
    const agent = (name) => ({
      ...readsSecret(deployment("agent", { spec: { updateStrategy: { type: "OnDelete" } } }), name),
      kind: "StatefulSet",
    });
    await set.apply([agent("old"), secret("old")]);
    await eventually(async () => t.expect((await set.status()).entries[1].status).toBe("Current"));
    await kubectl(sharedSandbox(), ["-n", set.namespace, "wait", "--for=create", "pod/agent-0"]);
    const { entries } = await set.apply([agent("new"), secret("new")]);
    t.expect(entries.at(-1)).toMatchObject({
      name: "old",
      reason: "InUse",
      message: t.expect.stringContaining("agent-0"),
    });
  });

  it("stays for a running Job, as does such a Job itself", async (t) => {
    const { set, outside, admin, namespace } = await scenario(t);
    const pods = async () => (await admin.client.list("Pod", { namespace })).items;
    await set.apply([anchor, secret("pw"), job("ours", { fail: "never-ready" })], { wait: false });
    await outside([readsSecret(job("manual", { fail: "never-ready" }))]);
    await eventually(async () =>
      t.expect((await pods()).map((it) => it.status.phase)).toEqual(["Running", "Running"]),
    );
    t.expect(outcomes(await set.apply([anchor]))).toEqual({
      "Secret/pw": inUse,
      "Job/ours": inUse,
    });

    const patch = { metadata: annotated({ "sandbox.keelson.dev/fail": null }) };
    for (const { metadata } of await pods())
      await admin.client.patch("Pod", { ...metadata, patch });
    await admin.manager.wait([job("ours"), job("manual")], { namespace });
    t.expect(outcomes(await set.apply([anchor]))).toEqual({
      "Secret/pw": "deleted",
      "Job/ours": "deleted",
    });
  });

  it("stays for an Ingress, a custom resource, and an account that is kept after it", async (t) => {
    const [{ set, outside }, group] = [await scenario(t), `${uniqueName("g")}.example.com`];
    await outside([widgetCrd(group)]);
    const staying = [
      {
        apiVersion: "networking.k8s.io/v1",
        kind: "Ingress",
        metadata: { name: "web" },
        spec: {
          tls: [{ secretName: "tls" }],
          defaultBackend: { service: { name: "web", port: { number: 80 } } },
        },
      },
      { ...widget(group, "w"), spec: { auth: { passwordSecretRef: { name: "pw" } } } },
      using(deployment("web", { spec: { replicas: 0 } }), { serviceAccountName: "app" }),
      anchor,
    ];
    const pulls = { ...account, imagePullSecrets: [{ name: "pull" }] };
    await set.apply([...staying, pulls, ...["tls", "pw", "pull"].map((it) => secret(it))]);
    t.expect(Object.values(outcomes(await set.apply(staying)))).toEqual(Array(4).fill(inUse));
  });

  it("stays for someone else's Ingress, and for a reference that gives its kind", async (t) => {
    const [{ set, outside }, group] = [await scenario(t), `${uniqueName("g")}.example.com`];
    const defaultBackend = { service: { name: "web", port: { number: 80 } } };
    const spec = { tls: [{ secretName: "tls" }], defaultBackend };
    const ingress = { apiVersion: "networking.k8s.io/v1", kind: "Ingress", spec };
    await outside([widgetCrd(group), { ...ingress, metadata: { name: "theirs" } }]);
    const gateway = {
      ...widget(group, "w"),
      spec: { certificateRefs: [{ name: "a" }], valuesFrom: [{ kind: "Secret", name: "b" }] },
    };
    await set.apply([anchor, gateway, ...["tls", "a", "b"].map((it) => secret(it))]);
    t.expect(Object.values(outcomes(await set.apply([anchor, gateway])))).toEqual(
      Array(3).fill(inUse),
    );
  });

  it("includes the rights of an account that is kept, unless they alone are removed", async (t) => {
    const { set } = await scenario(t);
    const apiGroup = "rbac.authorization.k8s.io";
    const rbac = (kind, fields = {}) => ({
      apiVersion: `${apiGroup}/v1`,
      kind,
      metadata: { name: "app" },
      ...fields,
    });
    const subjects = [{ kind: "ServiceAccount", name: "app" }];
    const roleRef = { apiGroup, kind: "Role", name: "app" };
    const web = using(deployment("web"), { serviceAccountName: "app" });
    await set.apply([web, account, rbac("Role"), rbac("RoleBinding", { subjects, roleRef })]);
    t.expect(Object.values(outcomes(await set.apply([web])))).toEqual(Array(3).fill(inUse));
    t.expect(outcomes(await set.apply([web, account]))).toEqual({
      "RoleBinding/app": "deleted",
      "Role/app": "deleted",
    });
  });

  it("is a running Job, when its CronJob is pruned", async (t) => {
    const { set, outside, live, admin, namespace } = await scenario(t);
    const spec = { schedule: "0 0 1 1 *", jobTemplate: { spec: job("backup").spec } };
    const cronJob = { apiVersion: "batch/v1", kind: "CronJob", metadata: { name: "backup" }, spec };
    await set.apply([anchor, cronJob]);
    const metadata = ownedBy(await live("CronJob", "backup"));
    const running = job("backup-1", { fail: "never-ready", metadata });
    await outside([running]);
    await eventually(async () =>
      t.expect((await admin.client.list("Pod", { namespace })).items).toHaveLength(1),
    );
    t.expect(outcomes(await set.apply([anchor]))).toEqual({ "CronJob/backup": "deleted" });
    const left = await live("Job", "backup-1");
    t.expect([left.metadata.ownerReferences, left.spec.ttlSecondsAfterFinished]).toEqual([
      undefined,
      3600,
    ]);
  });

  it("stays for someone else's account, volume or storage class, and for an annotation", async (t) => {
    const { set, outside, namespace, admin } = await scenario(t);
    const names = ["pull", "volume", "class", "auth"];
    await set.apply([anchor, ...names.map((it) => secret(it))]);
    const storage = [
      {
        apiVersion: "v1",
        kind: "PersistentVolume",
        metadata: { name: namespace },
        spec: {
          capacity: { storage: "1Gi" },
          accessModes: ["ReadWriteOnce"],
          storageClassName: namespace,
          csi: {
            driver: "example.com",
            volumeHandle: "v",
            nodeStageSecretRef: { namespace, name: "volume" },
          },
        },
      },
      {
        apiVersion: "storage.k8s.io/v1",
        kind: "StorageClass",
        metadata: { name: namespace },
        provisioner: "example.com",
        parameters: {
          "csi.storage.k8s.io/provisioner-secret-name": "class",
          "csi.storage.k8s.io/provisioner-secret-namespace": namespace,
        },
      },
    ];
    const ingress = {
      apiVersion: "networking.k8s.io/v1",
      kind: "Ingress",
      metadata: { name: "web", annotations: { "nginx.ingress.kubernetes.io/auth-secret": "auth" } },
      spec: { defaultBackend: { service: { name: "web", port: { number: 80 } } } },
    };
    for (const object of storage) await admin.client.apply(object);
    await outside([{ ...account, imagePullSecrets: [{ name: "pull" }] }, ingress]);
    t.expect(outcomes(await set.apply([anchor]))).toEqual(
      Object.fromEntries(names.map((name) => [`Secret/${name}`, inUse])),
    );
  });

  it("stays for a user who may list nothing", async (t) => {
    const { set, admin, namespace } = await scenario(t);
    const web = readsSecret(deployment("web"));
    await set.apply([web, secret("pw"), configMap("unused")]);
    const rbac = {
      apiVersion: "rbac.authorization.k8s.io/v1",
      metadata: { namespace, name: "ci" },
    };
    const rules = [
      { apiGroups: ["*"], resources: ["*"], verbs: ["get", "create", "patch", "delete"] },
    ];
    await admin.client.apply({ ...rbac, kind: "Role", rules });
    const kubeconfig = await serviceAccountKubeconfig(sharedSandbox(), namespace, "ci");
    await grant(admin, {
      ...rbac,
      kind: "RoleBinding",
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: "ci" },
      subjects: [{ kind: "ServiceAccount", namespace, name: "ci" }],
    });
    const limited = await connect({ kubeconfig });
    t.onTestFinished(() => limited.close());
    t.expect(outcomes(await limited.objectSet("shop", { namespace }).apply([web]))).toEqual({
      "Secret/pw": inUse,
      "ConfigMap/unused": "deleted",
    });
  });
});

it.concurrent.for(["Deployment", "StatefulSet", "DaemonSet"])(
  "keeps a generated object while the previous revision of a %s names it, at no cost",
  async (kind, t) => {
    const { set, link } = await scenario(t);
    const [first, second, third] = ["b4h2c9dk5t", "7f8g6m2t4k", "c5d6f7g8h9"].map(
      (it) => `conf-${it}`,
    );
    const release = (name) => [{ ...mounts(deployment("web"), name), kind }, configMap(name)];
    const requestsOf = async (objects) => {
      link.requests.length = 0;
      await set.apply(objects);
      return link.requests.length;
    };
    await set.apply(release(first));
    const usual = await requestsOf(release(first));

    t.expect(outcomes(await set.apply(release(second)))[`ConfigMap/${first}`]).toBe(inUse);
    t.expect(await requestsOf(release(second))).toBe(usual);
    t.expect(outcomes(await set.apply(release(second), { verify: true }))).toEqual({
      [`ConfigMap/${first}`]: inUse,
    });

    const planned = outcomes(await set.plan(release(third)));
    t.expect(planned).toMatchObject({
      [`ConfigMap/${first}`]: "deleted",
      [`ConfigMap/${second}`]: inUse,
    });
    t.expect(outcomes(await set.apply(release(third)))).toEqual(planned);
  },
);

describe.concurrent("the garbage collector", () => {
  it("takes no declared member with a pruned owner, however far up", async (t) => {
    const { set, outside, live, tamper } = await scenario(t);
    await set.apply([configMap("owner"), anchor]);
    await outside([configMap("between", undefined, ownedBy(await live("ConfigMap", "owner")))]);
    await tamper("ConfigMap", "anchor", { metadata: ownedBy(await live("ConfigMap", "between")) });
    t.expect(outcomes(await set.apply([anchor], { deleteData: true }))).toEqual({
      "ConfigMap/owner": inUse,
    });
  });

  it("takes no declared member with an owner that is to be recreated", async (t) => {
    const { set, live, tamper, link } = await scenario(t);
    const input = (k) => [{ ...configMap("owner", { k }), immutable: true }, anchor];
    await set.apply(input("1"));
    await tamper("ConfigMap", "anchor", { metadata: ownedBy(await live("ConfigMap", "owner")) });
    link.requests.length = 0;
    await t
      .expect(set.apply(input("2"), { recreate: true }))
      .rejects.toThrow(/cannot be recreated, as .*anchor would go with it/);
    t.expect(link.writes()).toEqual([]);

    await tamper("ConfigMap", "anchor", { metadata: { ownerReferences: null } });
    t.expect(outcomes(await set.apply(input("2"), { recreate: true }))).toEqual({
      "ConfigMap/owner": "recreated",
    });
  });

  it("takes no departing member that is to be kept with such an owner", async (t) => {
    const { set, live, tamper } = await scenario(t);
    const owner = (k) => ({ ...configMap("owner", { k }), immutable: true });
    await set.apply([owner("1"), configMap("precious", undefined, keep)]);
    await tamper("ConfigMap", "precious", { metadata: ownedBy(await live("ConfigMap", "owner")) });
    await t
      .expect(set.apply([owner("2")], { recreate: true }))
      .rejects.toThrow("precious would go with it");
  });

  it("takes nothing that a declared workload requires, for as long as it does", async (t) => {
    const { set, outside, live } = await scenario(t);
    const web = deployment("web", { spec: { replicas: 0 } });
    await set.apply([configMap("sealed"), readsSecret(web)]);
    await outside([secret("pw", undefined, ownedBy(await live("ConfigMap", "sealed")))]);
    t.expect(outcomes(await set.apply([readsSecret(web)]))).toEqual({ "ConfigMap/sealed": inUse });
    t.expect(outcomes(await set.apply([web]))).toMatchObject({ "ConfigMap/sealed": "deleted" });
  });

  it("takes no dependent that has since moved to another set", async (t) => {
    const { set, cluster, namespace, live, tamper } = await scenario(t);
    await set.apply([configMap("owner"), configMap("child"), anchor]);
    await tamper("ConfigMap", "child", { metadata: ownedBy(await live("ConfigMap", "owner")) });
    await set.apply([configMap("child"), anchor]);
    await cluster.objectSet("other", { namespace }).apply([configMap("child")], { adopt: true });
    await set.apply([anchor]);
    t.expect(outcomes(await set.apply([anchor]))).toEqual({ "ConfigMap/owner": inUse });
  });

  it.for(["apply", "delete"])("takes no object that %s releases", async (call, t) => {
    const { set, live, tamper, link } = await scenario(t);
    await set.apply([anchor, deployment("owner"), configMap("precious", undefined, keep)]);
    await tamper("ConfigMap", "precious", { metadata: ownedBy(await live("Deployment", "owner")) });
    link.requests.length = 0;
    t.expect(outcomes(await (call === "apply" ? set.apply([anchor]) : set.delete()))).toMatchObject(
      {
        "Deployment/owner": "deleted",
        "ConfigMap/precious": "released Keep",
      },
    );
    t.expect((await live("ConfigMap", "precious")).metadata.ownerReferences).toBeUndefined();
    const order = link.writes().flatMap(({ path }) => /precious|owner/.exec(path) ?? []);
    t.expect(order).toEqual(["precious", "owner"]);
  });

  it("is not let loose on a kept object by ResourceManager", async (t) => {
    const { admin, outside, live, namespace } = await scenario(t);
    await outside([deployment("owner")]);
    const precious = configMap("precious", undefined, {
      ...keep,
      ...ownedBy(await live("Deployment", "owner")),
    });
    await outside([precious]);
    const changes = await admin.manager.delete([deployment("owner"), precious], { namespace });
    t.expect(outcomes(changes)).toEqual({
      "Deployment/owner": inUse,
      "ConfigMap/precious": "kept Keep",
    });
  });
});

it.concurrent(
  "spares the Namespace and CRD of an object that an earlier run released",
  async (t) => {
    const [{ set }, namespace] = [await scenario(t), uniqueName("ns")];
    const group = `${namespace}.example.com`;
    const containers = [anchor, namespaceObject(namespace), widgetCrd(group)];
    const once = { "keelson.dev/apply": "once" };
    await set.apply([...containers, widget(group, "w", { namespace, annotations: once })]);
    // The live object is never updated, so only the inventory learns that it is to be kept.
    await set.apply([
      ...containers,
      widget(group, "w", { namespace, annotations: { ...once, ...keep.annotations } }),
    ]);
    t.expect(outcomes(await set.apply(containers))).toEqual({ "Widget/w": "released Keep" });
    t.expect(Object.values(outcomes(await set.apply([anchor], { deleteData: true })))).toEqual([
      inUse,
      inUse,
    ]);
  },
);
