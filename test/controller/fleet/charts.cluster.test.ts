import { beforeAll, expect, it } from "vitest";
import { steerFleet } from "../../../src/controller/fleet/steering/actions.js";
import { manifestKind } from "../../../src/controller/manifest/manifest-schema.js";
import { startChartRepository } from "../../support/chart-repository.js";
import { keelson } from "../../support/command.js";
import { configMap, job, secret } from "../../support/objects.js";
import { kubectl } from "../../support/programs.js";
import { countingHelm, jobTemplate, shop } from "../charts.js";
import { release, threeClusters, until } from "./scenario.js";

const renders = countingHelm();
const world = threeClusters({ collector: 0 });
let controller;
beforeAll(async () => void (controller = await world.start()));

async function stage(...charts) {
  const [view, repository] = await Promise.all([world.stage(), startChartRepository()]);
  await repository.publish(...charts);
  const { namespace } = view;
  // It runs no Jobs.
  await view.label("c1", { env: "none" });
  return {
    ...view,
    repository,
    source: { chart: { repo: repository.url, name: "shop", version: "1.x" } },
    reconcile: () =>
      keelson(["reconcile", "fleet/shop", "-n", namespace], {
        kubeconfig: world.sandboxes[0].kubeconfig,
      }),
    onCanary: (kind, name) => world.clients[0].find(kind, { namespace, name }),
  };
}

/** The images of the Jobs that are created on the first cluster from now on. */
async function watchJobs(namespace: string, signal: AbortSignal) {
  const [client] = world.clients;
  const runs = new Map<string, string>();
  const old = (await client.list("Job", { namespace })).items.map((it) => it.metadata.uid);
  void (async () => {
    for await (const { object } of client.watch("Job", { namespace, signal })) {
      if (!object || old.includes(object.metadata.uid)) continue;
      const [, version] = object.spec.template.spec.containers[0].image.split(":");
      runs.set(object.metadata.uid, `${object.metadata.name} ${version}`);
    }
  })().catch(() => {});
  return () => [...runs.values()];
}

it("pins a range, and rolls back with the old passwords and no old migration", async ({
  signal,
}) => {
  const jobs = {
    "templates/migrate.yaml": jobTemplate("migrate", "helm.sh/hook: 'pre-install,pre-upgrade'"),
    "templates/undo.yaml": jobTemplate("undo", "helm.sh/hook: post-rollback"),
    "templates/seed.yaml": jobTemplate("seed", ""),
  };
  const { hub, namespace, repository, source, create, reaches, values, reconcile, onCanary } =
    await stage(shop("1.0.0", jobs));
  await create({ template: { source, recreate: true }, rollout: { rollback: true } });
  await reaches("RolledOut", { source: { name: "shop", version: "1.0.0" } });
  const table = await kubectl(world.sandboxes[0], ["get", "fleets", "-n", namespace]);
  expect(table).toMatch(/ shop +1\.0\.0 /);
  const { spec } = await hub.get(manifestKind, { namespace, name: "shop.c2" });
  expect(spec.source.chart).toMatchObject({ version: "1.0.0", digest: expect.any(String) });
  const { data } = await onCanary("ConfigMap", "app");

  const runs = await watchJobs(namespace, signal);
  await repository.publish(shop("1.1.0", jobs, "bad"));
  expect((await reconcile()).code).toBe(1);
  await reaches("RolledBack", { ready: 2 });
  expect(await values()).toBe("1.0.0 - 1.0.0");
  expect((await onCanary("ConfigMap", "app")).data).toEqual(data);
  await until(() => expect(runs()).toEqual(["migrate 1.1.0", "seed 1.1.0", "undo 1.0.0"]));
  expect(await renders(namespace)).toBe(3);

  await repository.publish(shop("1.2.0", jobs));
  expect((await reconcile()).code).toBe(0);
  expect(await values()).toBe("1.2.0 - 1.2.0");
  expect(runs().slice(3)).toEqual(["migrate 1.2.0", "seed 1.2.0"]);
});

it("retries a revision with the passwords that it had, and runs its hooks again", async ({
  signal,
}) => {
  const migrate = { "templates/migrate.yaml": jobTemplate("migrate", "helm.sh/hook: pre-upgrade") };
  const { hub, namespace, source, create, edit, reaches, onCanary } = await stage(
    shop("1.0.0", migrate),
  );
  const steer = (action) => steerFleet(hub, { namespace, name: "shop", action, signal });
  await create({ template: { source } });
  await reaches("RolledOut");
  await edit({ template: { values: { k: "new" } } });
  await reaches("RolledOut");
  const { data } = await onCanary("ConfigMap", "app");
  await steer("rollback");
  await reaches("RolledBack", { ready: 2 });
  const runs = await watchJobs(namespace, signal);
  await steer("retry");
  await reaches("RolledOut");
  expect((await onCanary("ConfigMap", "app")).data).toEqual(data);
  await until(() => expect(runs()).toEqual(["migrate 1.0.0"]));
});

it("runs no upgrade hook in a rollback for which the chart must be rendered again", async ({
  signal,
}) => {
  const { namespace, source, create, edit, reaches, values } = await stage(
    shop("1.0.0", {
      "templates/migrate.yaml": jobTemplate("migrate", "helm.sh/hook: pre-upgrade"),
      "templates/undo.yaml": jobTemplate("undo", "helm.sh/hook: pre-rollback"),
    }),
  );
  const runs = await watchJobs(namespace, signal);
  await create({ template: { source, history: 0 }, rollout: { rollback: true } });
  await reaches("RolledOut");
  await edit({ template: { values: { k: "bad" } } });
  await reaches("RolledBack", { ready: 2 });
  expect([await values(), await renders(namespace)]).toEqual(["1.0.0 - 1.0.0", 4]);
  expect(runs()).toEqual(["migrate 1.0.0", "undo 1.0.0"]);
});

it("runs no old Job when plain objects return to the last good revision", async ({ signal }) => {
  const { namespace, create, edit, reaches, values } = await stage(shop());
  const template = (k) => ({
    source: { inline: [release(k), job("seed", { image: `example.invalid/app:${k}` })] },
    recreate: true,
  });
  await create({ template: template("v1") });
  await reaches("RolledOut");
  const runs = await watchJobs(namespace, signal);
  await edit({ template: template("bad") });
  await reaches("Halted");
  await edit({ template: template("v1") });
  await reaches("RolledOut");
  expect([await values(), runs()]).toEqual(["v1 - v1", ["seed bad"]]);
});

it("takes a change of valuesFrom through the waves, and keeps the copies that are in use", async () => {
  const { hub, namespace, source, create, reaches, values, names, reconcile, onCanary } =
    await stage(shop());
  const set = (text) => hub.apply(secret("extra", { "values.yaml": text }, { namespace }));
  await hub.create(configMap("base", { "values.yaml": "k: base", other: "" }, { namespace }));
  await set("a: 1");
  await create({ template: { source, valuesFrom: [{ configMap: "base" }, { secret: "extra" }] } });
  const { revision: good } = await reaches("RolledOut");

  await set("k: slow");
  await until(async () => expect(await values()).toBe("slow - base"));
  await set("k: [");
  expect(await reconcile()).toMatchObject({ code: 1, stderr: expect.stringContaining("extra") });
  await reaches("InvalidSource");
  // A backup of the Secrets is enough.
  await hub.delete("ConfigMap", { namespace, name: `shop.values-0-${good}` });
  await until(async () => expect(await names("ConfigMap")).toContain(`shop.values-0-${good}`));

  await set("k: new");
  expect((await reconcile()).code).toBe(0);
  expect(await values()).toBe("new - new");
  const { revision } = await reaches("RolledOut");
  // Those of the revision that never became good are gone.
  const named = (at) => [good, revision].sort().map((id) => `shop.values-${at}-${id}`);
  const copies = async (kind) => (await names(kind)).filter((it) => it.includes(".values-"));
  await until(async () => {
    expect(await copies("ConfigMap")).toEqual(named(0));
    expect(await copies("Secret")).toEqual([...named(0), ...named(1)]);
  });

  // A recreated Manifest still knows the stored render.
  const [before, count] = [await onCanary("ConfigMap", "app"), await renders(namespace)];
  const place = { namespace, name: "shop.c0" };
  const { uid } = (await hub.get(manifestKind, place)).metadata;
  await controller.lose(hub, namespace, "shop.c0");
  await until(async () => {
    const { metadata, status } = await hub.get(manifestKind, place);
    expect([metadata.uid === uid, status.state]).toEqual([false, "Ready"]);
  });
  expect([(await onCanary("ConfigMap", "app")).data, await renders(namespace)]).toEqual([
    before.data,
    count,
  ]);
});
