// What becomes healthy must still be what the run applied, or nothing is pruned.
import { describe, it } from "vitest";
import { annotated, configMap, deployment, using, widget, widgetCrd } from "../support/objects.js";
import { kubectl } from "../support/programs.js";
import { sharedSandbox, uniqueName } from "../support/sandbox.js";
import { actions, eventually, failure, reaction, scenario } from "../support/scenario.js";

const isUnhealthy = ({ type, entry }) => type === "health" && entry.status !== "Current";
const ready = (status) => ({
  status: { conditions: [{ type: "Ready", status }] },
});

/** A run that drops `old`, and waits for a Widget that turns Ready only once `edit` is done. */
async function editing(t, edit, { web = deployment("web", { spec: { replicas: 2 } }) } = {}) {
  const scene = await scenario(t);
  const { set, namespace, outside, tamper } = scene;
  const group = `${uniqueName("g")}.example.com`;
  await outside([widgetCrd(group, { subresources: { status: {} } })]);
  const gate = { ...widget(group, "gate"), spec: { paused: false } };
  const input = [web, configMap("settings"), gate];
  await set.apply([...input, configMap("old")], { wait: false });
  await tamper(gate, "gate", ready("False"), "status");

  const isGate = (event) => isUnhealthy(event) && event.entry.name === "gate";
  const onEvent = reaction(t, isGate, async () => {
    if (typeof edit === "function") await edit({ ...scene, gate });
    else await kubectl(sharedSandbox(), ["-n", namespace, ...edit.split(" ")]);
    await tamper(gate, "gate", ready("True"), "status");
  });
  return { ...scene, input, run: set.apply(input, { onEvent }) };
}

describe.concurrent("an edit during the wait", () => {
  it.for([
    ["set image deployment/web c=example.invalid/app:2", /Deployment.*\.image.*"kubectl-set"/],
    ["scale deployment/web --replicas 0", /Deployment.*changed during the run at \.spec\.replicas/],
    ["scale deployment/web --replicas 1", /Deployment.*\.spec\.replicas by "kubectl"/],
    ['patch configmap/settings -p {"data":{"k":"other"}}', /ConfigMap.*\.data\.k/],
    ['patch configmap/settings -p {"data":null}', /ConfigMap.*\.data\.k/],
    ["delete configmap/settings", /ConfigMap.*was deleted/],
  ])("fails the run, and stops the prune: kubectl %s", async ([edit, cause], t) => {
    const { run, set, input, live } = await editing(t, edit);
    t.expect(await failure(run)).toMatchObject({
      code: "NotHealthy",
      message: t.expect.stringMatching(cause),
    });
    t.expect(await live("ConfigMap", "old")).toBeDefined();
    t.expect(actions(await set.apply(input))["ConfigMap/old"]).toBe("deleted");
  });

  it("fails a release that was undone, though the earlier one is healthy", async (t) => {
    const { set, namespace, live } = await scenario(t);
    await set.apply([deployment("web"), configMap("old")]);
    const onEvent = reaction(t, isUnhealthy, async () => {
      await eventually(async () =>
        t.expect((await live("Deployment", "web")).status.observedGeneration).toBe(2),
      );
      await kubectl(sharedSandbox(), ["-n", namespace, "rollout", "undo", "deployment/web"]);
    });
    const error = await failure(
      set.apply([deployment("web", { fail: "image-pull" })], { onEvent }),
    );
    t.expect(error.message).toMatch(/Deployment.*was changed during the run.*annotations/);
    t.expect(await live("ConfigMap", "old")).toBeDefined();
  });

  it("fails a release that only removed a variable, if an undo brings that back", async (t) => {
    const { set, namespace, live, outside } = await scenario(t);
    const web = (...names) =>
      using(deployment("web"), {}, { env: names.map((name) => ({ name, value: "1" })) });
    await set.apply([web("A", "DB_URL"), configMap("old")]);
    // The new Pod cannot be created, so the rollout stalls.
    const spec = { hard: { pods: "1" } };
    await outside([{ apiVersion: "v1", kind: "ResourceQuota", metadata: { name: "q" }, spec }]);
    await eventually(async () =>
      t.expect((await live("ResourceQuota", "q")).status.used.pods).toBe("1"),
    );
    const onEvent = reaction(t, isUnhealthy, async () => {
      await eventually(async () =>
        t.expect((await live("Deployment", "web")).status.observedGeneration).toBe(2),
      );
      await kubectl(sharedSandbox(), ["-n", namespace, "rollout", "undo", "deployment/web"]);
    });
    const error = await failure(set.apply([web("A")], { onEvent }));
    t.expect(error.message).toMatch(/Deployment.*was changed during the run by "kubectl/);
    t.expect(await live("ConfigMap", "old")).toBeDefined();
  });

  const ignoring = annotated({ "keelson.dev/ignore": "/spec/replicas" });
  const byOperator = (patch) => (scene) =>
    scene.admin.client.patch(scene.gate, {
      namespace: scene.namespace,
      name: "gate",
      patch,
      fieldManager: "widget-operator",
    });
  it.for([
    ["an undeclared field", "label configmap/settings team=a", {}],
    ["a restart", "rollout restart deployment/web", {}],
    [
      "an ignored field",
      "scale deployment/web --replicas 1",
      { web: deployment("web", { metadata: ignoring, spec: { replicas: 2 } }) },
    ],
    ["a field that a controller sets", byOperator({ spec: { paused: true } }), {}],
    ["a zero value that a controller drops", byOperator({ spec: { paused: null } }), {}],
  ])("passes if it concerns %s", async ([, edit, options], t) => {
    const { run } = await editing(t, edit, options);
    t.expect(actions(await run)["ConfigMap/old"]).toBe("deleted");
  });
});
