import { describe, it } from "vitest";
import { commandScenario } from "../support/command-scenario.js";
import {
  claim,
  configMap,
  deployment,
  namespaceObject,
  secret,
  statefulSet,
  using,
  widgetCrd,
} from "../support/objects.js";
import { uniqueName } from "../support/sandbox.js";
import { eventually, failure, outcomes, scenario } from "../support/scenario.js";

const anchor = configMap("anchor");
const withPassword = (workload, spec = {}) =>
  using(workload, spec, {
    env: [{ name: "PW", valueFrom: { secretKeyRef: { name: "pw", key: "password" } } }],
  });
const [first, second] = ["PersistentVolumeClaim/data-db-0", "PersistentVolumeClaim/data-db-1"];

describe.concurrent("the claims of a StatefulSet", () => {
  it("are named when deleteData is advised for something else", async (t) => {
    const { set, namespace } = await scenario(t);
    await set.apply([statefulSet("db"), anchor, secret("pw")]);
    const { message } = await failure(set.apply([anchor, secret("pw", {})]));
    t.expect(message).toContain(
      `--delete-data (that also deletes PersistentVolumeClaim/${namespace}/data-db-0)`,
    );
  });

  it("are reported as kept after a rename, and go only with deleteData", async (t) => {
    const { set, live, link } = await scenario(t);
    await set.apply([statefulSet("db", { replicas: 2 })]);
    const renamed = [statefulSet("db-1")];
    const kept = { [first]: "kept Data", [second]: "kept Data" };
    const planned = outcomes(await set.plan(renamed));
    t.expect(planned).toEqual({
      "StatefulSet/db-1": "created",
      "StatefulSet/db": "deleted",
      ...kept,
    });
    t.expect(outcomes(await set.apply(renamed))).toEqual(planned);
    link.requests.length = 0;
    t.expect(outcomes(await set.apply(renamed))).toEqual(kept);
    t.expect(link.writes()).toEqual([]);

    t.expect(outcomes(await set.apply(renamed, { deleteData: true }))).toEqual({
      [first]: "deleted",
      [second]: "deleted",
    });
    t.expect(await live("PersistentVolumeClaim", "data-db-0")).toBeUndefined();
    t.expect(await live("PersistentVolumeClaim", "data-db-1-0")).toBeDefined();
  });

  it("are its own again when it comes back", async (t) => {
    const { set } = await scenario(t);
    await set.apply([anchor, withPassword(statefulSet("db")), secret("pw")]);
    t.expect(outcomes(await set.apply([anchor]))).toMatchObject({
      [first]: "kept Data",
      "Secret/pw": "kept Data",
    });
    t.expect(outcomes(await set.apply([anchor, statefulSet("db")], { deleteData: true }))).toEqual({
      "StatefulSet/db": "created",
      "Secret/pw": "deleted",
    });
  });

  it("are found though it was deleted by hand, and keep its Secrets", async (t) => {
    const { set, admin, namespace } = await scenario(t);
    await set.apply([withPassword(statefulSet("db")), secret("pw")]);
    await admin.client.delete("StatefulSet", { namespace, name: "db" });
    t.expect(outcomes(await set.delete())).toEqual({
      [first]: "kept Data",
      "Secret/pw": "kept Data",
    });
  });

  it("keep its Secret though another workload mounts them, or the inventory is lost", async (t) => {
    const { set, admin, namespace } = await scenario(t);
    const volumes = [{ name: "v", persistentVolumeClaim: { claimName: "data-db-0" } }];
    const staying = [using(deployment("browser", { spec: { replicas: 0 } }), { volumes })];
    await set.apply([...staying, withPassword(statefulSet("db")), secret("pw")]);
    await set.apply(staying);
    t.expect(outcomes(await set.apply(staying))).toMatchObject({ "Secret/pw": "kept Data" });
    await admin.client.delete("Secret", { namespace, name: "keelson.shop" });
    t.expect(outcomes(await set.apply(staying))).toMatchObject({ "Secret/pw": "kept Data" });
  });

  it("do not include someone else's claim with a like name", async (t) => {
    const { set, outside, live } = await scenario(t);
    await set.apply([anchor, statefulSet("db")]);
    await outside([claim("data-db-7")]);
    await set.apply([anchor], { deleteData: true });
    t.expect(await live("PersistentVolumeClaim", "data-db-0")).toBeUndefined();
    t.expect(await live("PersistentVolumeClaim", "data-db-7")).toBeDefined();
  });

  it("are not stranded by a recreation with another template", async (t) => {
    const { set } = await scenario(t);
    await set.apply([statefulSet("db")]);
    const changed = statefulSet("db", { volumeClaimTemplates: [claim("files")] });
    t.expect(outcomes(await set.apply([changed], { recreate: true }))).toEqual({
      "StatefulSet/db": "recreated",
      [first]: "kept Data",
    });
  });

  it("need deleteData to go with a scale-down, and the plan names them", async (t) => {
    const { set, tamper, link, live } = await scenario(t);
    const db = (spec) => [
      statefulSet("db", {
        persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete" },
        ...spec,
      }),
    ];
    await set.apply(db({ replicas: 1 }));
    await tamper("StatefulSet", "db", { spec: { replicas: 2 } }, "scale");
    await eventually(async () => t.expect(await live("Pod", "db-1")).toBeDefined());
    link.requests.length = 0;
    t.expect((await failure(set.apply(db({ replicas: 1 })))).message).toMatch(
      /data-db-1.*--delete-data/,
    );
    t.expect(
      (await failure(set.apply(db({ replicas: 2, ordinals: { start: 1 } })))).message,
    ).toContain("data-db-0");
    t.expect(link.writes()).toEqual([]);
    for (const call of ["plan", "apply"]) {
      t.expect(outcomes(await set[call](db({ replicas: 1 }), { deleteData: true }))).toEqual({
        "StatefulSet/db": "configured",
        [second]: "deleted",
      });
    }
  });
});

describe.concurrent("deleting a set with data", () => {
  it("keeps the password with the claims, and the advised command removes both", async (t) => {
    const { run, k } = await commandScenario();
    const files = withPassword(deployment("files"), {
      volumes: [{ name: "v", persistentVolumeClaim: { claimName: "files" } }],
    });
    const objects = [
      withPassword(statefulSet("db")),
      files,
      claim("files"),
      secret("pw"),
      secret("other"),
    ];
    t.expect(await run("apply shop", objects)).toMatchObject({ code: 0 });
    const left = async () =>
      (await k("get secrets,pvc -o name")).trim().split("\n").filter(Boolean);

    for (const _ of ["first", "again"]) {
      const { code, stdout } = await run("delete shop --yes");
      t.expect([code, stdout], _).toEqual([
        0,
        t.expect.stringMatching(/secret\/pw kept: .*--delete-data/),
      ]);
      t.expect(await left()).toEqual([
        "secret/keelson.shop",
        "secret/pw",
        "persistentvolumeclaim/data-db-0",
        "persistentvolumeclaim/files",
      ]);
    }
    t.expect((await run("list")).stdout).toContain("3 kept");
    t.expect(await run("status shop")).toMatchObject({
      code: 2,
      stderr: t.expect.stringContaining("was deleted"),
    });
    t.expect(await run("delete shop --yes --delete-data")).toMatchObject({
      code: 0,
      stderr: t.expect.not.stringContaining("no set"),
    });
    t.expect(await left()).toEqual([]);
  });

  it("keeps the Namespace of the inventory while data is kept elsewhere", async (t) => {
    const [{ cluster, namespace, live }, home] = [await scenario(t), uniqueName("home")];
    const set = cluster.objectSet("shop", { namespace: home });
    await set.apply([namespaceObject(home), claim("data", { namespace })], { wait: false });
    const planned = outcomes(await set.delete({ dryRun: true }));
    t.expect(planned[`Namespace/${home}`]).toBe("kept InUse");
    t.expect(outcomes(await set.delete())).toEqual(planned);
    await set.delete({ deleteData: true });
    t.expect([await live("Namespace", home), await live("PersistentVolumeClaim", "data")]).toEqual([
      undefined,
      undefined,
    ]);
  });
});

it.concurrent("keeps a snapshot as data", async (t) => {
  const { set, outside } = await scenario(t);
  const crd = widgetCrd("snapshot.storage.k8s.io");
  crd.metadata = {
    name: "volumesnapshots.snapshot.storage.k8s.io",
    annotations: { "api-approved.kubernetes.io": "unapproved" },
  };
  crd.spec.names = { kind: "VolumeSnapshot", plural: "volumesnapshots" };
  await outside([crd]);
  await set.apply([
    anchor,
    { apiVersion: "snapshot.storage.k8s.io/v1", kind: "VolumeSnapshot", metadata: { name: "s" } },
  ]);
  t.expect(outcomes(await set.apply([anchor]))).toEqual({ "VolumeSnapshot/s": "kept Data" });
  t.expect(outcomes(await set.apply([anchor], { deleteData: true }))).toEqual({
    "VolumeSnapshot/s": "deleted",
  });
});

it.concurrent("does not have a released volume wiped by a change of its policy", async (t) => {
  const { set, live, admin } = await scenario(t);
  const name = uniqueName("pv");
  const volume = (persistentVolumeReclaimPolicy) => ({
    apiVersion: "v1",
    kind: "PersistentVolume",
    metadata: { name },
    spec: {
      capacity: { storage: "1Gi" },
      accessModes: ["ReadWriteOnce"],
      csi: { driver: "example.com", volumeHandle: name },
      claimRef: { namespace: "default", name, uid: "gone" },
      persistentVolumeReclaimPolicy,
    },
  });
  t.onTestFinished(() => admin.client.delete("PersistentVolume", { name }));
  await set.apply([volume("Retain")], { wait: false });
  await eventually(async () =>
    t.expect((await live("PersistentVolume", name)).status.phase).toBe("Released"),
  );
  t.expect(outcomes((await failure(set.apply([volume("Delete")]))).changes)).toEqual({
    [`PersistentVolume/${name}`]: "failed Data",
  });
});
