import { describe, it } from "vitest";
import { clusterSecret, manifestKind, runningController } from "../../support/controller.js";
import { configMap, deployment, using } from "../../support/objects.js";
import { failure, outcomes } from "../../support/scenario.js";

const world = runningController();
const anchors = [configMap("a"), configMap("b")];
const inline = Array.from({ length: 6 }, (_, n) => configMap(`child-${n}`));
const manifest = (spec = {}) => ({
  ...manifestKind,
  metadata: { name: "child" },
  spec: { source: { inline }, ...spec },
});

async function parentOf(child) {
  const team = await world.team();
  const { namespace } = team;
  const labels = { "keelson.dev/cluster": "" };
  await world.admin.client.create(
    await clusterSecret(namespace, "edge", world.hub.kubeconfig, { labels }),
  );
  const set = world.admin.objectSet("parent", { namespace });
  await set.apply([...anchors, child]);
  return { ...team, set };
}

describe.concurrent("what a parent set prunes", () => {
  it("counts a Manifest with its objects, and shows them", async (t) => {
    const { set, live } = await parentOf(manifest());
    t.expect((await failure(set.apply(anchors))).message).toMatch(/delete 7 of .*--max-deletes 7/);
    t.expect((await failure(set.apply(anchors, { maxDeletes: 6 }))).code).toBe("Refused");
    const planned = outcomes(await set.plan(anchors, { maxDeletes: 7 }));
    t.expect(Object.keys(planned)).toEqual([
      "Manifest/child",
      ...inline.map(({ metadata }) => `ConfigMap/${metadata.name}`),
    ]);
    t.expect(outcomes(await set.apply(anchors, { maxDeletes: 7 }))).toEqual(planned);
    t.expect(await live("ConfigMap", "child-0")).toBeUndefined();
  });

  it.for([
    manifest({ cluster: { secret: "edge" } }),
    {
      ...manifest(),
      kind: "Fleet",
      spec: { clusters: {}, departure: "Delete", template: { source: { inline } } },
    },
  ])("counts the objects that a $kind keeps on another cluster", async (child, t) => {
    const { set } = await parentOf(child);
    t.expect((await failure(set.apply(anchors))).message).toContain("--max-deletes 7");
  });

  it("reports as kept what the Manifest's own guards spared", async (t) => {
    const { set, namespace } = await parentOf(manifest());
    const volumes = [{ name: "v", configMap: { name: "child-0" } }];
    await world.admin.manager.apply([using(deployment("theirs"), { volumes })], { namespace });
    t.expect(outcomes(await set.apply(anchors, { maxDeletes: 7 }))).toMatchObject({
      "ConfigMap/child-0": "kept",
      "ConfigMap/child-1": "deleted",
    });
  });

  it("counts a Manifest alone if its objects stay", async (t) => {
    const { set } = await parentOf(manifest({ deletion: "Orphan" }));
    t.expect(outcomes(await set.apply(anchors))).toEqual({ "Manifest/child": "deleted" });
  });

  it("is not got round by recreating the Manifest", async (t) => {
    const { set } = await parentOf(manifest());
    const error = await failure(
      set.apply([...anchors, manifest({ setName: "other" })], { recreate: true }),
    );
    t.expect(error.message).toContain("recreating it would delete its objects");
  });
});
