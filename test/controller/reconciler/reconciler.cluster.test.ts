import { hash } from "node:crypto";
import { expect, it, type TestContext } from "vitest";
import { Reconciler } from "../../../src/controller/index.js";
import { connect } from "../../../src/index.js";
import { binding } from "../../support/controller.js";
import { configMap, widget, widgetCrd } from "../../support/objects.js";
import { grant } from "../../support/rights.js";
import { serviceAccountKubeconfig, sharedSandbox, uniqueName } from "../../support/sandbox.js";
import { eventually, scenario } from "../../support/scenario.js";

const objectsWith = (password: string) => [
  { apiVersion: "v1", kind: "Secret", metadata: { name: "db" }, stringData: { password } },
  configMap("a"),
];

/** An operator of Widgets that has rights in one namespace only, and a Ready Widget. */
async function operator(test: TestContext, settings = {}) {
  const world = await scenario(test);
  const { namespace, admin } = world;
  const crd = widgetCrd(`${uniqueName("own")}.example.com`, { subresources: { status: {} } });
  const kind = { apiVersion: `${crd.spec.group}/v1`, kind: "Widget" };
  await admin.manager.apply([crd], { wait: true });
  const kubeconfig = await serviceAccountKubeconfig(sharedSandbox(), namespace, "operator");
  await grant(admin, binding(namespace, "operator"));
  const cluster = await connect({ kubeconfig });
  const source = { password: "hunter2", rollouts: 0 };
  const warnings: string[] = [];
  let stop: () => Promise<void>;
  const start = () => {
    const stopping = new AbortController();
    const running = new Reconciler(cluster, {
      kind,
      namespace,
      settings: () => settings,
      log: { info() {}, warn: (_, message) => void warnings.push(message) },
      resolveSpec: () => ({ objects: objectsWith(source.password) }),
      postRun: [(_, { isNewRevision }) => void (source.rollouts += Number(isNewRevision))],
    }).run(stopping.signal);
    stop = () => (stopping.abort(), running);
  };
  test.onTestFinished(async () => {
    await stop();
    await cluster.close();
  });
  /** The status after a reconcile that begins after now. */
  const check = async (reason = "Ready") => {
    const at = String(performance.now());
    await world.tamper(kind, "w", {
      metadata: { annotations: { "keelson.dev/reconcile-at": at } },
    });
    return eventually(async () => {
      const { status } = await world.live(kind, "w");
      expect(status).toMatchObject({ lastHandledReconcileAt: at, conditions: [{ reason }] });
      return status;
    });
  };
  await admin.client.create(widget(crd.spec.group, "w", { namespace }));
  start();
  await check();
  const password = async () => atob((await world.live("Secret", "db")).data.password);
  return { ...world, crd, kind, source, start, stop: () => stop(), check, password, warnings };
}

it.concurrent(
  "publishes nothing that depends on a Secret's value, and applies a new one",
  async (test) => {
    const { source, check, password, start, stop, tamper } = await operator(test, {
      drift: "Report",
    });
    const { revision, appliedDigest } = await check();
    await tamper("Secret", "db", { stringData: { password: "by hand" } });
    await check("Drifted");
    source.password = "second";
    expect(await check()).toMatchObject({ revision, appliedDigest, objects: 2 });
    expect(await password()).toBe("second");

    await stop();
    source.password = "third";
    start();
    await check();
    expect(await password()).toBe("third");
  },
);

it.concurrent(
  "replaces the digest that an earlier release stored, with no new revision",
  async (test) => {
    const { source, check, password, start, stop, tamper, kind } = await operator(test, {
      drift: "Report",
    });
    await stop();
    const unsalted = `sha256:${hash("sha256", JSON.stringify(objectsWith("hunter2")))}`;
    await tamper(kind, "w", { status: { revision: unsalted, appliedDigest: unsalted } }, "status");
    await tamper("Secret", "db", { stringData: { password: "by hand" } });
    source.rollouts = 0;
    start();
    expect(JSON.stringify(await check("Drifted"))).not.toContain(unsalted);
    expect([await password(), source.rollouts]).toEqual(["by hand", 0]);
  },
);

it.concurrent(
  "tells a deleted resource from a deleted CRD without the right to read CRDs",
  async (test) => {
    const { admin, namespace, crd, kind, live, check, password } = await operator(test);
    await admin.client.delete(kind, { namespace, name: "w" });
    await eventually(async () => expect(await live(kind, "w")).toBeUndefined());
    expect(await live("Secret", "db")).toBeUndefined();

    await admin.client.create(widget(crd.spec.group, "w", { namespace }));
    await check();
    await admin.client.delete(crd, crd.metadata);
    await eventually(async () =>
      expect(await admin.client.find(crd, crd.metadata)).toBeUndefined(),
    );
    expect(await password()).toBe("hunter2");
  },
);

it.concurrent("deletes nothing under a misspelt setting", async (t) => {
  const settings = {};
  const { admin, kind, namespace, live, warnings } = await operator(t, settings);
  settings.deletion = "orphan";
  await admin.client.delete(kind, { namespace, name: "w" });
  await eventually(() => expect(warnings.join()).toContain('must be "Delete" or "Orphan"'));
  expect(await live("ConfigMap", "a")).toBeDefined();

  settings.deletion = "Orphan";
  await eventually(async () => expect(await live(kind, "w")).toBeUndefined());
  expect(await live("ConfigMap", "a")).toBeDefined();
});
