import { describe, it } from "vitest";
import { claim, configMap, deployment, job, service, using } from "../support/objects.js";
import { actions, failure, readCase, scenario } from "../support/scenario.js";

const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];

describe.concurrent("recreation", () => {
  it("refuses a claim that a Pod mounts, which would stay Terminating", async (t) => {
    const { set, live, link } = await scenario(t);
    const web = (replicas) => using(deployment("web", { spec: { replicas } }), { volumes });
    const shared = claim("data");
    shared.spec.accessModes = ["ReadWriteMany"];
    const options = { recreate: true, deleteData: true };
    await set.apply([claim("data"), web(1)]);

    for (const call of ["plan", "apply"]) {
      const error = await failure(set[call]([shared, web(1)], options));
      t.expect(error.changes.entries).toContainEqual(
        t.expect.objectContaining({ name: "data", action: "failed", reason: "InUse" }),
      );
      t.expect(error.message).toMatch(/Pod\/.*\/web-.* mounts it.*scale/);
    }
    const { metadata } = await live("PersistentVolumeClaim", "data");
    t.expect(metadata.deletionTimestamp).toBeUndefined();

    // Where Pods cannot be listed, the input tells.
    link.intercept(({ path }) => (/\/pods\?.*nodeName/.test(path) ? { status: 403 } : undefined));
    t.expect((await failure(set.plan([shared, web(1)], options))).message).toMatch(
      /Deployment.* mounts it/,
    );
  });

  it.for([
    [
      "scales its Deployment to zero",
      deployment("web"),
      using(deployment("web", { spec: { replicas: 0 } }), { volumes }),
    ],
    ["recreates its Job without it", job("migrate"), job("migrate")],
  ])("recreates a mounted claim in a run that %s", async ([, before, after], t) => {
    const { set } = await scenario(t);
    await set.apply([claim("data"), using(before, { volumes })]);
    const shared = claim("data");
    shared.spec.accessModes = ["ReadWriteMany"];
    const changes = await set.apply([shared, after], { recreate: true, deleteData: true });
    t.expect(actions(changes)["PersistentVolumeClaim/data"]).toBe("recreated");
  });

  it("recreates for immutable fields only when asked, proved valid, and not data", async (t) => {
    const { set, outside, live } = await scenario(t);
    // The sandbox's Service range lies on loopback, and its first addresses are never drawn.
    const read = async (file) =>
      JSON.parse(
        JSON.stringify(await readCase(`immutable/${file}.yaml`)).replace("10.96.22.", "127.96.0.2"),
      );
    const apply = async (file, options?) =>
      set.apply(await read(file), { wait: false, ...options });
    await outside("immutable/crd.yaml");
    await apply("1");

    const refused = await failure(apply("2"));
    t.expect(refused.changes.entries.map(({ reason }) => reason)).toEqual(
      Array(10).fill("Immutable"),
    );
    const { changes } = await failure(apply("2", { recreate: true }));
    t.expect(changes.entries).toMatchObject([
      { kind: "PersistentVolumeClaim", action: "failed", reason: "Data" },
    ]);
    const recreated = await apply("2", { recreate: true, deleteData: true });
    t.expect(Object.values(actions(recreated))).toEqual(Array(10).fill("recreated"));

    const { uid } = (await live("Deployment", "web")).metadata;
    for (const file of ["3-just-invalid", "4-immutable-and-invalid"]) {
      t.expect((await failure(apply(file, { recreate: true }))).message).toContain("spec.replicas");
    }
    t.expect((await live("Deployment", "web")).metadata.uid).toBe(uid);
  });

  it("recreates by annotation, though the new Service wants the old one's node port", async (t) => {
    const { set, live } = await scenario(t);
    await set.apply([service("web", { type: "NodePort" })]);
    const { ports } = (await live("Service", "web")).spec;
    const moved = service("web", { type: "NodePort", ports, clusterIP: "127.96.0.77" });
    moved.metadata.annotations = { "keelson.dev/recreate": "true" };
    t.expect(actions(await set.apply([moved]))).toEqual({ "Service/web": "recreated" });
  });

  it("finishes a recreation that was cut off after the delete", async (t) => {
    const { set, link, live } = await scenario(t);
    const frozen = (k) => [{ ...configMap("m", { k }), immutable: true }];
    await set.apply(frozen("1"));
    const stop = new AbortController();
    link.intercept(({ method, path }) => {
      if (method !== "PATCH" || !path.includes("configmaps") || path.includes("dryRun")) return;
      stop.abort();
      return "stall";
    });
    t.expect(
      (await failure(set.apply(frozen("2"), { recreate: true, signal: stop.signal }))).code,
    ).toBe("Aborted");
    t.expect(await live("ConfigMap", "m")).toBeUndefined();
    link.intercept();
    await set.apply(frozen("2"));
    t.expect((await live("ConfigMap", "m")).data).toEqual({ k: "2" });
  });
});
