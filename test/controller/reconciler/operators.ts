// Runs Reconcilers in the test's process, each for one namespace.
import { gunzipSync, gzipSync } from "node:zlib";
import { beforeAll, expect } from "vitest";
import { Reconciler } from "../../../src/controller/index.js";
import { connect } from "../../../src/index.js";
import { widgetCrd } from "../../support/objects.js";
import { sharedSandbox, uniqueName } from "../../support/sandbox.js";
import { eventually, scenario } from "../../support/scenario.js";

/** A kind in a group of its own, defined before the file's tests. */
export function kindNamed(kind = "Widget", version = {}) {
  const group = `${uniqueName("operator")}.example.com`;
  const crd = widgetCrd(group, { subresources: { status: {} }, ...version });
  const plural = `${kind.toLowerCase()}s`;
  crd.metadata.name = `${plural}.${group}`;
  crd.spec.names = { kind, plural };
  beforeAll(async () => {
    await using admin = await connect({ kubeconfig: sharedSandbox().kubeconfig });
    await admin.manager.apply([crd], { wait: true });
  });
  return { apiVersion: `${group}/v1`, kind };
}

/** Makes an inventory name its resource as release 0.1.0 did: by kind and name alone. */
export async function forgetDetails({ client }, namespace: string, setName: string) {
  const ref = { namespace, name: `keelson.${setName}` };
  const { data } = await client.get("Secret", ref);
  const stored = JSON.parse(gunzipSync(Buffer.from(data.inventory, "base64")).toString());
  const inventory = gzipSync(JSON.stringify({ ...stored, claimantDetails: undefined }));
  await client.patch("Secret", {
    ...ref,
    patch: { data: { inventory: inventory.toString("base64") } },
  });
}

export async function operators(test) {
  const world = await scenario(test);
  const { namespace, admin, live } = world;
  const owner = { field: "operator", group: "example.com" };
  const cluster = await connect({ kubeconfig: sharedSandbox().kubeconfig, owner });
  const stops = [];
  test.onTestFinished(async () => {
    await Promise.all(stops.map((stop) => stop()));
    await cluster.close();
  });

  /** Returns a function that stops it. */
  const run = (kind, options) => {
    const stopping = new AbortController();
    const reconciler = new Reconciler(cluster, { kind, namespace, ...options });
    // A standby may be told of a change before it runs.
    reconciler.enqueue(`${namespace}/w`);
    const running = reconciler.run(stopping.signal);
    stops.push(() => (stopping.abort(), running));
    return stops.at(-1);
  };
  /** The resource, once Ready has this reason for its current spec. */
  const settled = (kind, name = "w", reason = "Ready") =>
    eventually(async () => {
      const resource = await live(kind, name);
      const { generation: observedGeneration } = resource.metadata;
      const [ready] = resource.status?.conditions ?? [];
      expect(ready, ready?.message).toMatchObject({ reason, observedGeneration });
      return resource;
    });
  const create = async (kind, { name = "w", spec = {}, reason = "Ready" } = {}) => {
    await admin.client.create({ ...kind, metadata: { name, namespace }, spec });
    return settled(kind, name, reason);
  };
  const edit = async (kind, spec, reason = "Ready") => {
    await world.tamper(kind, "w", { spec });
    return settled(kind, "w", reason);
  };
  const gone = (kind, name = "w") =>
    eventually(async () => expect(await live(kind, name)).toBeUndefined());
  const remove = async (kind, { name = "w", propagation = undefined } = {}) => {
    await admin.client.delete(kind, { namespace, name, propagation });
    await gone(kind, name);
  };
  return { ...world, cluster, run, settled, create, edit, gone, remove };
}
