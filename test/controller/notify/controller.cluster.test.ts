import { readFileSync } from "node:fs";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { fleetKind } from "../../../src/controller/fleet/fleet-schema.js";
import { steerFleet } from "../../../src/controller/fleet/steering/actions.js";
import { shardOf } from "../../../src/controller/shards.js";
import { connect } from "../../../src/index.js";
import {
  clusterSecret,
  installController,
  manifestKind,
  startController,
  team,
} from "../../support/controller.js";
import { startChartRepository } from "../../support/chart-repository.js";
import { configMap } from "../../support/objects.js";
import { ownSandbox, sharedSandbox } from "../../support/sandbox.js";
import { eventually } from "../../support/scenario.js";
import { shop as chart } from "../charts.js";
import { alerts, dashboardQueries, promtool } from "../monitoring.js";
import { startReceiver, webhookSecret } from "./receiver.js";

const hub = ownSandbox({ controllerManager: false });
const running = [];
let admin, managed, kubeconfig;
beforeAll(async () => {
  [admin, managed] = await Promise.all(
    [hub(), sharedSandbox()].map((it) =>
      connect({ kubeconfig: it.kubeconfig, owner: { field: "someone" } }),
    ),
  );
  kubeconfig = await installController(hub());
});
afterEach(async () => {
  for (const { stdout, stderr } of await Promise.all(running.splice(0).map((it) => it.kill())))
    expect(stdout + stderr).not.toMatch(/s3cr3t/);
});
afterAll(() => Promise.all([admin.close(), managed.close()]));

async function start(...flags) {
  const controller = await startController(kubeconfig, "--allow-notify", "127.0.0.1", ...flags);
  running.push(controller);
  return { ...controller, metrics: async () => (await controller.get("/metrics")).text() };
}

async function stage() {
  const [shop, receiver] = [await team(hub(), admin), await startReceiver()];
  const { namespace } = shop;
  await admin.client.create(webhookSecret(namespace, "chat", { address: receiver.address }));
  return {
    ...{ shop, namespace, receiver },
    tamper: ({ client }, name = "app") =>
      client.patch("ConfigMap", { namespace, name, patch: { data: { k: "mine" } } }),
  };
}

const notify = [{ secret: "chat" }];
const release = (k, name = "app") => ({
  source: { inline: [configMap(name, { k })] },
  healthChecks: [
    { apiVersion: "v1", kind: "ConfigMap", current: "data.k != 'bad'", failed: "data.k == 'bad'" },
  ],
});

test("a Manifest tells of a rollout, a failure and drift, and of nothing twice", async () => {
  const { shop, namespace, receiver, tamper } = await stage();
  const first = await start();
  await shop.put("web", { ...release("v1"), notify });
  const { revision } = await shop.until("web");
  expect((await receiver.request(1)).json).toMatchObject({
    ...{ event: "RolledOut", revision, message: "1 object applied" },
    resource: { kind: "Manifest", namespace, name: "web" },
  });
  await shop.put("broken", { ...release("bad", "broken"), notify });
  expect((await receiver.request(2)).json.message).toMatch(/^NotHealthy: .*ConfigMap/s);
  await shop.put("watched", { ...release("v1", "watched"), drift: "Report", notify });
  await receiver.request(3);
  await tamper(admin, "watched");
  expect((await receiver.request(4)).json.message).toMatch(/watched: \.?data\.k by "someone"/);

  // The stop sends the drift that was still being gathered.
  await tamper(admin);
  await first.logged(/^configured ConfigMap/);
  expect((await first.stop()).code).toBe(0);
  expect(receiver.events()).toEqual(["RolledOut", "Halted", "RolledOut", "Drifted", "Drifted"]);
  expect(receiver.requests[4].json.message).toMatch(
    /^repaired: configured ConfigMap.*from "someone"/,
  );

  // A restart, a restore without status, an edit of notify and a full check.
  const patch = [{ op: "remove", path: "/status" }];
  await admin.client.patch(manifestKind, {
    namespace,
    name: "web",
    subresource: "status",
    type: "json",
    patch,
  });
  const written = async () => [
    await shop.live("ConfigMap", "app"),
    await shop.live("ConfigMap", "watched"),
  ];
  const before = await written();
  const second = await start();
  for (const [name, state] of Object.entries({
    web: "Ready",
    broken: "Error",
    watched: "Warning",
  })) {
    await shop.patch(name, { spec: { notify: [{ secret: "chat", format: "JSON" }] } });
    await shop.until(name, { state });
    await shop.patch(name, { metadata: { annotations: { "keelson.dev/reconcile-at": "now" } } });
    await shop.until(name, { state, lastHandledReconcileAt: "now" });
  }
  await second.stop();
  expect(receiver.requests).toHaveLength(5);
  expect(await written()).toEqual(before);
});

test("a failure that quotes a Secret's value is sent masked, and an unsent one holds up nothing", async () => {
  const { shop, namespace, receiver } = await stage();
  await admin.client.create(
    webhookSecret(namespace, "other", {
      address: receiver.address.replace("127.0.0.1", "localhost"),
    }),
  );
  const service = {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "web" },
    spec: { type: "s3cr3t-value" },
  };
  await admin.client.create(webhookSecret(namespace, "source", { all: JSON.stringify(service) }));
  const controller = await start();
  await shop.put("secret", { source: { secret: { name: "source" } }, notify });
  const { json, body } = await receiver.request(1);
  expect(json.message).toContain("Unsupported value");
  expect(body).not.toContain("s3cr3t");

  await shop.put("web", { ...release("v1"), notify: [{ secret: "other" }] });
  await shop.until("web");
  await expect.poll(shop.events).toContainEqual(
    expect.objectContaining({
      reason: "NotificationFailed",
      involvedObject: expect.objectContaining({ name: "web" }),
    }),
  );
  expect(await controller.metrics()).toContain('keelson_notifications_total{outcome="failed"} 1');
  expect(JSON.stringify(await shop.events())).not.toMatch(/s3cr3t|localhost/);
  expect(receiver.requests).toHaveLength(1);
});

test("a chart's new values are a rollout, and a repair from its stored render is drift", async () => {
  const [{ shop, receiver, tamper }, repository] = [await stage(), await startChartRepository()];
  await repository.publish(chart());
  const controller = await start();
  const source = { chart: { repo: repository.url, name: "shop", version: "1.x" } };
  await shop.put("web", { source, notify });
  expect((await receiver.request(1)).json.source).toEqual({ name: "shop", version: "1.0.0" });
  await shop.put("web", { source, notify, values: { k: "new" } });
  await receiver.request(2);
  await tamper(admin);
  await controller.logged(/took .data.k/);
  await controller.stop();
  expect(receiver.events()).toEqual(["RolledOut", "RolledOut", "Drifted"]);
});

test("a Fleet tells of each turn of its rollouts once, across restarts", async () => {
  const { namespace, receiver } = await stage();
  const place = { namespace, name: "shop" };
  for (const [name, it] of Object.entries({ canary: hub(), prod: sharedSandbox() })) {
    const labels = { "keelson.dev/cluster": "", ring: name };
    await admin.client.create(await clusterSecret(namespace, name, it.kubeconfig, { labels }));
  }
  const stages = [
    { name: "canary", clusters: { matchLabels: { ring: "canary" } } },
    { name: "prod", clusters: {}, approval: "Manual" },
  ];
  const edit = (patch) => admin.client.patch(fleetKind, { ...place, patch });
  let [controller, marks] = [await start(), 0];
  /** Restarts the controller once the Fleet has this reason, and has the new one reconcile it. */
  const restartAt = async (reason) => {
    const series = `keelson_fleet_reason{fleet_namespace="${namespace}",fleet="shop",reason="${reason}"} 1`;
    await eventually(async () => expect(await controller.metrics()).toContain(series));
    await controller.stop();
    controller = await start();
    const mark = `${++marks}`;
    await edit({ metadata: { annotations: { "keelson.dev/reconcile-at": mark } } });
    return eventually(async () => {
      const { status } = await admin.client.get(fleetKind, place);
      expect(status.lastHandledReconcileAt).toBe(mark);
      return status;
    });
  };

  const template = { ...release("v1"), createNamespace: true };
  const spec = { clusters: {}, template, notify, rollout: { stages, rollback: true } };
  await admin.client.create({ ...fleetKind, metadata: place, spec });
  const { revision: good, state } = await restartAt("AwaitingApproval");
  // The alerts take only Error for a failure.
  expect(state).toBe("Processing");
  const signal = new AbortController().signal;
  await steerFleet(admin.client, { ...place, action: "promote", signal });
  await receiver.request(2);
  await edit({ spec: { template: release("bad") } });
  const { revision: bad } = await restartAt("RolledBack");
  await controller.stop();

  const cause = "failed on canary: .*ConfigMap";
  expect(receiver.requests.map(({ json }) => json)).toMatchObject(
    [
      ["AwaitingApproval", good, "^awaits approval for stage prod"],
      ["RolledOut", good, "is ready on 2 of 2 clusters"],
      ["Halted", bad, `\\(stage canary\\): ${cause}`],
      ["RolledBack", bad, `^rolled back to ${good}: ${cause}`],
    ].map(([event, revision, text]) => ({
      ...{ event, revision, resource: { kind: "Fleet", ...place } },
      message: expect.stringMatching(new RegExp(text, "s")),
    })),
  );
});

/** Two shards, and a Fleet on two clusters, both of the shard that does not have the Fleet. */
async function shardedFleet(spec = {}) {
  const staged = await stage();
  const { namespace } = staged;
  const place = { namespace, name: "shop" };
  const home = shardOf(`${namespace}/shop`, 2);
  const names = Array.from({ length: 64 }, (_, at) => `c${at}`)
    .filter((name) => shardOf(`${namespace}/${name}`, 2) !== home)
    .slice(0, 2)
    .sort();
  const labels = { "keelson.dev/cluster": "" };
  for (const [at, it] of [hub(), sharedSandbox()].entries())
    await admin.client.create(await clusterSecret(namespace, names[at], it.kubeconfig, { labels }));
  const [owner, other] = await Promise.all(
    [home, 3 - home].map((it) => start("--shard", `${it}/2`)),
  );
  const template = { ...release("v1"), createNamespace: true };
  await admin.client.create({
    ...fleetKind,
    metadata: place,
    spec: { clusters: {}, template, ...spec },
  });
  return { ...staged, names, place, owner, other };
}

test("a Fleet's own shard serves its metrics, as the alerts and the dashboard read them", async () => {
  const { namespace, place, owner, other } = await shardedFleet();
  const labels = `fleet_namespace="${namespace}",fleet="shop"`;
  const served = await eventually(async () => {
    const text = await owner.metrics();
    expect(text).toContain(`keelson_fleet_reason{${labels},reason="RolledOut"} 1`);
    return text;
  });
  const samples = served.split("\n").filter((line) => /^\w/.test(line));
  expect(samples.filter((it) => it.includes(labels) && !it.endsWith(" 0"))).toEqual([
    `keelson_fleet_state{${labels},state="Ready"} 1`,
    `keelson_fleet_reason{${labels},reason="RolledOut"} 1`,
    `keelson_fleet_clusters{${labels},state="ready"} 2`,
  ]);
  expect(await other.metrics()).not.toContain(labels);

  // Each selector finds a series. Of the reasons, a Fleet has only its present one.
  const selectors = [...alerts, ...dashboardQueries]
    .flatMap(({ expr }) => expr.match(/\b(keelson|process|nodejs)_\w+(\{.*?\})?/g))
    .map((it) => it.replace(/reason=~?"[^"]*"/, 'reason!=""'));
  const input_series = samples.map((line) => {
    const [, series, value] = /^(.*) (.*)$/.exec(line);
    return { series, values: Number(value).toFixed() };
  });
  const table = dashboardQueries.find(({ title }) => title === "Fleets");
  const promql_expr_test = [
    ...selectors.map((it) => ({ expr: `absent(${it})`, exp_samples: [] })),
    {
      expr: table.expr,
      exp_samples: [{ labels: `{${labels},state="Ready",reason="RolledOut"}`, value: 1 }],
    },
  ];
  // The hub still has the Fleets of other tests.
  const ours = input_series.filter(
    ({ series }) =>
      /^(keelson|process)_/.test(series) && (series.includes(labels) || !series.includes("fleet=")),
  );
  await promtool(["test", "rules"], {
    tests: [{ interval: "1m", input_series: ours, promql_expr_test }],
  });
  for (const [name] of served.matchAll(/(?<=^# TYPE )keelson_\w+/gm))
    expect(readFileSync("docs/guides/monitor-the-controller.md", "utf8")).toContain(name);

  await admin.client.delete(fleetKind, place);
  await expect.poll(owner.metrics).not.toContain(labels);
});

test("a Fleet tells of its clusters' drift in one message, from whichever shard sees it", async () => {
  const notify = [{ secret: "chat", events: ["Drifted"] }];
  const { receiver, tamper, names, place, owner, other } = await shardedFleet({ notify });
  await owner.logged(/is ready on 2 of 2 clusters/);
  // The first repair opens the batch, so the busier cluster goes first.
  await tamper(managed);
  await other.logged(/^configured ConfigMap/);
  await tamper(admin);

  const { status } = await admin.client.get(fleetKind, place);
  const { json } = await receiver.request(1);
  expect(json).toMatchObject({ revision: status.revision, resource: { kind: "Fleet", ...place } });
  expect(json.message).toContain(`drift on 2 clusters\n${names.join(", ")}: repaired: configured`);
  await Promise.all([owner.stop(), other.stop()]);
  expect(receiver.events()).toEqual(["Drifted"]);
});
