import { expect, it, vi } from "vitest";
import { Controller, controllerReference, Informer } from "../../src/runtime/index.js";
import { configMap } from "../support/objects.js";
import { eventually, scenario } from "../support/scenario.js";

async function watching(t) {
  const world = await scenario(t);
  const { namespace, cluster, admin } = world;
  const [stop, keys, onError] = [new AbortController(), [], vi.fn()];
  t.onTestFinished(() => stop.abort());
  const controller = new Controller({ reconcile: async (key) => void keys.push(key), onError });
  const maps = new Informer(cluster.client, "ConfigMap", { namespace, labelSelector: "child" });
  return {
    ...world,
    controller,
    maps,
    onError,
    stop,
    /** Waits for exactly these keys since the last call. */
    async enqueues(...expected: string[]) {
      await eventually(() => expect(keys.toSorted()).toEqual(expected));
      keys.length = 0;
    },
    put: (name, metadata, data = {}) =>
      admin.client.apply(configMap(name, data, { namespace, labels: { child: "" }, ...metadata })),
    remove: (name) => admin.client.delete("ConfigMap", { namespace, name }),
  };
}

it("enqueues the controlling owner, the old and the new one, and at a deletion", async (t) => {
  const { controller, cluster, admin, namespace, maps, stop, put, remove, enqueues } =
    await watching(t);
  const [a, b] = await Promise.all(
    ["a", "b"].map((name) =>
      admin.client.create({ kind: "Secret", metadata: { name, namespace } }),
    ),
  );
  const owned = (owner, change = {}) => ({
    ownerReferences: [{ ...controllerReference(owner), ...change }],
  });
  await put("not-controlled", owned(b, { controller: false }));
  await put("other-group", owned(b, { apiVersion: "unserved.example.com/v1" }));
  await put("child", owned(a, { apiVersion: "v2" }));
  const secrets = new Informer(cluster.client, "Secret", { namespace });
  await secrets.start(stop.signal);
  controller.watch(maps, { ownedBy: secrets });
  void controller.run(stop.signal);
  await enqueues(`${namespace}/a`);
  await put("child", owned(b));
  await enqueues(`${namespace}/a`, `${namespace}/b`);
  await remove("child");
  await enqueues(`${namespace}/b`);
});

it("enqueues a cluster-scoped owner by its name alone", async (t) => {
  const { controller, cluster, namespace, maps, stop, put, enqueues } = await watching(t);
  const owners = new Informer(cluster.client, "Namespace", {
    fieldSelector: `metadata.name=${namespace}`,
  });
  controller.watch(maps, { ownedBy: owners });
  controller.watch(owners);
  void controller.run(stop.signal);
  await enqueues(namespace);
  await put("child", { ownerReferences: [controllerReference(owners.list()[0])] });
  await enqueues(namespace);
});

it("enqueues what an object mapped to before and after a change", async (t) => {
  const { controller, maps, stop, put, remove, enqueues } = await watching(t);
  void controller.run(stop.signal);
  controller.watch(maps, { mapTo: ({ data }) => data.users.split(" ") });
  await put("shared", {}, { users: "a b" });
  await enqueues("a", "b");
  await put("shared", {}, { users: "b c" });
  await enqueues("a", "b", "c");
  await remove("shared");
  await enqueues("b", "c");
});

it("reconciles nothing until its informers are filled, and reports why they are not", async (t) => {
  const { cluster, maps, stop, put, onError } = await watching(t);
  await put("a", {});
  const reconcile = vi.fn();
  const controller = new Controller({ reconcile, onError });
  controller.watch(maps);
  controller.watch(
    new Informer(cluster.client, { apiVersion: "unserved.example.com/v1", kind: "Gadget" }),
  );
  const ended = controller.run(stop.signal);
  await eventually(() =>
    expect([controller.depth, onError.mock.lastCall]).toMatchObject([
      1,
      [{ code: "UnknownKind" }, ""],
    ]),
  );
  stop.abort();
  await ended;
  expect(reconcile).not.toHaveBeenCalled();
});

it("refuses to read an informer that was never started, and an owner without a UID", async (t) => {
  const { maps } = await watching(t);
  expect(() => maps.get({ name: "a" })).toThrow("ConfigMap was read before it was started");
  expect(() => maps.list()).toThrow("before it was started");
  expect(() => controllerReference(configMap("a", {}))).toThrow("has no UID");
});
