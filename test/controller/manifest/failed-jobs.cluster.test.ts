import { expect, it } from "vitest";
import { manifestKind, runningController } from "../../support/controller.js";
import { configMap, job, secret } from "../../support/objects.js";
import { eventually } from "../../support/scenario.js";

const world = runningController();

it("runs a failed Job that its TTL removed again only when asked to", async () => {
  const { namespace, put, until, live } = await world.team();
  const { client } = world.admin;
  const runs = new Set();
  const over = new AbortController();
  const watching = (async () => {
    for await (const { object } of client.watch("Job", { namespace, signal: over.signal }))
      if (object) runs.add(object.metadata.uid);
  })();
  const migration = job("migrate", { fail: "error", spec: { ttlSecondsAfterFinished: 0 } });
  await put("shop", { source: { inline: [migration, configMap("m")] } });
  await until("shop", {
    ready: "False",
    message: expect.stringContaining("an earlier run saw it fail"),
  });

  // A repair shows that another reconcile has come and gone.
  await client.delete("ConfigMap", { namespace, name: "m" });
  await eventually(async () => expect(await live("ConfigMap", "m")).toBeDefined());
  expect(runs.size).toBe(1);

  const patch = { metadata: { annotations: { "keelson.dev/reconcile-at": "now" } } };
  await client.patch(manifestKind, { namespace, name: "shop", patch });
  await eventually(() => expect(runs.size).toBe(2));
  over.abort();
  await watching;
});

it("gives the cause and the advice for a changed Job whose source is a Secret", async () => {
  const { namespace, put, until } = await world.team();
  const release = (image) =>
    world.admin.client.apply(
      secret("shop", { "job.json": JSON.stringify(job("migrate", { image })) }, { namespace }),
    );
  await release("example.invalid/app:1");
  await put("shop", { source: { secret: { name: "shop" } } });
  await until("shop");
  await release("example.invalid/app:2");
  const { message } = await until("shop", { state: "Error" });
  expect(message).toMatch(/field is immutable .*\.image\); .*or set recreate/);
  expect(message).not.toContain("app:2");
});
