import { describe, expect, it } from "vitest";
import { ignoring } from "../../../src/objects/errors.js";
import { collectedKind as Widget, configMap, secret } from "../../support/objects.js";
import { freshNamespace } from "../../support/sandbox.js";
import { eventually, failure } from "../../support/scenario.js";
import { operators } from "./operators.js";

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

  it("can still be orphaned while a hook holds the deletion", async (test) => {
    const { run, create, settled, remove, admin, namespace, live } = await operators(test);
    run(Widget, {
      resolveSpec: () => ({ objects: [configMap("a")] }),
      preDelete: [() => ({ reason: "Dumping", message: "" })],
    });
    await create(Widget);
    await admin.client.delete(Widget, { namespace, name: "w" });
    await settled(Widget, "w", "Dumping");
    await remove(Widget, { propagation: "Orphan" });
    expect(await live("ConfigMap", "a")).toBeDefined();
  });

  it("goes after its set's namespace, and says what it left", async (test) => {
    const { run, create, admin, namespace, gone } = await operators(test);
    const targetNamespace = await freshNamespace();
    const warnings = [];
    const options = {
      resolveSpec: () => ({ objects: [configMap("a", undefined, { namespace })] }),
      settings: () => ({ targetNamespace }),
      log: { info() {}, warn: ({ reason }) => warnings.push(reason) },
    };
    const stop = run(Widget, options);
    const { status } = await create(Widget);
    await stop();
    await admin.client.delete("Secret", {
      namespace: targetNamespace,
      name: `keelson.${status.setName}`,
    });
    await admin.client.delete("Namespace", { name: targetNamespace });
    await eventually(async () => {
      const refusal = await failure(
        admin.client.create(configMap("b", undefined, { namespace: targetNamespace }), {
          dryRun: true,
        }),
      );
      expect(refusal.code).toMatch(/Forbidden|NotFound/);
    });
    await admin.client.delete(Widget, { namespace, name: "w" });
    run(Widget, options);
    await gone(Widget);
    expect(warnings).toContain("Abandoned");
  });

  it("goes without its settings, if nothing was applied or its namespace goes", async (test) => {
    const { run, create, edit, remove, gone, admin, namespace } = await operators(test);
    run(Widget, { resolveSpec: () => ({ objects: [] }), settings: ({ spec }) => spec });
    await create(Widget, { spec: { drift: "no" }, reason: "InvalidSource" });
    await remove(Widget);
    await create(Widget);
    await edit(Widget, { drift: "no" }, "InvalidSource");
    await admin.client.delete("Namespace", { name: namespace });
    // The namespace controller would do this too, some seconds later.
    await admin.client.delete(Widget, { namespace, name: "w" }).catch(ignoring("NotFound"));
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
