import { expect, it, vi } from "vitest";
import { withFinalizer } from "../../src/runtime/index.js";
import { configMap } from "../support/objects.js";
import { scenario } from "../support/scenario.js";

const [ours, theirs] = ["keelson.dev/test", "example.com/other"];

async function guarded(context, finalizers = []) {
  const { namespace, cluster, admin, link, live, tamper } = await scenario(context);
  const read = () => live("ConfigMap", "a");
  const stored = async () => (await read()).metadata.finalizers;
  const create = () => admin.client.create(configMap("a", {}, { namespace, finalizers }));
  const steps = { apply: vi.fn(stored), cleanup: vi.fn() };
  return {
    ...steps,
    link,
    read,
    stored,
    create,
    original: await create(),
    run: (object) => withFinalizer(cluster.client, object, ours, steps),
    setFinalizers: (finalizers) => tamper("ConfigMap", "a", { metadata: { finalizers } }),
    remove: () => admin.client.delete("ConfigMap", { namespace, name: "a" }),
  };
}

it("stores the finalizer before applying, and only once", async (context) => {
  const { run, original, read, link } = await guarded(context);
  expect([await run(original), await run(await read())]).toEqual([[ours], [ours]]);
  expect(link.writes()).toHaveLength(1);
});

it("holds the object until cleanup has succeeded", async (context) => {
  const { run, remove, read, apply, cleanup } = await guarded(context, [ours]);
  const deleting = await remove();
  cleanup.mockRejectedValueOnce(new Error("failed")).mockResolvedValueOnce("later");
  await expect(run(deleting)).rejects.toThrow("failed");
  expect(await run(deleting)).toBe("later");
  expect(await read()).toBeDefined();
  await run(deleting);
  expect([await read(), apply.mock.calls]).toEqual([undefined, []]);
});

it.for(["stale", "versionless"])(
  "keeps others' finalizers given a %s copy",
  async (kind, context) => {
    const { run, original, setFinalizers, remove, read } = await guarded(context);
    const copy = (object) => {
      if (kind === "versionless") delete object.metadata.resourceVersion;
      return object;
    };
    await setFinalizers([theirs]);
    expect(await run(copy(original))).toEqual([theirs, ours]);
    const deleting = await remove();
    await setFinalizers([ours]);
    await run(copy(deleting));
    expect(await read()).toBeUndefined();
  },
);

it("removes only its own finalizer", async (context) => {
  const { run, remove, stored } = await guarded(context, [ours, theirs]);
  await run(await remove());
  expect(await stored()).toEqual([theirs]);
});

it("does nothing for an object that began to go before it was held", async (context) => {
  const { run, original, remove, stored, apply, cleanup } = await guarded(context, [theirs]);
  await remove();
  await run(original);
  expect([await stored(), apply.mock.calls, cleanup.mock.calls]).toEqual([[theirs], [], []]);
});

it("leaves alone an object that is gone, and its successor", async (context) => {
  const { run, original, remove, create, stored, apply } = await guarded(context);
  await remove();
  await run(original);
  await create();
  await run(original);
  expect([await stored(), apply.mock.calls]).toEqual([undefined, []]);
});

it("gives up for now on an object that keeps changing", async (context) => {
  const { run, original, link, apply } = await guarded(context);
  link.intercept(({ method }) => (method === "PATCH" ? { status: 409 } : undefined));
  await expect(run(original)).rejects.toMatchObject({ code: "Conflict", retryable: true });
  expect(apply).not.toHaveBeenCalled();
});
