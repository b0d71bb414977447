import { beforeAll, describe, it, type TestContext } from "vitest";
import { connect } from "../../../src/index.js";
import { service, widget, widgetCrd } from "../../support/objects.js";
import { sharedSandbox, uniqueName } from "../../support/sandbox.js";
import { eventually, failure, scenario } from "../../support/scenario.js";

const group = `${uniqueName("status")}.example.com`;
const kind = { apiVersion: `${group}/v1`, kind: "Widget" };
const subresources = { status: {} };

beforeAll(async () => {
  await using admin = await connect({ kubeconfig: sharedSandbox().kubeconfig });
  await admin.manager.apply([widgetCrd(group, { subresources })], { wait: true });
});

/** The Widget `w`, with a status. */
async function stage(test: TestContext) {
  const world = await scenario(test);
  const { namespace, cluster, tamper } = world;
  await cluster.client.apply(widget(group, "w", { namespace }));
  const read = await tamper(kind, "w", { status: { built: 1, parts: ["a"] } }, "status");
  const fresh = (name: string) => ({ ...widget(group, name, { namespace }), spec: { size: 2 } });
  const patch = (patch, type?) => cluster.client.patch(kind, { namespace, name: "w", patch, type });
  return { ...world, client: cluster.client, read, fresh, patch };
}

describe.concurrent("a status in a write of the main resource", () => {
  it("is refused, before any write, where the server would drop it", async (t) => {
    const { client, read, fresh, patch, link } = await stage(t);
    const before = link.writes().length;
    const status = { built: 2 };
    const errors = await Promise.all(
      [
        client.create({ ...fresh("new"), status }),
        client.apply({ ...fresh("new"), status: { ready: false } }),
        client.apply({ ...fresh("w"), status }),
        client.replace({ ...read, status: { ...read.status, ...status } }),
        client.replace({ ...read, status: { built: 1 } }),
        patch({ spec: { size: 2 }, status }),
        patch({ status: { parts: [] } }),
        patch({ status: null }),
        patch([{ op: "remove", path: "/status/built" }], "json"),
      ].map(failure),
    );
    for (const error of errors) {
      t.expect(error).toMatchObject({ code: "InvalidInput", object: { kind: "Widget" } });
      t.expect(error.message).toContain('subresource: "status"');
    }
    t.expect(link.writes()).toHaveLength(before);
  });

  it("is carried along if it is unchanged, empty, or that of an exported object", async (t) => {
    const { client, read, fresh, patch } = await stage(t);
    t.expect(await client.replace({ ...read, spec: { size: 3 } })).toMatchObject({
      spec: { size: 3 },
      status: read.status,
    });
    t.expect((await failure(client.replace({ ...read, status: { built: 9 } }))).code).toBe(
      "Conflict",
    );
    await client.apply({ ...fresh("w"), status: { conditions: [] } }, { force: true });
    await patch([{ op: "test", path: "/status/built", value: 1 }], "json");
    const exported = (name: string) => {
      const { metadata } = fresh(name);
      return { ...read, metadata: { ...metadata, creationTimestamp: "2020-01-01T00:00:00Z" } };
    };
    t.expect(await client.create(exported("a"))).not.toHaveProperty("status");
    await client.apply(exported("b"));
    t.expect(await client.apply(exported("b"))).not.toHaveProperty("status");
  });

  it("is carried along by a write that makes the server change it", async (t) => {
    const { cluster, namespace, tamper } = await scenario(t);
    const balanced = service("web", { type: "LoadBalancer", allocateLoadBalancerNodePorts: false });
    await cluster.client.create({ ...balanced, metadata: { name: "web", namespace } });
    const status = { loadBalancer: { ingress: [{ hostname: "lb.example.invalid" }] } };
    const read = await tamper("Service", "web", { status }, "status");
    const after = await cluster.client.replace({
      ...read,
      spec: { ...read.spec, type: "ClusterIP" },
    });
    t.expect(after.status).toEqual({ loadBalancer: {} });
  });

  it("is written until the CRD gains the subresource, and an edit then says so", async (t) => {
    const { cluster, admin, namespace } = await scenario(t);
    const own = `${uniqueName("late")}.example.com`;
    await admin.manager.apply([widgetCrd(own)], { wait: true });
    const object = widget(own, "w", { namespace });
    const created = await cluster.client.create({ ...object, status: { built: 1 } });
    t.expect(created.status).toEqual({ built: 1 });

    await admin.manager.apply([widgetCrd(own, { subresources })]);
    await eventually(async () => {
      await admin.client.get(object, { ...object.metadata, subresource: "status" });
      admin.client.discovery.invalidate();
      t.expect((await admin.client.discovery.require(object)).subresources).toContain("status");
    });
    const edit = () => cluster.applier.apply(object, (it) => void (it.status = { built: 2 }));
    t.expect((await failure(edit())).message).toContain("only the rest was written");
    t.expect((await edit()).status).toEqual({ built: 2 });
  });
});
