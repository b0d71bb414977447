import { expect, it } from "vitest";
import { manifestKind, runningController } from "../../support/controller.js";
import { configMap, job } from "../../support/objects.js";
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
