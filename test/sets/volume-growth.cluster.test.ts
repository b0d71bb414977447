// A volume grows in place, and never shrinks.
import { describe, it } from "vitest";
import { inTurn, isWrite } from "../support/link.js";
import { claim, configMap, statefulSet, using } from "../support/objects.js";
import { actions, eventually, failure, outcomes, scenario } from "../support/scenario.js";
import { startWebhook } from "../support/webhook.js";

const isCreate = (it) => it.method === "POST" && isWrite(it) && it.path.includes("/statefulsets");

/** A scenario with a storage class of its own, and three volumes of it. */
async function withStorage(t, allowVolumeExpansion = true) {
  const scene = await scenario(t);
  const { namespace: name, admin } = scene;
  const storageClass = {
    apiVersion: "storage.k8s.io/v1",
    kind: "StorageClass",
    metadata: { name },
    provisioner: "disk.example.com",
    allowVolumeExpansion,
  };
  const volumes = [0, 1, 2].map((n) => ({
    apiVersion: "v1",
    kind: "PersistentVolume",
    metadata: { name: `${name}-${n}` },
    spec: {
      storageClassName: name,
      capacity: { storage: n < 2 ? "1Gi" : "2Gi" },
      accessModes: ["ReadWriteOnce"],
      csi: { driver: "disk.example.com", volumeHandle: `${name}-${n}` },
    },
  }));
  await scene.outside([storageClass, ...volumes]);
  const data = (storage) => {
    const object = claim("data");
    Object.assign(object.spec, { storageClassName: name, resources: { requests: { storage } } });
    return object;
  };
  const list = async (kind) => (await admin.client.list(kind, { namespace: name })).items;
  return {
    ...scene,
    storageClass,
    data,
    db: (size, spec = { replicas: 2 }) =>
      statefulSet("db", { volumeClaimTemplates: [data(size)], ...spec }),
    sizes: async () =>
      (await list("PersistentVolumeClaim")).map(({ spec }) => spec.resources.requests.storage),
    pods: async () =>
      (await list("Pod")).map(({ metadata }) => metadata.uid + (metadata.deletionTimestamp ?? "")),
    bound: () =>
      eventually(async () => {
        for (const { status } of await list("PersistentVolumeClaim"))
          t.expect(status.phase).toBe("Bound");
      }),
  };
}

describe.concurrent("a larger claim template", () => {
  it("expands the claims, and keeps the Pods, the replicas and what others set", async (t) => {
    const { set, db, sizes, pods, bound, tamper, live, link } = await withStorage(t);
    const retention = { persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" } };
    await set.apply([db("1Gi", retention)]);
    const annotations = { "kubectl.kubernetes.io/restartedAt": "then" };
    await tamper("StatefulSet", "db", {
      spec: { replicas: 2, template: { metadata: { annotations } } },
    });
    await set.apply([db("1Gi", retention)]);
    await bound();
    const before = await pods();

    const grown = [db("2048Mi", retention)];
    const expected = {
      "StatefulSet/db": "configured Expanded",
      "PersistentVolumeClaim/data-db-0": "configured Expanded",
      "PersistentVolumeClaim/data-db-1": "configured Expanded",
    };
    const plan = await set.plan(grown);
    t.expect(outcomes(plan)).toEqual(expected);
    t.expect(plan.entries[0].fields).toMatchObject([{ before: "1Gi", after: "2048Mi" }]);
    t.expect(outcomes(await set.apply(grown))).toEqual(expected);
    t.expect(await sizes()).toEqual(["2Gi", "2Gi"]);
    t.expect(await pods()).toEqual(before);

    const written = link.writes().length;
    t.expect(outcomes(await set.apply(grown, { verify: true }))).toEqual({});
    t.expect(link.writes()).toHaveLength(written);
    await set.apply([db("2Gi", { replicas: 3 })]);
    t.expect(await sizes()).toEqual(["2Gi", "2Gi", "2Gi"]);
    t.expect((await pods()).slice(0, 2)).toEqual(before);
    const { spec } = await live("StatefulSet", "db");
    t.expect(spec.persistentVolumeClaimRetentionPolicy.whenDeleted).toBe("Retain");
  });

  it("is refused before any write unless the class can expand, or comes to in this run", async (t) => {
    const { set, db, sizes, bound, link, storageClass } = await withStorage(t, false);
    await set.apply([db("1Gi")]);
    await bound();
    const written = link.writes().length;
    const { message } = await failure(set.apply([db("2Gi"), configMap("m")], { recreate: true }));
    t.expect(message).toMatch(
      /data-db-0 cannot be expanded to 2Gi: .*storageclass .* must support resize/,
    );
    t.expect(link.writes()).toHaveLength(written);
    await set.apply([db("2Gi"), { ...storageClass, allowVolumeExpansion: true }], { adopt: true });
    t.expect(await sizes()).toEqual(["2Gi", "2Gi"]);
  });

  it("is finished by the next run, with the same Pods, if the StatefulSet was not created", async (t) => {
    const { set, db, pods, bound, link, tamper, live } = await withStorage(t);
    await set.apply([db("1Gi", {})]);
    await tamper("StatefulSet", "db", { spec: { replicas: 2 } }, "scale");
    await set.apply([db("1Gi", {})]);
    await bound();
    const before = await pods();
    link.intercept(...inTurn(isCreate, { status: 400 }));
    await failure(set.apply([db("2Gi", {})]));
    t.expect(await live("StatefulSet", "db")).toBeUndefined();
    t.expect(actions(await set.apply([db("2Gi", {})]))).toEqual({ "StatefulSet/db": "created" });
    t.expect(await pods()).toEqual(before);
    t.expect((await live("StatefulSet", "db")).spec.replicas).toBe(2);
  });

  it("keeps what an autoscaler outside the set holds, also after such a failure", async (t) => {
    const { set, db, sizes, bound, link, tamper, outside, live } = await withStorage(t);
    const spec = { replicas: 1, persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete" } };
    await set.apply([db("1Gi", spec)]);
    const scaleTargetRef = { apiVersion: "apps/v1", kind: "StatefulSet", name: "db" };
    await outside([
      {
        apiVersion: "autoscaling/v2",
        kind: "HorizontalPodAutoscaler",
        metadata: { name: "db" },
        spec: { scaleTargetRef, maxReplicas: 9 },
      },
    ]);
    await tamper("StatefulSet", "db", { spec: { replicas: 2 } }, "scale");
    await set.apply([db("1Gi", spec)]);
    await bound();
    link.intercept(...inTurn(isCreate, { status: 400 }));
    const { message } = await failure(set.apply([db("2Gi", spec)]));
    t.expect(message).toMatch(/is not created again: .*HTTP 400.*its Pods keep running/);
    await set.apply([db("2Gi", spec)]);
    t.expect((await live("StatefulSet", "db")).spec.replicas).toBe(2);
    t.expect(await sizes()).toEqual(["2Gi", "2Gi"]);
  });

  it("outlasts a quota that still counts the old object, and names a claim that fails", async (t) => {
    const { set, db, sizes, bound, link } = await withStorage(t);
    await set.apply([db("1Gi")]);
    await bound();
    const full = { status: 403, body: { kind: "Status", code: 403, message: "exceeded quota: q" } };
    link.intercept(
      ...inTurn((it) => isWrite(it) && it.path.includes("/data-db-1"), full),
      ...inTurn(isCreate, full),
    );
    const { message } = await failure(set.apply([db("2Gi")]));
    t.expect(message).toMatch(
      /data-db-1 was not expanded to 2Gi, though .*data-db-0 was: exceeded quota/,
    );
    t.expect(actions(await set.apply([db("2Gi")]))["StatefulSet/db"]).toBe("configured");
    t.expect(await sizes()).toEqual(["2Gi", "2Gi"]);
  });

  it("is refused before any write if the StatefulSet could not be replaced unharmed", async (t) => {
    const scene = await withStorage(t);
    const { set, db, bound, link, tamper } = scene;
    await set.apply([db("1Gi")]);
    await bound();
    const written = link.writes().length;
    const refusalOf = async (object) => (await failure(set.apply([object]))).message;

    const canary = db("2Gi", { replicas: 2, updateStrategy: { rollingUpdate: { partition: 1 } } });
    t.expect(await refusalOf(using(canary, {}, { image: "example.invalid/app:2" }))).toContain(
      "undo its partition",
    );
    await tamper("StatefulSet", "db", { metadata: { finalizers: ["example.com/backup"] } });
    t.expect(await refusalOf(db("2Gi"))).toContain("the finalizers example.com/backup");
    await tamper("StatefulSet", "db", { metadata: { finalizers: null } });
    await startWebhook(t, scene, ["pods"], async () => "Pods need a team label");
    t.expect(await refusalOf(db("2Gi"))).toContain("Pods need a team label");
    t.expect(link.writes()).toHaveLength(written);
  });

  it("expands the claims that a deleted set kept", async (t) => {
    const { set, db, sizes, bound } = await withStorage(t);
    await set.apply([db("1Gi")]);
    await bound();
    await set.delete();
    t.expect(actions(await set.apply([db("2Gi")]))["PersistentVolumeClaim/data-db-1"]).toBe(
      "configured",
    );
    t.expect(await sizes()).toEqual(["2Gi", "2Gi"]);
  });

  it("expands the claims when another change needs a recreation too", async (t) => {
    const { set, db, sizes, bound } = await withStorage(t);
    await set.apply([db("1Gi")]);
    await bound();
    const next = [db("2Gi", { replicas: 2, serviceName: "db" })];
    t.expect((await failure(set.apply(next))).message).toContain("--recreate");
    t.expect(actions(await set.apply(next, { recreate: true }))["StatefulSet/db"]).toBe(
      "recreated",
    );
    t.expect(await sizes()).toEqual(["2Gi", "2Gi"]);
  });
});

describe.concurrent("a smaller size", () => {
  it.for(["data", "db"])(
    "in the input is refused with no advice to delete: %s",
    async (name, t) => {
      const scene = await withStorage(t);
      await scene.set.apply([scene[name]("1Gi")]);
      await scene.bound();
      const { message } = await failure(scene.set.apply([scene[name]("500M")]));
      t.expect(message).toMatch(/a volume cannot shrink; declare at least 1Gi$/);
    },
  );

  it("than a claim was expanded to is left, even under `recreate` and `deleteData`", async (t) => {
    const { set, data, sizes, tamper } = await withStorage(t);
    await set.apply([data("1Gi")]);
    await tamper("PersistentVolumeClaim", "data", {
      spec: { resources: { requests: { storage: "5Gi" } } },
    });
    const options = { recreate: true, deleteData: true, wait: false };
    for (const size of ["1Gi", "2Gi"]) await set.apply([data(size), configMap("m")], options);
    t.expect(await sizes()).toEqual(["5Gi"]);
    await set.apply([data("8Gi"), configMap("m")], { wait: false });
    t.expect(await sizes()).toEqual(["8Gi"]);
  });

  it("than a claim template was given by another tool is left, release after release", async (t) => {
    const { set, db, admin, namespace, live } = await withStorage(t);
    const object = db("5Gi", { replicas: 0 });
    object.metadata.namespace = namespace;
    await admin.client.create(object, { fieldManager: "helm" });
    for (const minReadySeconds of [1, 2])
      await set.apply([db("1Gi", { replicas: 0, minReadySeconds })], { adopt: true });
    t.expect((await live("StatefulSet", "db")).spec).toMatchObject({
      minReadySeconds: 2,
      volumeClaimTemplates: [{ spec: { resources: { requests: { storage: "5Gi" } } } }],
    });
  });
});
