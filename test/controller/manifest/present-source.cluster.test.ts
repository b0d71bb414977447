import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { connect } from "../../../src/index.js";
import { pushCharts } from "../../support/chart-repository.js";
import { chartYaml } from "../../support/charts.js";
import { keelson, spawnKeelson } from "../../support/command.js";
import { clusterSecret, manifestKind, runningController } from "../../support/controller.js";
import { commandDeadline, timingOutAt } from "../../support/deadline.js";
import { startLink } from "../../support/link.js";
import { annotated, configMap, deployment, secret, service } from "../../support/objects.js";
import { startRegistry } from "../../support/registry.js";
import { grant } from "../../support/rights.js";
import { serviceAccountKubeconfig } from "../../support/sandbox.js";
import { eventually, failure } from "../../support/scenario.js";

const world = runningController();
let registry;
beforeAll(async () => void (registry = await startRegistry()));
afterAll(() => registry.stop());

const fleetKind = { ...manifestKind, kind: "Fleet" };
const release = (k: string) => JSON.stringify(configMap("app", { k }));
const sources = {
  configMap: (text: string) => configMap("src", { "a.yaml": text }),
  secret: (text: string) => secret("src", { "a.yaml": text }),
};
const manifest = (source: object, more = {}) => ({
  ...manifestKind,
  metadata: { name: "shop" },
  spec: { source, ...more },
});
const fleet = (source: object) => ({
  ...fleetKind,
  metadata: { name: "shop" },
  spec: { clusters: {}, template: { source } },
});
const oci = (ref: string) => ({ oci: { ref: `${registry.host}/${ref}`, plainHTTP: true } });

/** A namespace in which the set `parent` holds `owner`, which manages the set `shop`, and its source. */
async function stage(from = "configMap", owner: (source) => object = manifest) {
  const team = await world.team();
  const { namespace } = team;
  const { admin, hub } = world;
  const labels = { "keelson.dev/cluster": "" };
  await admin.client.create(await clusterSecret(namespace, "edge", hub.kubeconfig, { labels }));
  const parent = admin.objectSet("parent", { namespace });
  const args = (line: string) => [...line.split(" "), "-n", namespace];
  return {
    ...team,
    parent,
    shop: admin.objectSet("shop", { namespace }),
    ship: (text: string, options = {}) =>
      parent.apply([sources[from](text), owner({ [from]: { name: "src" } })], options),
    value: async () => (await team.live("ConfigMap", "app"))?.data.k,
    run: (line: string, kubeconfig = hub.kubeconfig) => keelson(args(line), { kubeconfig }),
    start: (line: string) => spawnKeelson(args(line), { kubeconfig: hub.kubeconfig }),
  };
}

const behind = ({ entries }) =>
  entries
    .filter(({ status }) => status !== "Current")
    .map(({ kind, status, message }) => `${kind} ${status}: ${message}`);

const seesManifest = ({ type, entry }) => type === "health" && entry.kind === "Manifest";

/** Runs `keelson reconcile`, which times out once it watches for the controller's answer. */
async function reconcileInVain({ onTestFinished }, namespace: string) {
  const link = await startLink(world.hub);
  onTestFinished(link.close);
  const { text, env, expire } = commandDeadline();
  const args = ["reconcile", "shop", "-n", namespace, "--timeout", text];
  const command = spawnKeelson(args, { kubeconfig: link.kubeconfig, env });
  await eventually(() => expect(link.openWatches()).toBeGreaterThan(0));
  expire(command.process);
  return command.exited;
}

it("passes nothing on the previous release while the controller is down", async (t) => {
  const stages = await Promise.all([
    stage("configMap"),
    stage("secret"),
    stage("configMap", fleet),
    stage("secret", fleet),
  ]);
  await Promise.all(stages.map(({ ship }) => ship(release("1"))));
  const [first] = stages;
  let waiting;
  world.controller.process.kill("SIGSTOP");
  // If this test timed out, the rest of the file would otherwise have no controller.
  t.onTestFinished(() => void world.controller.process.kill("SIGCONT"));
  try {
    const unread = /InProgress: its controller has not read \w+\/.*\/src as it is now/;
    await Promise.all(
      stages.map(async ({ ship, parent }) => {
        expect((await parent.status()).healthy).toBe(true);
        await ship(release("2"), { wait: false });
        expect(behind(await parent.status())).toEqual([expect.stringMatching(unread)]);
      }),
    );
    const [applied, awaited, asked] = await Promise.all([
      failure(first.ship(release("2"), timingOutAt(seesManifest))),
      first.shop.status({ wait: true, ...timingOutAt(seesManifest) }),
      reconcileInVain(t, first.namespace),
    ]);
    expect(applied).toMatchObject({ code: "NotHealthy" });
    expect(awaited).toMatchObject({ healthy: false, entries: [{ name: "app" }, { name: "shop" }] });
    expect(behind(awaited)).toEqual([expect.stringMatching(unread)]);
    expect(asked).toMatchObject({ code: 1, stderr: expect.stringContaining("has not answered") });

    waiting = stages.map(({ parent, value }) => parent.status({ wait: true }).then(value));
    waiting.push(first.shop.status({ wait: true }).then(first.value));
  } finally {
    world.controller.process.kill("SIGCONT");
  }
  expect(await Promise.all(waiting)).toEqual(["2", "2", "2", "2", "2"]);
});

it("awaits its request although another overwrites the annotation, or takes it off", async () => {
  const { ship, start, read, patch, namespace } = await stage();
  await ship(release("1"));
  const asked = () =>
    eventually(async () => {
      expect((await read("shop")).metadata.annotations).toHaveProperty([
        "keelson.dev/reconcile-at",
      ]);
    });
  const annotate = (value) =>
    patch("shop", { metadata: annotated({ "keelson.dev/reconcile-at": value }) });
  world.controller.process.kill("SIGSTOP");
  try {
    const child = start("reconcile shop");
    await asked();
    await annotate(null);
    await asked();
    await annotate("another");
    // The controller would answer whichever of the two requests it met first.
    const answer = {
      subresource: "status",
      patch: { status: { lastHandledReconcileAt: "another" } },
    };
    await world.admin.client.patch(manifestKind, { namespace, name: "shop", ...answer });
    expect((await child.exited).code).toBe(0);
  } finally {
    world.controller.process.kill("SIGCONT");
  }
});

describe.concurrent("a Manifest's source", () => {
  it("fails each wait at once while it is invalid, and none once it is fixed", async (t) => {
    const { ship, shop, run, value } = await stage();
    await ship(release("1"));
    t.expect((await failure(ship("a: ["))).message).toContain("InvalidSource");
    t.expect(behind(await shop.status({ wait: true }))).toEqual([
      t.expect.stringMatching(/^Manifest Failed: InvalidSource/),
    ]);
    const { code, stdout } = await run("reconcile shop -o json");
    t.expect([code, JSON.parse(stdout)]).toMatchObject([
      1,
      { healthy: false, status: "Failed", reason: "InvalidSource", error: { code: "NotHealthy" } },
    ]);
    await ship(release("2"));
    t.expect(await value()).toBe("2");
  });

  it("is awaited with the members of the new release", async (t) => {
    const { ship, shop } = await stage();
    await ship(release("1"));
    await ship(JSON.stringify(deployment("web")), { wait: false });
    t.expect(await shop.status({ wait: true })).toMatchObject({
      healthy: true,
      entries: [{ name: "web" }],
    });
  });

  it("counts under suspension only once it has changed", async (t) => {
    const { ship, shop, parent, patch, until, run, read } = await stage();
    await ship(release("1"));
    await patch("shop", { spec: { suspend: true } });
    await until("shop", { reason: "Suspended" });
    t.expect((await shop.status({ wait: true })).healthy).toBe(true);
    t.expect(behind(await parent.status({ wait: true }))).toEqual([
      t.expect.stringMatching(/^Manifest Failed: is suspended/),
    ]);
    t.expect(await run("reconcile shop")).toMatchObject({ code: 1, stdout: "" });
    t.expect((await read("shop")).metadata.annotations).toBeUndefined();

    await patch("shop", { spec: { variables: { region: "eu" } } });
    await until("shop", { reason: "Suspended" });
    t.expect(behind(await shop.status({ wait: true }))).toEqual([
      t.expect.stringMatching(/^Manifest Failed: is suspended, and .* has not read/),
    ]);
  });

  it("is not taken on trust by a user who may not read it", async (t) => {
    const { ship, namespace, run } = await stage();
    await ship(release("1"));
    const kubeconfig = await serviceAccountKubeconfig(world.hub, namespace, "ci");
    const rbac = {
      apiVersion: "rbac.authorization.k8s.io/v1",
      metadata: { namespace, name: "ci" },
    };
    const verbs = ["get", "list", "watch", "patch"];
    await world.admin.client.create({
      ...rbac,
      kind: "Role",
      rules: [
        { apiGroups: ["", "keelson.dev"], resources: ["secrets", "manifests"], verbs },
        { apiGroups: [""], resources: ["configmaps"], resourceNames: ["app"], verbs },
      ],
    });
    await grant(world.admin, {
      ...rbac,
      kind: "RoleBinding",
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: "ci" },
      subjects: [{ kind: "ServiceAccount", namespace, name: "ci" }],
    });
    const ci = await connect({ kubeconfig });
    t.onTestFinished(() => ci.close());
    t.expect(behind(await ci.objectSet("shop", { namespace }).status({ wait: true }))).toEqual([
      t.expect.stringMatching(/^Manifest Unknown: cannot tell .*src.*forbidden/),
    ]);
    t.expect((await run("reconcile shop", kubeconfig)).code).toBe(0);
  });

  it("holds back a dependent that changes with it", async (t) => {
    const { ship, put, until, live } = await stage();
    await ship(release("1"));
    const dependent = (k) => ({
      source: { inline: [configMap("client", { k })] },
      dependsOn: [{ name: "shop" }],
    });
    await put("client", dependent("1"));
    await until("client");
    await ship(JSON.stringify(deployment("web", { fail: "never-ready" })), { wait: false });
    await put("client", dependent("2"));
    await until("client", { reason: "DependencyNotReady" });
    t.expect((await live("ConfigMap", "client")).data).toEqual({ k: "1" });
    await ship(release("2"));
    await until("client");
  });

  it.for([manifest, fleet])("is behind once its tag has moved (%#)", async (owner, t) => {
    const { parent, namespace, run, value } = await stage();
    await registry.push(`${namespace}:1`, { file: release("1") });
    await parent.apply([owner(oci(`${namespace}:1`))]);
    t.expect((await parent.status()).healthy).toBe(true);
    const digest = await registry.push(`${namespace}:1`, { file: release("2") });
    t.expect(behind(await parent.status())).toEqual([
      t.expect.stringContaining(`has moved to ${digest}`),
    ]);
    t.expect(await run("reconcile shop")).toMatchObject({
      code: 0,
      stdout: t.expect.stringMatching(/^\w+\.keelson\.dev\/shop is Ready at /),
    });
    t.expect(await value()).toBe("2");
    t.expect((await parent.status()).healthy).toBe(true);
  });

  it.for([manifest, fleet])("is behind once its chart has a new version (%#)", async (owner, t) => {
    const { parent, namespace, run, value } = await stage();
    const repo = `${registry.host}/${namespace}`;
    const shop = (version) => ({
      "Chart.yaml": chartYaml("shop", version),
      "templates/app.yaml": release(version),
    });
    await pushCharts(repo, shop("1.0.0"));
    const chart = { repo: `oci://${repo}`, name: "shop", version: "1.x", plainHTTP: true };
    await parent.apply([owner({ chart })]);
    t.expect((await parent.status()).healthy).toBe(true);
    await pushCharts(repo, shop("1.1.0"));
    t.expect(behind(await parent.status())).toEqual([
      t.expect.stringContaining("/shop 1.x has moved to 1.1.0@sha256:"),
    ]);
    t.expect(await run("reconcile shop")).toMatchObject({ code: 0 });
    t.expect(await value()).toBe("1.1.0");
    t.expect((await parent.status()).healthy).toBe(true);
  });

  it("has the health of the last check, with a warning, where the registry does not answer", async (t) => {
    const { parent, run } = await stage();
    const own = await startRegistry();
    try {
      await own.push("shop:1", { file: release("1") });
      await parent.apply([manifest({ oci: { ref: `${own.host}/shop:1`, plainHTTP: true } })]);
    } finally {
      await own.stop();
    }
    t.expect(await run("status parent")).toMatchObject({
      code: 0,
      stderr: t.expect.stringMatching(/warning: .* as of its last check.*keelson reconcile/),
    });
  });
});

describe.concurrent("keelson reconcile", () => {
  it("prints the cause while it waits", async (t) => {
    const { ship, start } = await stage();
    await ship(JSON.stringify(deployment("web", { fail: "never-ready" })), { wait: false });
    const child = start("reconcile manifest/shop");
    await eventually(() => t.expect(child.stderr()).toMatch(/Deployment\/.*\/web/));
    await ship(release("2"), { wait: false });
    const { code, stderr } = await child.exited;
    t.expect(code, stderr).toBe(0);
  });

  it("exits 1 at once on drift that is only reported", async (t) => {
    const { ship, run, namespace } = await stage("configMap", (it) =>
      manifest(it, { drift: "Report" }),
    );
    await ship(release("1"));
    const patch = { data: { k: "by hand" } };
    await world.admin.client.patch("ConfigMap", { namespace, name: "app", patch });
    t.expect(await run("reconcile shop")).toMatchObject({
      code: 1,
      stderr: t.expect.stringContaining("Drifted"),
    });
  });

  it("exits 2 unless the name is that of one resource", async (t) => {
    const { parent, run } = await stage();
    const source = { inline: [configMap("app")] };
    await parent.apply([manifest(source, { setName: "other" }), fleet(source)], { wait: false });
    const results = await Promise.all(
      ["none", "shop", "pod/shop"].map((it) => run(`reconcile ${it}`)),
    );
    t.expect(results).toMatchObject(
      ["no Manifest or Fleet none", "say manifest/shop or fleet/shop", "Give NAME"].map((text) => ({
        code: 2,
        stderr: t.expect.stringContaining(text),
      })),
    );
  });
});

describe.concurrent("a Manifest names the members that it has stopped repairing", () => {
  const needsWeb = annotated({
    "config.kubernetes.io/depends-on": "apps/namespaces/NS/Deployment/web",
  });
  it.for([
    ["a refused member", [service("bad", { ports: [{ port: 0 }] }), configMap("a")]],
    [
      "an unhealthy dependency",
      [deployment("web", { fail: "never-ready" }), configMap("a", undefined, needsWeb)],
    ],
  ])("behind %s", async ([, changed], t) => {
    const { put, until, namespace, live } = await stage();
    const inline = (objects) => ({
      source: { inline: JSON.parse(JSON.stringify(objects).replace("NS", namespace)) },
    });
    await put("shop", inline([configMap("a"), configMap("same"), configMap("old")]));
    await until("shop");
    await put("shop", inline([...changed, configMap("same")]));
    await until("shop", { ready: "False" });
    await world.admin.client.delete("ConfigMap", { namespace, name: "a" });
    const { message } = await until("shop", {
      message: t.expect.stringContaining(`applied or repaired: ConfigMap/${namespace}/a\n`),
    });
    t.expect(message).toContain(`cannot be pruned: ConfigMap/${namespace}/old`);
    t.expect(message).not.toContain("same");
    t.expect(await live("ConfigMap", "a")).toBeUndefined();
  });
});
