// format-2-fleet holds a Fleet that rolled a revision back, and its Secrets, exactly as the
// controller stored them. Never edit or regenerate it: a later format gets a folder of its own.
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { connect, readManifests } from "../../src/index.js";
import {
  clusterSecret,
  installController,
  manifestKind,
  startController,
} from "../support/controller.js";
import { ownSandbox } from "../support/sandbox.js";
import { eventually } from "../support/scenario.js";

const hub = ownSandbox({ controllerManager: false });
const labels = { "keelson.dev/cluster": "", env: "prod" };
let admin, controller, released, checkpointed;

/** Stores a fixture again, each object as `change` returns it. */
async function store(folder, change) {
  const objects = await readManifests(join(import.meta.dirname, folder, "fleet.yaml"));
  const uids = new Map();
  for (const object of objects) {
    const metadata = { ...object.metadata, uid: undefined, resourceVersion: undefined };
    const live = await admin.client.create(change({ ...object, metadata }, uids));
    uids.set(object.metadata.uid, live.metadata.uid);
  }
  return objects.map((object) => change(object, uids));
}

const withNewUids = (object, uids) =>
  JSON.parse(JSON.stringify(object), (_, value) => uids.get(value) ?? value);
const place = ({ metadata: { namespace, name } }) => ({ namespace, name });
const live = (object) => admin.client.get(object, place(object));

beforeAll(async () => {
  admin = await connect(hub());
  const { client } = admin;
  const kubeconfig = await installController(hub());
  await client.create(await clusterSecret("default", "prod", hub().kubeconfig, { labels }));
  released = await store("format-1", withNewUids);
  for (const object of released.filter((it) => it.status)) {
    const patch = { status: object.status };
    await client.patch(object, { ...place(object), subresource: "status", patch });
  }

  await client.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "platform" } });
  for (const name of ["c0", "c1", "c2"]) {
    // That controller pinned no variables, and these must start no rollout.
    const annotations = { "variables.keelson.dev/region": name };
    const metadata = { namespace: "platform", name, labels, annotations };
    await client.create({ apiVersion: "v1", kind: "Secret", metadata });
  }
  checkpointed = await store("format-2-fleet", (object) => object);
  controller = await startController(kubeconfig);
});
afterAll(() => Promise.all([controller.stop(), admin.close()]));

it("gives a released Fleet a checkpoint, and frees its revisions, without a rollout", async () => {
  const [, fleet, record, copy, manifest] = released;
  await eventually(async () => {
    for (const stored of [record, copy]) {
      expect((await live(stored)).metadata.ownerReferences).toBeUndefined();
    }
    expect((await live(fleet)).status.state).toBe("Ready");
  });
  const { metadata, status } = await live(fleet);
  const name = metadata.annotations["keelson.dev/checkpoint"];
  expect((await admin.client.get("Secret", { name })).type).toBe("keelson.dev/rollout");
  const { revision, lastGoodRevision, rollout } = fleet.status;
  expect(status).toMatchObject({ revision, lastGoodRevision, rollout });
  expect(await live(manifest)).toMatchObject({ metadata: { generation: 1 }, spec: manifest.spec });
});

it("resumes from a stored checkpoint, and makes the copy of a source again", async () => {
  const fleet = checkpointed.find(({ kind }) => kind === "Fleet");
  const { revision, lastGoodRevision, rollout } = fleet.status;
  const { rejection, openedWave } = rollout;
  const name = `shop.source-${lastGoodRevision}`;
  await eventually(async () => {
    const { items } = await admin.client.list(manifestKind, { namespace: "platform" });
    expect(items.map(({ spec }) => spec.source.configMap.name)).toEqual([name, name, name]);
  });
  const progress = { revision, lastGoodRevision, rollout: { rejection, openedWave } };
  expect((await live(fleet)).status).toMatchObject(progress);
  const { data } = await admin.client.get("ConfigMap", { namespace: "platform", name });
  expect(JSON.parse(data["app.json"]).data).toEqual({ k: "v1" });
});
