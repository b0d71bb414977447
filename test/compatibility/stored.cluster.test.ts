// format-1 holds objects exactly as a release stored them. Never edit or regenerate them: a later
// format gets a folder of its own.
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { connect, readManifests } from "../../src/index.js";
import {
  binding,
  clusterSecret,
  installController,
  startController,
} from "../support/controller.js";
import { configMap, widgetCrd } from "../support/objects.js";
import { ownSandbox } from "../support/sandbox.js";
import { eventually } from "../support/scenario.js";

const hub = ownSandbox({ controllerManager: false });
let admin, controller, manifest, fleet, member;

/** Stores a file's objects again. The server gives new UIDs, so references to the old ones follow. */
async function restore(name) {
  const objects = await readManifests(join(import.meta.dirname, "format-1", name));
  const uids = new Map();
  const current = (object) =>
    JSON.parse(JSON.stringify(object), (_, value) => uids.get(value) ?? value);
  for (const object of objects) {
    const { uid, ...metadata } = { ...object.metadata, resourceVersion: undefined };
    uids.set(uid, (await admin.client.create(current({ ...object, metadata }))).metadata.uid);
  }
  const restored = objects.map(current);
  for (const { metadata, spec, status, ...kind } of restored.filter((it) => it.status)) {
    const patch = { status };
    const live = await admin.client.patch(kind, {
      name: metadata.name,
      subresource: "status",
      patch,
    });
    expect(live).toMatchObject({ spec, status });
  }
  return restored;
}

const live = (object) => admin.client.get(object, { name: object.metadata.name });
const data = async (name) => (await admin.client.find("ConfigMap", { name }))?.data;

beforeAll(async () => {
  admin = await connect(hub());
  const kubeconfig = await installController(hub());
  const labels = { "keelson.dev/cluster": "", env: "prod" };
  const secret = await clusterSecret("default", "prod", hub().kubeconfig, { labels });
  await admin.manager.apply([widgetCrd("example.com"), binding("default", "deployer"), secret]);
  [manifest] = await restore("manifest.yaml");
  [, fleet, , , member] = await restore("fleet.yaml");
  controller = await startController(kubeconfig);
});
afterAll(() => Promise.all([controller.stop(), admin.close()]));

it("opens an inventory, with all that it notes of its members", async () => {
  await restore("inventory.yaml");
  const { members } = await admin.objectSet("shop").inventory({});
  const written = { uid: expect.any(String), digest: expect.any(String) };
  expect(Object.fromEntries(members)).toMatchObject({
    "Namespace//shop": { ...written, created: true },
    "CustomResourceDefinition.apiextensions.k8s.io//widgets.example.com": {
      defines: "Widget.example.com",
    },
    "Widget.example.com/default/w": { ...written, generation: 1 },
    "ConfigMap/default/kept": { keep: true },
    "Job.batch/default/migrate": { job: "Complete" },
    "Deployment.apps/shop/web": { unawaited: true, dependsOn: ["Job.batch/default/migrate"] },
  });
  expect(await admin.listSets()).toContainEqual(
    expect.objectContaining({ name: "shop", members: 6 }),
  );
});

it("keeps a Manifest true, and takes its revision for the one that it applied", async () => {
  await eventually(async () => expect(await data("store")).toEqual({ k: "eu" }));
  const { revision, appliedDigest } = manifest.status;
  await eventually(async () =>
    expect((await live(manifest)).status).toMatchObject({
      state: "Ready",
      revision,
      appliedDigest,
    }),
  );
});

it("carries a Fleet on, and can roll back to its stored revision", async () => {
  await eventually(async () => expect(await data("router")).toEqual({ k: "v" }));
  const { conditions, ...progress } = fleet.status;
  await eventually(async () => expect((await live(fleet)).status).toMatchObject(progress));
  expect((await live(member)).metadata.labels).toEqual(member.metadata.labels);
  const patch = { data: { "a.yaml": JSON.stringify(configMap("router", { k: "bad" })) } };
  await admin.client.patch("ConfigMap", { name: "ingress", patch });
  await eventually(async () =>
    expect((await live(fleet)).status).toMatchObject({
      conditions: expect.arrayContaining([expect.objectContaining({ reason: "RolledBack" })]),
      lastGoodRevision: fleet.status.lastGoodRevision,
    }),
  );
  expect(await data("router")).toEqual({ k: "v" });
});
