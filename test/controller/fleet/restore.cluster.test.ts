// Fleets are brought to a state on one hub and exported. That hub's controller is then killed, and
// each test restores one export to a second hub, whose controller and garbage collector run.
import { beforeAll, describe, expect, it } from "vitest";
import { fleetKind } from "../../../src/controller/fleet/fleet-schema.js";
import { manifestKind } from "../../../src/controller/manifest/manifest-schema.js";
import { installController } from "../../support/controller.js";
import { configMap } from "../../support/objects.js";
import { kubectl } from "../../support/programs.js";
import { release, threeClusters, until } from "./scenario.js";

const world = threeClusters({ collector: 1 });
const backups = {};
const file = (k) => ({ "app.json": JSON.stringify(release(k)) });
const onNewHub = (args, input = undefined) => kubectl(world.sandboxes[1], args, { input });

const states = {
  rolledOut: ({ reaches }) => reaches("RolledOut"),
  async rejected({ patch, reaches }) {
    await patch("ConfigMap", "files", { data: file("bad") });
    return reaches("RolledBack", { ready: 3 });
  },
  async inSecondWave({ patch, reaches, values }) {
    const annotations = { "variables.keelson.dev/v": "slow" };
    await patch("Secret", "c1", { metadata: { annotations } });
    await patch("ConfigMap", "files", { data: file("${keelson.v}") });
    await until(async () => expect(await values()).toBe("v2 slow v1"));
    return reaches("RollingOut", { wave: "2/3", ready: 1 });
  },
};

async function backUp(name, state) {
  const stage = await world.stage();
  const { hub, namespace, create, reaches, versions } = stage;
  await hub.create(configMap("files", file("v1"), { namespace }));
  const template = { source: { configMap: { name: "files" } }, variables: { v: "v2" } };
  await create({ departure: "Delete", template, rollout: { rollback: true } });
  await reaches("RolledOut");
  const { revision, lastGoodRevision, wave } = await states[state](stage);
  const args = ["get", "secrets,configmaps,fleets,manifests", "-n", namespace, "-o", "json"];
  // The hub is also the first cluster, and the set that it has as such is no part of the backup.
  const items = JSON.parse(await kubectl(world.sandboxes[0], args)).items.filter(
    ({ metadata }) => !["app", "keelson.shop"].includes(metadata.name),
  );
  const progress = { revision, lastGoodRevision, wave };
  backups[name] = { namespace, items, progress, before: await versions() };
  return stage;
}

beforeAll(async () => {
  const [lost, account] = await Promise.all([world.start(), installController(world.sandboxes[1])]);
  await Promise.all([
    backUp("exported", "rejected"),
    backUp("velero", "inSecondWave"),
    backUp("git", "rejected"),
    backUp("piecemeal", "inSecondWave"),
    backUp("late", "rejected"),
    backUp("older", "rejected"),
    backUp("deleted", "rolledOut"),
    backUp("outdated", "rolledOut").then(async ({ patch, values, reaches }) => {
      await patch("ConfigMap", "files", {
        data: { "later.json": JSON.stringify(release("v1", "later")) },
      });
      await until(async () => expect(await values("later")).toBe("v1 v1 v1"));
      await reaches("RolledOut");
    }),
  ]);
  await lost.kill();
  await world.start([], account);
}, 240_000);

const ofKind = (kind) => (it) => it.kind === kind;
const isCheckpoint = ({ type }) => type === "keelson.dev/rollout";
const asExported = (object) => object;
const asVelero = ({ metadata: { name, namespace, labels, annotations }, ...object }) => ({
  ...object,
  metadata: { name, namespace, labels, annotations },
  status: undefined,
});
const fromGit = ({ apiVersion, kind, metadata: { name, namespace }, spec }) => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  spec,
});

async function restoring(name) {
  const { namespace, items, ...backup } = backups[name];
  if (!(await world.clients[1].find("Namespace", { name: namespace }))) {
    await onNewHub(["create", "namespace", namespace]);
  }
  const restore = (wanted, change) => {
    const list = { apiVersion: "v1", kind: "List", items: items.filter(wanted).map(change) };
    return onNewHub(["create", "-f", "-"], JSON.stringify(list));
  };
  return { ...world.view(world.clients[1], namespace), ...backup, items, restore };
}

describe.concurrent("a Fleet that is restored", () => {
  it("without a checkpoint reads its rollback from its Manifests", async () => {
    const { restore, reaches, progress, versions, before } = await restoring("older");
    await restore((it) => !isCheckpoint(it), asVelero);
    const { revision, lastGoodRevision } = progress;
    await reaches("RolledBack", { revision, lastGoodRevision, ready: 3 });
    expect(await versions()).toEqual(before);
  });

  it("loses no set to the garbage collector, and keeps its rejection", async () => {
    const { restore, reaches, progress, versions, before, manifests } = await restoring("exported");
    await restore(({ kind }) => kind !== "Fleet", asExported);
    // Their owner is stale, so the garbage collector deletes them.
    await until(async () => expect(await manifests()).toEqual([]));
    await restore(ofKind("Fleet"), asExported);
    await reaches("RolledBack", { ...progress, ready: 3 });
    expect(await versions()).toEqual(before);
  });

  it("from an old backup prunes nothing, though its Manifests are made again", async () => {
    const { hub, namespace, restore, manifests, values } = await restoring("outdated");
    await restore(({ kind }) => kind !== "Fleet", asExported);
    await until(async () => expect(await manifests()).toEqual([]));
    await restore(ofKind("Fleet"), asExported);
    await until(async () => {
      const { items } = await hub.list(manifestKind, { namespace });
      const reasons = items.map(({ status }) => status.conditions[0].reason);
      expect(reasons).toEqual(Array(3).fill("Refused"));
    });
    expect(await values("later")).toBe("v1 v1 v1");
  });

  it("takes its Manifests back without status or owners, and finishes its rollout", async () => {
    const { hub, namespace, restore, reaches, progress, versions, before, values, fleet } =
      await restoring("velero");
    const read = async () => (await hub.list(manifestKind, { namespace })).items;
    await restore(ofKind("Manifest"), asVelero);
    await until(async () => {
      for (const { status } of await read()) expect(status.state).toBe("Error");
    });
    await restore(({ kind }) => kind !== "Manifest", asVelero);
    await reaches("RollingOut", { ...progress, ready: 1, progressing: 1, waiting: 1 });
    expect(await versions()).toEqual(before);
    const { uid } = (await fleet()).metadata;
    for (const { metadata } of await read()) {
      expect(metadata).toMatchObject({ generation: 1, ownerReferences: [{ uid }] });
    }

    const done = { namespace, name: "app", patch: { data: { done: "" } } };
    await world.clients[1].patch("ConfigMap", done);
    await reaches("RolledOut", { lastGoodRevision: progress.revision });
    expect(await values()).toBe("v2 slow v2");
  });

  it("from Git with only its Secrets ships no rejected revision, and can roll back", async () => {
    const { restore, reaches, progress, versions, before, patch, values } = await restoring("git");
    await restore(ofKind("Fleet"), fromGit);
    await restore(({ metadata }) => metadata.name === "files", asVelero);
    await reaches("NoClusters");
    // Only the clusters themselves can tell it now that it is not new.
    await restore(({ type }) => type === "Opaque", asVelero);
    await reaches("Restoring");
    await restore(({ type }) => type?.startsWith("keelson.dev/"), asVelero);
    await reaches("RolledBack", { ...progress, ready: 3 });
    expect(await versions()).toEqual(before);

    const failing = { ...file("bad"), "more.json": JSON.stringify(release("v1", "more")) };
    await patch("ConfigMap", "files", { data: failing });
    await until(async () => {
      const { revision } = await reaches("RolledBack", { ready: 3 });
      expect(revision).not.toBe(progress.revision);
    });
    expect(await values()).toBe("v1 v1 v1");
  });

  it("in mid-rollout waits for every cluster, and gives each the revision it had", async () => {
    const { restore, reaches, progress, versions, before, manifests } =
      await restoring("piecemeal");
    const isLast = ({ metadata }) => /^c[12]$/.test(metadata.name);
    await restore((it) => it.kind !== "Manifest" && !isLast(it), asVelero);
    const { message } = await reaches("Restoring", { state: "Warning" });
    await until(async () => expect((await reaches("Restoring")).message).toContain("c1, c2;"));
    expect([message, await manifests()]).toEqual([expect.stringContaining("restore them"), []]);
    await restore(isLast, asVelero);
    await reaches("RollingOut", { ...progress, ready: 1, progressing: 1, waiting: 1 });
    expect(await versions()).toEqual(before);
  });

  it("waits for a checkpoint that comes last", async () => {
    const { restore, reaches, progress, versions, before } = await restoring("late");
    await restore((it) => it.kind !== "Manifest" && !isCheckpoint(it), asVelero);
    expect((await reaches("Restoring")).message).toMatch(/for the Secret shop.rollout-/);
    await restore(isCheckpoint, asVelero);
    await reaches("RolledBack", { ...progress, ready: 3 });
    expect(await versions()).toEqual(before);
  });
});

describe("under departure: Delete, a Fleet leaves its sets", () => {
  let stage;
  const remove = async (...flags) => {
    await onNewHub(["delete", "fleet", "shop", "-n", stage.namespace, ...flags]);
  };
  /** Applies the Fleet again, and finds that no member was touched meanwhile. */
  const carriesOn = async (fields = {}) => {
    await until(() => stage.restore(ofKind("Fleet"), fromGit));
    await stage.reaches("RolledOut", { ...fields, ready: 3 });
    expect(await stage.versions()).toEqual(stage.before);
  };
  beforeAll(async () => {
    stage = await restoring("deleted");
    await stage.restore(({ kind }) => kind !== "Fleet", asVelero);
    await carriesOn(stage.progress);
  });

  it("and its Manifests, when it is deleted with --cascade=orphan", async () => {
    await remove("--cascade=orphan");
    expect(await stage.manifests()).toHaveLength(3);
    await carriesOn(stage.progress);
  });

  it.for([
    ["suspend", "background", { suspend: true }],
    ["suspend", "foreground", { suspend: true }],
    ["template.suspend", "background", { template: { suspend: true } }],
  ])("when it has %s, and is deleted in the %s", async ([, how, spec]) => {
    await stage.edit(spec);
    await stage.reaches("Suspended");
    await remove(`--cascade=${how}`);
    expect([...(await stage.manifests()), ...(await stage.names("Secret"))]).toEqual([]);
    await carriesOn();
  });

  it("when the garbage collector deletes it for an owner that a restore has replaced", async () => {
    const { revision } = await stage.reaches("RolledOut");
    const owner = { apiVersion: "v1", kind: "ConfigMap", name: "files", uid: crypto.randomUUID() };
    await stage.patch(fleetKind, "shop", { metadata: { ownerReferences: [owner] } });
    await carriesOn({ revision });
  });

  it("when its CRD is deleted", async () => {
    const { revision } = await stage.reaches("RolledOut");
    await onNewHub(["delete", "crd", "fleets.keelson.dev"]);
    await installController(world.sandboxes[1]);
    await carriesOn({ revision });
  });

  it("when its namespace is deleted", async () => {
    const { hub, namespace, versions, before } = stage;
    await hub.delete("Namespace", { name: namespace });
    await until(async () => {
      expect((await hub.list(fleetKind, { namespace })).items).toEqual([]);
      expect(await stage.manifests()).toEqual([]);
    });
    // The second cluster is this hub, so its member goes with the namespace.
    const [first, , third] = await versions();
    expect([first, third]).toEqual([before[0], before[2]]);
  });
});
