import { describe, it } from "vitest";
import { configMap, service } from "../support/objects.js";
import { actions, failure, readCase, scenario } from "../support/scenario.js";

describe.concurrent("recreation", () => {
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
