import { describe, it } from "vitest";
import { connect, parseManifests } from "../../src/index.js";
import { timingOutAt } from "../support/deadline.js";
import { inTurn, isWrite } from "../support/link.js";
import {
  annotated,
  configMap,
  deployment,
  job,
  namespaceObject,
  service,
} from "../support/objects.js";
import { kubectl } from "../support/programs.js";
import {
  ownSandbox,
  serviceAccountKubeconfig,
  sharedSandbox,
  uniqueName,
} from "../support/sandbox.js";
import {
  actions,
  casePath,
  eventually,
  failure,
  readCase,
  reaction,
  scenario,
} from "../support/scenario.js";

const rbac = "rbac.authorization.k8s.io";
const role = (name, rules) => ({
  apiVersion: `${rbac}/v1`,
  kind: "Role",
  metadata: { name },
  rules,
});
const binding = (name, account) => ({
  apiVersion: `${rbac}/v1`,
  kind: "RoleBinding",
  metadata: { name },
  roleRef: { apiGroup: rbac, kind: "Role", name },
  subjects: [{ kind: "ServiceAccount", name: account }],
});
const quota = (hard) => ({
  apiVersion: "v1",
  kind: "ResourceQuota",
  metadata: { name: "q" },
  spec: { hard },
});

/** The scenario's set, as a user with only these rules in its namespace. */
async function asUser(t, { namespace, outside }, rules) {
  await outside([role("user", rules), binding("user", "user")]);
  const kubeconfig = await serviceAccountKubeconfig(sharedSandbox(), namespace, "user");
  const cluster = await connect({ kubeconfig });
  t.onTestFinished(() => cluster.close());
  await eventually(() => cluster.client.find("Secret", { namespace, name: "keelson.shop" }));
  return cluster.objectSet("shop", { namespace });
}

const revision = (t) => t.expect.stringMatching(/^keelson\.shop\.v\d\./);

describe.concurrent("applying", () => {
  it("plans and applies a CRD beside its instance at the first try", async (t) => {
    const { apply, plan, live } = await scenario(t);
    for (const [file, action] of [
      ["1", "created"],
      ["2", "configured"],
    ]) {
      const planned = await plan(`crd-and-cr/${file}.yaml`);
      t.expect(planned.entries[1]).toMatchObject({ kind: "Widget", action, validated: false });
      t.expect(actions(await apply(`crd-and-cr/${file}.yaml`))).toEqual(actions(planned));
    }
    const { spec } = await live({ apiVersion: "r24.example.com/v1", kind: "Widget" }, "w");
    t.expect(spec).toEqual({ size: 1, colour: "red" });
  });

  it("plans a first install without its Namespace or CRD, and writes nothing", async (t) => {
    const { plan, link } = await scenario(t);
    const planned = await plan("diff-missing-namespace/1.yaml");
    t.expect(Object.values(actions(planned))).toEqual(Array(4).fill("created"));
    t.expect(link.writes()).toEqual([]);
  });

  it.for([
    ["unknown-field", "replicaz"],
    ["wrong-type", "port"],
    ["duplicate-env", "env"],
    ["duplicate-port", "ports"],
  ])("fails %s at once, naming the field", async ([file, field], t) => {
    const { apply, link } = await scenario(t);
    const error = await failure(apply(`permanent-500/${file}.yaml`));
    t.expect(error).toMatchObject({ code: "ObjectsFailed", retryable: false });
    t.expect(error.message).toMatch(new RegExp(`${file}\\.yaml:1: .*${field}`));
    t.expect(link.requests.filter(({ method }) => method === "PATCH")).toHaveLength(1);
    t.expect(link.writes()).toEqual([]);
  });

  it("reports all problems together, even in a Namespace that is still to be made", async (t) => {
    const { set, link } = await scenario(t);
    const namespace = uniqueName("new");
    const error = await failure(
      set.apply([
        namespaceObject(namespace),
        deployment("typo", { metadata: { namespace }, spec: { replicaz: 1 } }),
        deployment("invalid", { metadata: { namespace }, spec: { replicas: -1 } }),
        configMap("lost", undefined, { namespace: "no-such-namespace" }),
      ]),
    );
    t.expect(error.message).toMatch(
      /^3 objects[^]*no-such-namespace" not found[^]*replicaz[^]*replicas/,
    );
    t.expect(link.writes()).toEqual([]);
  });

  it("retries an object behind a dead webhook by itself, holding nothing back", async (t) => {
    const { apply, set, live, admin } = await scenario(t);
    await apply("webhook-not-ready/1.yaml");
    const [hook, guarded] = await readCase("webhook-not-ready/1.yaml");
    const changed = [hook, { ...guarded, data: { k: "new" } }, deployment("web")];
    await eventually(async () =>
      t.expect((await set.plan(changed)).entries[0].validated).toBe(false),
    );

    const timedOut = await failure(set.apply(changed, timingOutAt("waiting")));
    t.expect(timedOut.message).toMatch(/ConfigMap\/.*\/m: .*failed calling webhook/);
    t.expect(await live("Deployment", "web")).toBeDefined();

    const onEvent = reaction(t, "waiting", () => admin.client.delete(hook, { name: "r26" }));
    await set.apply(changed, { onEvent, wait: false });
    t.expect((await live("ConfigMap", "m")).data).toEqual({ k: "new" });
  });

  it("lets no value of a Secret out", async (t) => {
    const { apply, plan, namespace } = await scenario(t);
    await kubectl(sharedSandbox(), [
      "-n",
      namespace,
      "apply",
      "-f",
      casePath("secret-leak/1.yaml"),
    ]);
    const output = [];
    const options = { adopt: true, onEvent: (event) => output.push(event) };
    const describeError = (error) => [error.stack, error.cause?.stack, error.changes];
    for (const file of ["bad-base64", "nested", "not-a-map", "number", "syntax-error", "2"]) {
      for (const run of [plan, apply]) {
        output.push(await run(`secret-leak/${file}.yaml`, options).catch(describeError));
      }
    }
    const text = JSON.stringify(output);
    t.expect(text).toContain('"field":".data.pw","before":"*** (before)","after":"*** (after)"');
    t.expect(text).not.toMatch(/CANARY|Q0FOQVJ|731942/);
  });

  it("finds no change with one list per kind, and then writes nothing", async (t) => {
    const { set, link } = await scenario(t);
    const objects = [1, 2, 3].flatMap((n) => [configMap(`m${n}`), deployment(`d${n}`)]);
    await set.apply(objects);
    link.requests.length = 0;
    const changes = await set.apply(objects, { wait: false });
    t.expect(new Set(Object.values(actions(changes)))).toEqual(new Set(["unchanged"]));
    t.expect(link.requests.map(({ method }) => method)).toEqual(["GET", "GET", "GET"]);

    await set.apply(objects, { verify: true });
    t.expect(link.requests.filter(({ method }) => method === "PATCH")).toHaveLength(6);
    t.expect(link.writes()).toEqual([]);
  });

  it("writes the inventory first, as the parent of an ApplySet", async (t) => {
    const { set, link, live, namespace } = await scenario(t);
    await set.apply([deployment("web"), configMap("m")], { wait: false });
    const written = link.writes().map(({ path }) => path.split("?")[0].split("/").at(-1));
    t.expect(written.slice(0, 2).sort()).toEqual(["keelson.shop", revision(t)]);
    t.expect(written.slice(2, 4)).toEqual(["m", "web"]);
    const { metadata } = await live("Secret", "keelson.shop");
    t.expect(metadata.annotations["applyset.kubernetes.io/contains-group-kinds"]).toBe(
      "ConfigMap,Deployment.apps",
    );
    t.expect((await live("ConfigMap", "m")).metadata.labels).toEqual({
      "keelson.dev/name": "shop",
      "keelson.dev/namespace": namespace,
      "applyset.kubernetes.io/part-of": metadata.labels["applyset.kubernetes.io/id"],
    });
  });

  it("refuses an inventory of a newer format, and a Secret that is none", async (t) => {
    const { set, tamper } = await scenario(t);
    await set.apply([configMap("m")]);
    await tamper("Secret", "keelson.shop", { data: { version: btoa("3") } });
    t.expect((await failure(set.apply([configMap("m")]))).message).toContain("upgrade Keelson");
    await tamper("Secret", "keelson.shop", { data: { version: null } });
    t.expect((await failure(set.delete())).message).toContain("is no inventory; restore it");
  });

  it("needs the set's namespace to exist, be declared, or be asked for", async (t) => {
    const { cluster, admin } = await scenario(t);
    const namespace = uniqueName("absent");
    const set = cluster.objectSet("shop", { namespace });
    t.expect((await failure(set.apply([configMap("m")]))).message).toContain("--create-namespace");
    await set.apply([configMap("m")], { createNamespace: true });
    await set.delete();
    t.expect((await admin.client.get("Namespace", { name: namespace })).status.phase).toBe(
      "Active",
    );
  });

  it("holds an object back until its dependency is healthy, and deletes it first", async (t) => {
    const { set, live, link, namespace } = await scenario(t);
    const after = (kind, name) =>
      annotated({
        "config.kubernetes.io/depends-on": `${kind.replace("/", `/namespaces/${namespace}/`)}/${name}`,
      });
    const dependent = configMap("late", undefined, after("batch/Job", "migrate"));

    const error = await failure(
      set.apply([dependent, job("migrate", { fail: "error" })], { wait: false }),
    );
    t.expect(error.code).toBe("NotHealthy");
    t.expect(await live("ConfigMap", "late")).toBeUndefined();
    await set.apply([dependent, job("migrate")], { recreate: true, wait: false });
    t.expect((await live("Job", "migrate")).status.succeeded).toBe(1);

    link.requests.length = 0;
    await set.delete();
    const deleted = link.writes().filter(({ method }) => method === "DELETE");
    t.expect(deleted.map(({ path }) => /([^/?]+)\?/.exec(path)[1])).toEqual([
      "late",
      "migrate",
      revision(t),
      revision(t),
      "keelson.shop",
    ]);

    const cycle = [dependent, job("migrate", { metadata: after("/ConfigMap", "late") })];
    t.expect((await failure(set.apply(cycle))).message).toMatch(
      /cycle: .*late → .*migrate → .*late/,
    );
    t.expect((await failure(set.apply([dependent]))).message).toContain("not in the input");
  });
});

// The quota controller pauses for up to 30 s whenever the server's kinds change, as other tests make
// them do. Here none runs, and the test writes the quota's status.
describe("applying under a ResourceQuota", () => {
  const sandbox = ownSandbox({ controllerManager: false, node: true });

  it("defers what a raised quota, or a Pod's own account, will allow", async (t) => {
    const { set, admin, namespace, link, tamper } = await scenario(t, sandbox());
    const probe = () =>
      admin.client.create(
        { ...service("probe"), metadata: { name: "probe", namespace } },
        { dryRun: true },
      );
    const allow = (services) =>
      tamper(
        "ResourceQuota",
        "q",
        { status: { hard: { services }, used: { services: "0" } } },
        "status",
      );
    await set.apply([quota({ services: "0" })]);
    await allow("0");
    await eventually(() => t.expect(probe()).rejects.toThrow("exceeded quota"));
    const [account, pod] = parseManifests(`
{ apiVersion: v1, kind: ServiceAccount, metadata: { name: runner } }
---
{ apiVersion: v1, kind: Pod, metadata: { name: p }, spec: { serviceAccountName: runner, containers: [{ name: c, image: i }] } }`);
    const objects = [service("web"), pod, account, quota({ services: "1" })];
    t.expect((await set.plan(objects)).entries.filter((it) => it.validated === false)).toHaveLength(
      2,
    );

    // The server refuses the Service's first write, and knows of the raise by the second.
    const writesService = (request) => isWrite(request) && request.path.includes("/services");
    link.intercept(
      ...inTurn(writesService, "pass", () => allow("1").then(() => eventually(probe))),
    );
    t.expect(actions(await set.apply(objects))).toMatchObject({
      "Service/web": "created",
      "Pod/p": "created",
    });
  });
});

describe.concurrent("a user with rights in one namespace", () => {
  it("applies, binds a Role of the same run, waits, prunes and deletes", async (t) => {
    const s = await scenario(t);
    const verbs = ["get", "list", "watch", "create", "patch", "delete"];
    const set = await asUser(t, s, [{ apiGroups: ["", "apps", rbac], resources: ["*"], verbs }]);
    const reader = [
      binding("reader", "default"),
      role("reader", [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }]),
    ];
    await set.apply([...reader, deployment("a"), deployment("b")]);
    t.expect(actions(await set.apply([...reader, deployment("a")]))["Deployment/b"]).toBe(
      "deleted",
    );
    t.expect((await set.status()).healthy).toBe(true);
    t.expect(Object.values(actions(await set.delete()))).toEqual(Array(3).fill("deleted"));
  });

  it("manages without list and watch, and learns of a missing verb before any write", async (t) => {
    const s = await scenario(t);
    const resources = ["secrets", "configmaps", "deployments"];
    const set = await asUser(t, s, [
      { apiGroups: ["", "apps"], resources, verbs: ["get", "create", "patch"] },
    ]);
    await set.apply([deployment("a"), deployment("b"), configMap("m")]);
    const error = await failure(set.apply([deployment("a"), deployment("b"), configMap("other")]));
    t.expect(error.message).toMatch(/ConfigMap\/.*\/m: .*cannot delete resource/);
    t.expect(await s.live("ConfigMap", "other")).toBeUndefined();
  });
});
