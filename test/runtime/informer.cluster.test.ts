import { queryObjects } from "node:v8";
import { expect, it, vi } from "vitest";
import { Controller, Informer } from "../../src/runtime/index.js";
import { configMap } from "../support/objects.js";
import { failure, scenario } from "../support/scenario.js";

async function following(context, options = {}) {
  const world = await scenario(context);
  const { namespace, cluster, admin } = world;
  const [stop, onError, changes] = [new AbortController(), vi.fn(), []];
  context.onTestFinished(() => stop.abort());
  const selection = { namespace, labelSelector: "seen", onError, ...options };
  const informer = new Informer(cluster.client, "ConfigMap", selection);
  informer.subscribe(({ before, after }) => {
    changes.push(
      `${(after ?? before).metadata.name}:${before?.data.k ?? ""}>${after?.data.k ?? ""}`,
    );
  });
  return {
    ...world,
    informer,
    changes,
    onError,
    stop,
    start: () => informer.start(stop.signal),
    put: (name, k) =>
      admin.client.apply(configMap(name, { k }, { namespace, labels: { seen: "" } })),
    remove: (name) => admin.client.delete("ConfigMap", { namespace, name }),
  };
}

it("is filled once started, and then tells each change in order", async (context) => {
  const { informer, namespace, start, put, remove, tamper, changes } = await following(context);
  await put("a", "1");
  await start();
  expect(informer.get({ namespace, name: "a" }).data.k).toBe("1");
  await put("a", "2");
  await put("b", "1");
  await remove("a");
  await tamper("ConfigMap", "b", { metadata: { labels: null } });
  await expect.poll(() => changes).toEqual(["a:>1", "a:1>2", "b:>1", "a:2>", "b:1>"]);
  expect(informer.list()).toEqual([]);
});

it("keeps nothing of a list but what its transform returns", async (context) => {
  class Untrimmed {}
  const transform = (object) => {
    object.marker = new Untrimmed();
    return { metadata: object.metadata, data: {} };
  };
  const { link, start, put } = await following(context, { transform });
  await put("a", "1");
  await start();
  await expect.poll(() => link.openWatches()).toBe(1);
  // Counts after a full garbage collection.
  expect(queryObjects(Untrimmed)).toBe(0);
});

it.for([410, 403])("tells what it missed while its watch got %i", async (status, context) => {
  const transform = ({ metadata: { name }, data }) => ({ metadata: { name }, data });
  const { link, start, put, remove, changes, onError } = await following(context, { transform });
  for (const name of ["changed", "gone", "replaced", "same"]) await put(name, "1");
  link.intercept(async ({ path }) => {
    if (!path.includes("watch=")) return;
    link.intercept();
    await Promise.all([put("changed", "2"), remove("gone"), put("new", "2"), remove("replaced")]);
    await put("replaced", "2");
    return { status, body: { kind: "Status", message: "no" } };
  });
  await start();
  const missed = ["gone:1>", "changed:1>2", "new:>2", "replaced:1>", "replaced:>2"];
  await expect.poll(() => changes.slice(4)).toEqual(missed);
  expect(onError).toHaveBeenCalledTimes(status === 403 ? 1 : 0);
});

it("outlasts a listener that throws", async (context) => {
  const { informer, start, put, onError } = await following(context);
  const [error, later] = [new Error("a bug"), vi.fn()];
  informer.subscribe(() => {
    throw error;
  });
  informer.subscribe(later);
  await put("a", "1");
  await start();
  await put("a", "2");
  await expect.poll(() => later).toHaveBeenCalledTimes(2);
  expect(onError.mock.calls).toEqual([[error], [error]]);
});

it("never takes a refusal for an empty list", async (context) => {
  const { link, start, stop, onError } = await following(context);
  link.intercept(({ path }) => (path.includes("configmaps") ? { status: 403 } : undefined));
  const started = start();
  await expect.poll(() => onError).toHaveBeenCalled();
  stop.abort();
  expect((await failure(started)).code).toBe("Aborted");
});

it("feeds a controller what it holds already, and what changes", async (context) => {
  const { informer, namespace, start, stop, put, remove } = await following(context);
  await put("a", "1");
  await start();
  const keys = [];
  const controller = new Controller({ reconcile: async (key) => void keys.push(key) });
  controller.watch(informer);
  controller.watch(informer, ({ after }) => (after ? [] : ["owner"]));
  const ended = controller.run(stop.signal);
  await remove("a");
  await expect.poll(() => keys).toEqual([`${namespace}/a`, `${namespace}/a`, "owner"]);
  stop.abort();
  await ended;
});
