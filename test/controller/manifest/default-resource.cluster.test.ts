import { expect, it } from "vitest";
import { binding, runningController } from "../../support/controller.js";
import {
  annotated,
  claim,
  configMap,
  deployment,
  widget,
  widgetCrd,
} from "../../support/objects.js";
import { grant } from "../../support/rights.js";
import { uniqueName } from "../../support/sandbox.js";
import { eventually } from "../../support/scenario.js";

const world = runningController();
const inline = (...objects) => ({ source: { inline: objects } });
const containing = (text) => expect.stringContaining(text);
const keep = annotated({ "keelson.dev/prune": "keep" });
const held = configMap("held", undefined, { finalizers: ["example.com/hold"] });

/** A team that may install the CRD of a Widget. */
async function moduleTeam() {
  const team = await world.team();
  const rights = binding(team.namespace, "default", "cluster-admin", "ClusterRoleBinding");
  await grant(world.admin, rights);
  const group = `${uniqueName("module")}.example.com`;
  return { ...team, group, kind: { apiVersion: `${group}/v1`, kind: "Widget" } };
}

it.concurrent("sees a module through its whole life", async () => {
  const { namespace, put, until, remove, gone, live, group, kind } = await moduleTeam();
  const { client } = world.admin;
  const status = { type: "object", properties: { state: { type: "string" } } };
  const root = {
    type: "object",
    "x-kubernetes-preserve-unknown-fields": true,
    properties: { status },
  };
  const crd = widgetCrd(group, { schema: { openAPIV3Schema: root } });
  const operate = (patch) => client.patch(kind, { namespace, name: "default", patch });
  const liveCrd = () => client.find("CustomResourceDefinition", { name: crd.metadata.name });
  const resource = widget(group, "default");

  await put("module", { ...inline(crd, deployment("operator")), resource });
  await until("module", { state: "Processing", message: containing("has no state yet") });
  await operate({ metadata: { finalizers: ["example.com/operator"] }, spec: { size: 7 } });
  for (const state of ["Error", "Warning", "Ready"]) {
    await operate({ status: { state } });
    await until("module", { state });
  }

  await put("module", {
    ...inline(deployment("operator")),
    resource: { ...resource, spec: { size: 2 } },
    deleteData: true,
  });
  await until("module", { state: "Ready", message: containing("it is protected") });
  expect((await live(kind, "default")).spec.size).toBe(7);

  await client.apply(widget(group, "mine", { namespace }));
  await remove("module");
  await until("module", { state: "Deleting", message: containing("example.com/operator") });
  await operate({ metadata: { finalizers: null } });
  await until("module", {
    reason: "InstancesRemain",
    message: containing(`Widget/${namespace}/mine`),
  });
  expect(await live("Deployment", "operator")).toBeDefined();

  await client.delete(kind, { namespace, name: "mine" });
  await gone("module");
  expect([await live("Deployment", "operator"), await liveCrd()]).toEqual([undefined, undefined]);
});

it("goes without a stumble when its resource's CRD has just gone", async () => {
  const { namespace, put, patch, until, remove, gone } = await world.team();
  const crd = widgetCrd(`${uniqueName("gone")}.example.com`);
  await world.admin.manager.apply([crd]);
  await put("module", { ...inline(configMap("a")), resource: widget(crd.spec.group, "one") });
  await until("module");
  // Without a source, no reconcile looks for the resource, and so none learns that its CRD has gone.
  await patch("module", { spec: { source: { inline: null, configMap: { name: "absent" } } } });
  await until("module", { reason: "InvalidSource" });
  await world.admin.manager.delete([crd], { deleteData: true, wait: true });
  await remove("module");
  await gone("module");
  const logs = world.controller.logs().filter(({ key }) => key === `${namespace}/module`);
  expect(logs.filter(({ level }) => level === "warn")).toMatchObject([{ reason: "InvalidSource" }]);
});

it.concurrent("deletes only a resource that it created, whatever its neighbours keep", async () => {
  const { put, until, remove, gone, live } = await world.team();
  const group = `${uniqueName("shared")}.example.com`;
  const kind = { apiVersion: `${group}/v1`, kind: "Widget" };
  await world.admin.manager.apply([widgetCrd(group)]);
  const spec = (name, resource) => ({
    ...inline(configMap(name)),
    resource: widget(group, resource),
  });
  for (const [name, resource] of [
    ["first", "one"],
    ["second", "two"],
    ["third", "one"],
  ]) {
    await put(name, spec(name, resource));
    await until(name);
  }
  await put("second", {
    ...inline(configMap("second")),
    resource: { ...widget(group, "two"), spec: { size: "${keelson.none}" } },
  });
  for (const name of ["second", "third"]) {
    await remove(name);
    await gone(name);
  }
  expect([await live(kind, "one"), await live(kind, "two")]).toEqual([
    expect.anything(),
    undefined,
  ]);
});

it.concurrent("spares a resource that another set has adopted", async () => {
  const { namespace, put, until, remove, gone, live } = await world.team();
  await put("module", { ...inline(configMap("a")), resource: configMap("r") });
  await until("module");
  await world.admin.objectSet("other", { namespace }).apply([configMap("r")], { adopt: true });
  await remove("module");
  await gone("module");
  expect(await live("ConfigMap", "r")).toBeDefined();
});

it.concurrent.for([configMap("r", undefined, keep), claim("r")])(
  "goes, and leaves a $kind that is to be kept",
  async (resource) => {
    const { put, until, remove, gone, live } = await world.team();
    await put("module", { ...inline(configMap("a")), resource });
    await until("module", { revision: containing("sha256") });
    await eventually(async () => expect(await live(resource.kind, "r")).toBeDefined());
    await remove("module");
    await gone("module");
    expect((await live(resource.kind, "r")).metadata.deletionTimestamp).toBeUndefined();
  },
);

it.concurrent("leaves a resource that was declared to be kept after it was made", async () => {
  const { put, until, remove, gone, live } = await world.team();
  for (const metadata of [{}, keep]) {
    await put("module", {
      ...inline(configMap("a")),
      resource: configMap("r", undefined, metadata),
    });
    await until("module");
  }
  await remove("module");
  await gone("module");
  expect(await live("ConfigMap", "r")).toBeDefined();
});

it.concurrent(
  "keeps the CRD for a resource that is to be kept, and names the way out",
  async () => {
    const { put, until, remove, group } = await moduleTeam();
    await put("module", { ...inline(widgetCrd(group)), resource: widget(group, "default", keep) });
    await until("module");
    await remove("module");
    await until("module", { reason: "ResourceRemains", message: containing("deletion: Orphan") });
  },
);

it.concurrent(
  "does not wait for a member of its resource's kind that it has released",
  async () => {
    const { namespace, put, until, remove, gone, live, group, kind } = await moduleTeam();
    const members = [widgetCrd(group), widget(group, "kept", keep), held];
    await put("module", { ...inline(...members), resource: widget(group, "default") });
    await until("module");
    await remove("module");
    await until("module", { state: "Deleting", message: containing("example.com/hold") });
    const patch = { metadata: { finalizers: null } };
    await world.admin.client.patch("ConfigMap", { namespace, name: "held", patch });
    await gone("module");
    expect(await live(kind, "kept")).toBeDefined();
  },
);

it.concurrent("creates its resource while a finalizer holds up a prune", async () => {
  const { put, until, live } = await world.team();
  const account = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "last" } };
  await put("module", { ...inline(configMap("a"), held, account), wait: false });
  await until("module");
  await put("module", { ...inline(configMap("a")), wait: false, resource: configMap("r") });
  await eventually(async () => expect(await live("ConfigMap", "r")).toBeDefined());
});
