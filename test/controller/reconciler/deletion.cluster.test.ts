import { describe, expect, it } from "vitest";
import { configMap, secret } from "../../support/objects.js";
import { eventually } from "../../support/scenario.js";
import { kindNamed, operators } from "./operators.js";

const Widget = kindNamed();

/** A Ready Widget that has a ConfigMap, and a bucket outside the cluster. */
async function withBucket(test, ownerReferences = false) {
  const world = await operators(test);
  const buckets = new Set();
  const start = () =>
    world.run(Widget, {
      resolveSpec: () => ({ objects: [configMap("a")] }),
      settings: () => ({ ownerReferences }),
      preRun: [() => void buckets.add("w")],
      preDelete: [() => void buckets.delete("w")],
    });
  const stop = start();
  const { status } = await world.create(Widget);
  const secrets = async () =>
    (await world.admin.client.list("Secret", { namespace: world.namespace })).items;
  return { ...world, buckets, start, stop, status, secrets };
}

describe.concurrent("an operator's resource that is deleted", () => {
  it.for([false, true])(
    "with --cascade=orphan keeps all, while the operator is down; ownerReferences: %s",
    async (owns, test) => {
      const { stop, start, admin, namespace, live, gone, buckets, secrets } = await withBucket(
        test,
        owns,
      );
      await stop();
      await admin.client.delete(Widget, { namespace, name: "w", propagation: "Orphan" });
      await eventually(async () =>
        expect((await live(Widget, "w")).metadata.finalizers).not.toContain("orphan"),
      );
      start();
      await gone(Widget);
      expect((await live("ConfigMap", "a")).metadata.ownerReferences).toBeUndefined();
      expect(buckets.size).toBe(1);
      await eventually(async () =>
        expect((await secrets()).map(({ type }) => type)).not.toContain("keelson.dev/owner"),
      );
    },
  );

  it("after its inventory still has its objects and its bucket deleted", async (test) => {
    const { admin, namespace, status, live, buckets, secrets, stop, start, gone } =
      await withBucket(test);
    await stop();
    await admin.client.delete("Secret", { namespace, name: `keelson.${status.setName}` });
    await admin.client.delete(Widget, { namespace, name: "w" });
    start();
    await gone(Widget);
    expect([await live("ConfigMap", "a"), buckets.size, await secrets()]).toEqual([
      undefined,
      0,
      [],
    ]);
  });

  it("goes without its settings, if nothing was applied or its namespace goes", async (test) => {
    const { run, create, edit, remove, gone, admin, namespace } = await operators(test);
    run(Widget, { resolveSpec: () => ({ objects: [] }), settings: ({ spec }) => spec });
    await create(Widget, { spec: { drift: "no" }, reason: "InvalidSource" });
    await remove(Widget);
    await create(Widget);
    await edit(Widget, { drift: "no" }, "InvalidSource");
    await admin.client.delete("Namespace", { name: namespace });
    await admin.client.delete(Widget, { namespace, name: "w" });
    await gone(Widget);
  });

  it("has the values of its Secrets masked in what preDelete says", async (test) => {
    const { run, create, settled, admin, namespace } = await operators(test);
    run(Widget, {
      resolveSpec: () => ({ objects: [secret("login")] }),
      preDelete: [() => ({ reason: "Dumping", message: "as hunter22" })],
    });
    await create(Widget);
    await admin.client.delete(Widget, { namespace, name: "w" });
    expect((await settled(Widget, "w", "Dumping")).status.conditions[0].message).toBe("as ***");
  });
});
