import { randomBytes } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, it } from "vitest";
import { objectWrites } from "../../support/charts.js";
import { isWrite } from "../../support/link.js";
import {
  annotated,
  claim,
  configMap,
  deployment,
  job,
  namespaceObject,
  secret,
} from "../../support/objects.js";
import { freshNamespace, sharedSandbox } from "../../support/sandbox.js";
import { eventually, failure, outcomes, scenario } from "../../support/scenario.js";

const version = (n) => [configMap("app", { version: String(n) })];
const broken = deployment("web", {
  fail: "crash-loop",
  image: "example.invalid/app:2",
  spec: { progressDeadlineSeconds: 1 },
});
/** A rollout that returns to an old ReplicaSet may never be marked as past its deadline. */
async function deleteOldReplicaSet({ admin: { client }, namespace }) {
  const { items } = await client.list("ReplicaSet", { namespace });
  const { name } = items.find(({ spec }) => spec.replicas === 0).metadata;
  await client.delete("ReplicaSet", { namespace, name });
}
const listed = async (set) =>
  (await set.history()).revisions.map(({ revision, outcome }) => `${revision} ${outcome}`);
const secretsOf = async ({ admin, namespace }) =>
  (await admin.client.list("Secret", { namespace, labelSelector: "keelson.dev/history" })).items;
const forbidden = { status: 403, body: { kind: "Status", code: 403, message: "not for you" } };
const toRevision = (request) => isWrite(request) && request.path.includes("/keelson.shop.v");

describe.concurrent("a set's history", () => {
  it("stores an object that leaves its apiVersion to the scheme", async (test) => {
    const { set } = await scenario(test);
    await set.apply([{ kind: "ConfigMap", metadata: { name: "app" } }]);
    test.expect((await set.get()).objects).toMatchObject([{ apiVersion: "v1", kind: "ConfigMap" }]);
  });

  it("has a revision for each change of the input, and none for a repair", async (t) => {
    const { set, tamper, link, admin } = await scenario(t);
    await set.apply(version(1), { message: "first" });
    await set.apply(version(2), { wait: false });
    await tamper("ConfigMap", "app", { data: { version: "by hand" } });
    await set.apply(version(2));
    link.requests.length = 0;
    await set.apply(version(2));
    t.expect(link.writes()).toEqual([]);

    const review = { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" };
    const user = (await admin.client.create(review)).status.userInfo.username;
    t.expect((await set.history()).revisions).toEqual([
      {
        revision: 1,
        time: t.expect.any(String),
        user,
        source: "objects",
        outcome: "Healthy",
        message: "first",
      },
      {
        revision: 2,
        time: t.expect.any(String),
        user,
        source: "objects",
        outcome: "Applied",
        message: "",
      },
    ]);
    t.expect((await set.get({ revision: 1 })).objects).toMatchObject(version(1));
  });

  it("counts a Secret's new value, even one that was first set by hand", async (t) => {
    const { set, tamper, live } = await scenario(t);
    await set.apply([secret("db", { password: "first-one" })]);
    await tamper("Secret", "db", { stringData: { password: "drifted" } });
    await set.apply([secret("db", { password: "first-one" })]);
    t.expect(await listed(set)).toEqual(["1 Healthy"]);
    await tamper("Secret", "db", { stringData: { password: "second-one" } });
    await set.apply([secret("db", { password: "second-one" })]);
    await set.apply([secret("db", { password: "third-one" })]);
    t.expect(JSON.stringify(await set.get())).not.toContain("third-one");
    t.expect(JSON.stringify(await set.get({ showSecrets: true }))).toContain("third-one");
    await set.rollback();
    t.expect((await live("Secret", "db")).data).toEqual({ password: btoa("second-one") });
  });

  it("keeps the last revisions and the last healthy one, and goes with the set", async (t) => {
    const s = await scenario(t);
    await s.set.apply(version(1));
    for (let n = 2; n <= 12; n++) await s.set.apply(version(n), { wait: false });
    const numbers = async () => (await s.set.history()).revisions.map((it) => it.revision);
    t.expect(await numbers()).toEqual([1, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]);
    t.expect(await secretsOf(s)).toHaveLength(11);
    await s.set.apply(version(13), { history: 1 });
    t.expect([await numbers(), (await secretsOf(s)).length]).toEqual([[13], 1]);
    await s.set.apply(version(13), { history: 0 });
    t.expect([await numbers(), await secretsOf(s)]).toEqual([[], []]);
    await s.set.apply(version(14));
    await s.set.delete();
    t.expect((await s.admin.client.list("Secret", s)).items).toEqual([]);
  });

  it("is trimmed and removed by a user who may not list Secrets", async (t) => {
    const s = await scenario(t);
    s.link.intercept(({ path }) => (path.includes("/secrets?") ? forbidden : undefined));
    for (const n of [1, 2]) await s.set.apply(version(n), { history: 1 });
    t.expect(await secretsOf(s)).toHaveLength(1);
    await s.set.delete();
    t.expect(await secretsOf(s)).toEqual([]);
  });

  it("does not keep the set's own Namespace alive", async (t) => {
    const { cluster, namespace, admin } = await scenario(t);
    const set = cluster.objectSet("shop", { namespace: `${namespace}-own` });
    await set.apply([namespaceObject(set.namespace), ...version(1)]);
    await set.delete();
    t.expect(await admin.client.find("Namespace", { name: set.namespace })).toBeUndefined();
  });

  it("stores a revision that is larger than a Secret", async (t) => {
    const s = await scenario(t);
    const large = ["a", "b", "c"].map((name) =>
      configMap(name, { k: randomBytes(600_000).toString("base64") }),
    );
    await s.set.apply(large);
    t.expect((await secretsOf(s)).length).toBeGreaterThan(1);
    await s.set.apply(["a", "b", "c"].map((name) => configMap(name)));
    await s.set.rollback();
    t.expect((await s.live("ConfigMap", "c")).data.k === large[2].data.k).toBe(true);
  });

  it("holds no value of a Secret in another namespace", async (t) => {
    const s = await scenario(t);
    const namespace = await freshNamespace(sharedSandbox());
    const far = (password) => secret("far", { password }, { namespace });
    await s.set.apply([...version(1), far("first-one")]);
    await s.set.apply([...version(1), far("second-one")]);
    await s.set.apply([...version(2), far("second-one")]);
    t.expect(await listed(s.set)).toHaveLength(3);
    const stored = (await secretsOf(s)).map(({ data }) =>
      gunzipSync(Buffer.from(data.content, "base64")),
    );
    t.expect(stored.join()).toContain('"far"');
    t.expect(stored.join()).not.toMatch(
      new RegExp(`-one|${btoa("first-one")}|${btoa("second-one")}`),
    );

    t.expect(outcomes(await s.set.rollback({ revision: 1 }))).toEqual({
      "ConfigMap/app": "configured",
    });
    await s.admin.client.delete("Secret", { namespace, name: "far" });
    t.expect((await failure(s.set.rollback({ revision: 3 }))).message).toContain(
      "no longer has those of Secret/",
    );
  });

  it("starts from a run that changes nothing, if that asks for it", async (t) => {
    const { set, admin, namespace } = await scenario(t);
    await set.apply(version(1), { history: 0 });
    const ref = { namespace, name: "keelson.shop" };
    const { data } = await admin.client.get("Secret", ref);
    const older = {
      ...JSON.parse(gunzipSync(Buffer.from(data.inventory, "base64"))),
      history: undefined,
    };
    const inventory = gzipSync(JSON.stringify(older)).toString("base64");
    await admin.client.patch("Secret", { ...ref, patch: { data: { inventory } } });
    await set.apply(version(1));
    t.expect(await listed(set)).toEqual([]);
    await set.apply(version(1), { message: "baseline" });
    t.expect(await listed(set)).toEqual(["1 Healthy"]);
  });

  it("is not needed to apply plain objects", async (t) => {
    const { set, link, live } = await scenario(t);
    link.intercept((request) => (toRevision(request) ? forbidden : undefined));
    const events = [];
    await set.apply(version(1), { onEvent: (event) => events.push(event) });
    t.expect(await live("ConfigMap", "app")).toBeDefined();
    t.expect(events).toContainEqual({
      type: "warning",
      message: t.expect.stringContaining("revision 1 was not stored"),
    });
    link.intercept();
    await set.apply(version(2));
    t.expect((await failure(set.rollback())).message).toContain("revision 1 was not stored");
  });

  it("is found again when the inventory is lost", async (t) => {
    const { set, admin, namespace, live } = await scenario(t);
    await set.apply(version(1));
    await set.apply(version(2));
    await admin.client.delete("Secret", { namespace, name: "keelson.shop" });
    await set.apply(version(3));
    t.expect(await listed(set)).toEqual(["1 Applied", "2 Applied", "3 Healthy"]);
    await set.rollback({ revision: 1 });
    t.expect((await live("ConfigMap", "app")).data.version).toBe("1");
  });

  it.for([
    { history: -1 },
    { history: 1.5 },
    { message: "x".repeat(1001) },
    { history: 0, rollbackOnFailure: true },
  ])("refuses bad options, case %$", async (options, t) => {
    const { set, link } = await scenario(t);
    t.expect((await failure(set.apply(version(1), options))).code).toBe("InvalidInput");
    t.expect(link.writes()).toEqual([]);
  });
});

describe.concurrent("a rollback", () => {
  it("returns to the last healthy revision, and keeps data", async (t) => {
    const { set, link, live } = await scenario(t);
    await set.apply([deployment("web")]);
    await failure(
      set.apply([
        broken,
        configMap("new"),
        claim("data", annotated({ "keelson.dev/wait": "false" })),
      ]),
    );
    const expected = {
      "Deployment/web": "configured",
      "ConfigMap/new": "deleted",
      "PersistentVolumeClaim/data": "kept Data",
    };
    link.requests.length = 0;
    t.expect(outcomes(await set.rollback({ dryRun: true }))).toEqual(expected);
    t.expect(link.writes()).toEqual([]);
    t.expect(outcomes(await set.rollback())).toEqual(expected);
    t.expect(await listed(set)).toEqual(["1 Healthy", "2 Failed", "3 Healthy"]);
    t.expect((await live("Deployment", "web")).spec.template.spec.containers[0].image).toMatch(
      /:1$/,
    );

    await set.apply([deployment("web")]);
    t.expect((await set.history()).revisions.at(-1)).toMatchObject({
      revision: 3,
      message: "rollback to 1",
    });
    t.expect((await failure(set.rollback({ revision: 9 }))).message).toContain(
      "its history has the revisions 3, 2, 1",
    );
  });

  it("replaces the Pod that holds up a StatefulSet, and no other", async (t) => {
    const { set, live } = await scenario(t);
    const db = (pod) => [
      { ...deployment("db", { spec: { replicas: 2 }, ...pod }), kind: "StatefulSet" },
    ];
    await set.apply(db());
    const { uid } = (await live("Pod", "db-0")).metadata;
    await set.apply(db({ fail: "crash-loop" }), { wait: false });
    await eventually(async () =>
      t.expect((await live("Pod", "db-1")).status.containerStatuses[0].restartCount).toBe(3),
    );
    await set.rollback();
    t.expect((await live("Pod", "db-1")).metadata.annotations).toBeUndefined();
    t.expect((await live("Pod", "db-0")).metadata.uid).toBe(uid);
  });

  it("is finished, and not turned round, by the next one", async (t) => {
    const { set, link, live } = await scenario(t);
    await set.apply(version(1));
    await set.apply(version(2));
    link.intercept((it) => (isWrite(it) && it.path.includes("configmaps") ? forbidden : undefined));
    await failure(set.rollback());
    link.intercept();
    await set.rollback();
    t.expect((await live("ConfigMap", "app")).data.version).toBe("1");
    t.expect(await listed(set)).toEqual(["1 Healthy", "2 Healthy", "3 Healthy"]);
  });

  it("is not tried again if its revision is a bad one", async (t) => {
    const { set, ...rest } = await scenario(t);
    await set.apply([deployment("web")]);
    await failure(set.apply([broken]));
    await set.rollback();
    await deleteOldReplicaSet(rest);
    await failure(set.rollback({ revision: 2 }));
    await set.rollback();
    t.expect((await set.history()).revisions.at(-1)).toMatchObject({ message: "rollback to 3" });
  });

  it("after a failure deletes only what that run created", async (t) => {
    const { set, live, outside } = await scenario(t);
    await outside([configMap("theirs")]);
    await set.apply([deployment("web"), configMap("kept")]);
    await set.apply([deployment("web")], { prune: false });
    const input = [broken, configMap("theirs"), configMap("new")];
    await failure(set.apply(input, { adopt: true, rollbackOnFailure: true }));
    const names = ["kept", "theirs", "new"];
    const found = await Promise.all(names.map((name) => live("ConfigMap", name)));
    t.expect(found.map(Boolean)).toEqual([true, true, false]);
  });

  it("says when the set is there already", async (t) => {
    const { set } = await scenario(t);
    await set.apply([deployment("web")]);
    await failure(set.apply([broken], { rollbackOnFailure: true }));
    const warnings = [];
    await set.rollback({
      onEvent: ({ type, message }) => type === "warning" && warnings.push(message),
    });
    t.expect(warnings).toEqual([t.expect.stringContaining("already declares what revision 1 did")]);
  });

  it("runs no Job again, nor does the same input afterwards", async (t) => {
    const { set, link, live } = await scenario(t);
    const recreate = { metadata: annotated({ "keelson.dev/recreate": "true" }) };
    const after = annotated({ "config.kubernetes.io/depends-on": "Job/migrate-1" });
    const first = [
      job("migrate-1"),
      job("seed", recreate),
      job("same"),
      configMap("app", { version: "1" }, after),
    ];
    await set.apply(first);
    await set.apply([
      job("migrate-2"),
      job("seed", { ...recreate, image: "example.invalid/app:2" }),
      job("same"),
      ...version(2),
    ]);
    link.requests.length = 0;
    t.expect(outcomes(await set.rollback())).toEqual({
      "ConfigMap/app": "configured",
      "Job/migrate-1": "skipped Finished",
      "Job/migrate-2": "deleted",
      "Job/seed": "deleted",
    });
    await set.apply(first);
    t.expect(objectWrites(link).filter((it) => it.startsWith("PATCH"))).toEqual([
      "PATCH configmaps/app",
    ]);
    t.expect(await live("Job", "same")).toBeDefined();
  });

  it("follows a failure on request, and the call still fails", async (t) => {
    const { set, live, ...rest } = await scenario(t);
    const options = { rollbackOnFailure: true };
    t.expect((await failure(set.apply([broken], options))).message).toContain(
      "Nothing was rolled back",
    );
    await set.apply([deployment("web")], options);
    await deleteOldReplicaSet(rest);
    const added = ["a", "b", "c", "d", "e"].map((name) => configMap(name));
    const error = await failure(set.apply([broken, ...added], options));
    t.expect(error).toMatchObject({
      code: "NotHealthy",
      message: t.expect.stringContaining("rolled back to revision 2"),
    });
    t.expect(await listed(set)).toEqual(["1 Failed", "2 Healthy", "3 Failed", "4 Healthy"]);
    await eventually(async () => t.expect(await live("ConfigMap", "a")).toBeUndefined());

    const refused = await failure(
      set.apply([{ ...deployment("web"), spec: { replica: 1 } }], options),
    );
    t.expect(refused.message).not.toContain("rolled back");
    t.expect(await listed(set)).toHaveLength(4);
  });
});
