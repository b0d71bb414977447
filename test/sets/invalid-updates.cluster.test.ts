// An update that the server refuses, though the input is sound.
import { describe, it } from "vitest";
import {
  annotated,
  claim,
  deployment,
  job,
  service,
  using,
  widget,
  widgetCrd,
} from "../support/objects.js";
import { actions, eventually, failure, outcomes, scenario } from "../support/scenario.js";
import { startWebhook } from "../support/webhook.js";

const container = "/spec/template/spec/containers/0";

/** A scenario whose `edit` sends JSON patch operations as a given field manager. */
async function editable(t) {
  const scene = await scenario(t);
  const { admin, namespace } = scene;
  const edit = ({ apiVersion, kind, metadata: { name } }, fieldManager, ...patch) =>
    admin.client.patch(
      { apiVersion, kind },
      { namespace, name, fieldManager, patch, type: "json" },
    );
  return { ...scene, edit };
}

const add = (path, value) => ({ op: "add", path, value });

describe.concurrent("an edit by hand that does not fit with the input", () => {
  const web = (fields, spec) => using(deployment("web"), spec, fields);
  const fromField = { name: "POD", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } };
  const rolling = { strategy: { rollingUpdate: { maxSurge: 2 } } };

  it.for([
    [
      "a port's number",
      service("web", { ports: [{ name: "http", port: 80 }] }),
      add("/spec/ports/0/port", 81),
    ],
    [
      "a variable's source",
      web({ env: [fromField] }),
      add(`${container}/env`, [{ name: "POD", value: "x" }]),
    ],
    [
      "a probe's handler",
      web({ livenessProbe: { httpGet: { port: 80 } } }),
      add(`${container}/livenessProbe`, { tcpSocket: { port: 80 } }),
    ],
    [
      "a volume's source",
      web({}, { volumes: [{ name: "v", emptyDir: {} }] }),
      add("/spec/template/spec/volumes", [{ name: "v", hostPath: { path: "/v" } }]),
    ],
    [
      "the strategy",
      deployment("web", { spec: rolling }),
      add("/spec/strategy", { type: "Recreate" }),
    ],
  ])("is undone in place, even under `recreate`: %s", async ([, object, operation], t) => {
    const { set, live, edit } = await editable(t);
    await set.apply([object], { wait: false });
    const before = await live(object, "web");
    await edit(object, "kubectl-edit", operation);
    const { entries } = await set.apply([object], { wait: false, recreate: true });
    t.expect(entries[0]).toMatchObject({ action: "configured" });
    t.expect(entries[0].conflicts[0].manager).toBe("kubectl-edit");
    t.expect(await live(object, "web")).toMatchObject({ metadata: { uid: before.metadata.uid } });
    t.expect((await live(object, "web")).spec).toEqual(before.spec);
    t.expect(outcomes(await set.plan([object], { verify: true }))).toEqual({});
  });

  it("is undone without what else was added by hand, and not under `conflicts: fail`", async (t) => {
    const { set, live, edit } = await editable(t);
    const object = web({ env: [fromField] });
    await set.apply([object], { wait: false });
    const extra = ["A", "B", "C"].map((name) => ({ name, value: "1" }));
    await edit(
      object,
      "a-script",
      add(`${container}/env`, [{ name: "POD", value: "x" }, ...extra]),
    );
    const error = await failure(set.apply([object], { conflicts: "fail" }));
    t.expect(outcomes(error.changes)).toEqual({ "Deployment/web": "failed Conflict" });
    await set.apply([object], { wait: false });
    const { env } = (await live("Deployment", "web")).spec.template.spec.containers[0];
    t.expect(env).toMatchObject([fromField, ...extra]);
  });

  it("is not undone to get past a webhook", async (t) => {
    const scene = await editable(t);
    await scene.set.apply([web({})], { wait: false });
    await scene.edit(web({}), "kubectl-rollout", add("/spec/paused", true));
    const review = async ({ spec }) => spec.paused && spec.minReadySeconds > 0 && "it is frozen";
    await startWebhook(t, scene, ["deployments"], review);
    const next = deployment("web", { spec: { minReadySeconds: 1 } });
    t.expect((await failure(scene.set.apply([next]))).message).toContain("it is frozen");
  });

  it.for(["limits-operator", "Terraform"])(
    "is named, and nothing is deleted, if %s made it",
    async (manager, t) => {
      const { set, edit } = await editable(t);
      await set.apply([web({})], { wait: false });
      await edit(web({}), manager, add(`${container}/resources`, { limits: { cpu: "1" } }));
      const larger = web({ resources: { requests: { cpu: "2" } } });
      const error = await failure(set.apply([larger], { recreate: true }));
      t.expect(error.message).toContain(`resources.limits.cpu, which the manager "${manager}"`);
      t.expect(outcomes(error.changes)).toEqual({ "Deployment/web": "failed Conflict" });
    },
  );
});

describe.concurrent("a custom resource", () => {
  async function withSchema(t, spec) {
    const scene = await editable(t);
    const group = `${scene.namespace}.example.com`;
    const openAPIV3Schema = { type: "object", properties: { spec: { type: "object", ...spec } } };
    await scene.outside([widgetCrd(group, { schema: { openAPIV3Schema } })]);
    return { ...scene, resource: (spec) => ({ ...widget(group, "w"), spec }) };
  }
  const map = { type: "object", additionalProperties: { type: "integer" } };

  it.for([
    ["a map", map, { a: 1 }, {}],
    ["a nullable map", { ...map, nullable: true }, { a: 1 }, {}],
    [
      "a free-form map",
      { "x-kubernetes-preserve-unknown-fields": true },
      { a: { b: 1 } },
      { a: {} },
    ],
    [
      "a set",
      { type: "array", items: { type: "integer" }, "x-kubernetes-list-type": "set" },
      [1],
      [],
    ],
  ])("has %s emptied in place, and can still lose fields", async ([, field, full, empty], t) => {
    const { set, live, resource } = await withSchema(t, {
      properties: { field, n: { type: "integer" } },
    });
    await set.apply([resource({ field: full, n: 1 })]);
    const emptied = resource({ field: empty, n: 2 });
    t.expect(actions(await set.apply([emptied]))).toEqual({ "Widget/w": "configured" });
    t.expect((await live(emptied, "w")).spec).toEqual(emptied.spec);
    t.expect(outcomes(await set.plan([emptied], { verify: true }))).toEqual({});
    await set.apply([resource({ field: empty })]);
    t.expect((await live(emptied, "w")).spec).toEqual({ field: empty });
  });

  it("loses a field that stands in for a declared one, but not a safety lock", async (t) => {
    const properties = Object.fromEntries(
      ["a", "b", "lock", "version", "extra"].map((key) => [key, { type: "integer" }]),
    );
    const rules = [
      { rule: "has(self.a) != has(self.b)" },
      { rule: "!has(self.lock) || self.version >= oldSelf.version" },
      { rule: "!has(self.lock) || self.version > 1" },
    ];
    const { set, live, edit, resource } = await withSchema(t, {
      properties,
      "x-kubernetes-validations": rules,
    });
    const object = resource({ a: 1, version: 5 });
    await set.apply([object]);
    await edit(object, "kubectl-edit", add("/spec", { b: 1, lock: 1, version: 5 }));
    await set.apply([object]);
    t.expect((await live(object, "w")).spec).toEqual({ a: 1, lock: 1, version: 5 });
    for (const change of [{ version: 4, extra: 1 }, { version: 1 }]) {
      const { message } = await failure(
        set.apply([resource({ a: 1, ...change })], { recreate: true }),
      );
      t.expect(message).toContain('.spec.lock, which the manager "kubectl-edit" has set');
    }
  });

  it("is advised to be recreated for an immutable field, but not for another rule", async (t) => {
    const ruled = (rule, message) => ({
      type: "integer",
      "x-kubernetes-validations": [{ rule, message }],
    });
    const properties = {
      zone: ruled("self == oldSelf", "choose well"),
      version: ruled("self >= oldSelf", "no downgrades"),
    };
    const { set, resource } = await withSchema(t, { properties });
    await set.apply([resource({ zone: 1, version: 5 })]);
    t.expect((await failure(set.apply([resource({ zone: 2, version: 5 })]))).message).toContain(
      "--recreate",
    );
    const { message, changes } = await failure(set.apply([resource({ zone: 1, version: 4 })]));
    t.expect(message).toMatch(/no downgrades$/);
    t.expect(outcomes(changes)).toEqual({ "Widget/w": "failed Rejected" });
  });
});

describe.concurrent("the advice to recreate", () => {
  it("is brief for a Job, and names the change but no value", async (t) => {
    const { set } = await scenario(t);
    const migrate = (image) =>
      using(job("m", { image }), {}, { env: [{ name: "DB", value: "s3cr3t-url" }] });
    await set.apply([migrate("example.invalid/app:1")]);
    const { changes } = await failure(set.apply([migrate("example.invalid/app:2")]));
    t.expect(changes.entries[0].message).toBe(
      '.spec.template: field is immutable (the input changes .spec.template.spec.containers[name="c"].image); give the Job a new name, or pass --recreate (that runs it again)',
    );
  });

  it("says that a Service's address will change", async (t) => {
    const { set } = await scenario(t);
    await set.apply([service("web")]);
    const { message } = await failure(set.apply([service("web", { clusterIP: "None" })]));
    t.expect(message).toContain("--recreate deletes and creates it (its address will change)");
  });

  it("is not given where it would lead on to deleting data", async (t) => {
    const { set } = await scenario(t);
    const data = claim("data");
    await set.apply([data], { wait: false });
    data.spec.storageClassName = "fast";
    data.spec.accessModes = ["ReadWriteMany"];
    const { message } = await failure(set.apply([data]));
    t.expect(message).toContain("undo the change, or use a new name");
    t.expect(message).not.toMatch(/--\w|\n.*\n/);
  });

  it("is not given or followed where a lowered quota would refuse the new object", async (t) => {
    const { set, outside, live } = await scenario(t);
    await set.apply([service("a"), service("b")]);
    const spec = { hard: { services: "1" } };
    await outside([{ apiVersion: "v1", kind: "ResourceQuota", metadata: { name: "q" }, spec }]);
    await eventually(async () =>
      t.expect((await live("ResourceQuota", "q")).status.used).toEqual({ services: "2" }),
    );
    const next = [service("a", { clusterIP: "None" }), service("b")];
    await eventually(async () => {
      const { message } = await failure(set.plan(next, { recreate: true }));
      t.expect(message).toContain(
        'nor could it be created again: services "a" is forbidden: exceeded quota',
      );
    });
  });

  it("is not given or followed for a CRD that drops its stored version", async (t) => {
    const { set, namespace } = await scenario(t);
    const group = `${namespace}.example.com`;
    await set.apply([widgetCrd(group), widget(group, "w")]);
    const next = [
      widgetCrd(group, { name: "v2" }),
      { ...widget(group, "w"), apiVersion: `${group}/v2` },
    ];
    const { message } = await failure(set.apply(next, { recreate: true }));
    t.expect(message).toMatch(/nothing was changed\n.*status.storedVersions/);
    t.expect(message).not.toContain("--");
  });
});

describe.concurrent("a Job that admission changes only at creation", () => {
  const migrate = (tag, metadata) =>
    using(job("m", { image: `example.invalid/app:${tag}`, metadata }), {
      tolerations: [{ operator: "Exists" }],
    });

  async function admitted(t, imageOf) {
    const scene = await scenario(t);
    await startWebhook(t, scene, ["jobs"], async ({ spec }, { operation }) => {
      if (operation !== "CREATE") return undefined;
      return [
        add(`${container}/image`, imageOf(spec.template.spec.containers[0].image)),
        add("/spec/template/spec/tolerations/-", { key: "spot", operator: "Exists" }),
        add(container, { name: "proxy", image: "example.invalid/proxy:1" }),
      ];
    });
    await scene.set.apply([migrate(1)]);
    return scene;
  }

  it("is not run again by a full check, even if admission would now decide otherwise", async (t) => {
    let calls = 0;
    const { set, link } = await admitted(t, (image) => `${image}-${calls++}`);
    const written = link.writes().length;
    for (const recreate of [true, false])
      t.expect(outcomes(await set.apply([migrate(1)], { verify: true, recreate }))).toEqual({});
    t.expect(link.writes()).toHaveLength(written);
  });

  it("is run again for a new image, but not for a new annotation", async (t) => {
    const { set } = await admitted(t, (image) => `mirror.invalid/${image}`);
    const actionFor = async (object) =>
      (await set.apply([object], { recreate: true })).entries[0].action;
    t.expect(await actionFor(migrate(1, annotated({ team: "a" })))).toBe("configured");
    t.expect(await actionFor(migrate(2))).toBe("recreated");
  });
});
