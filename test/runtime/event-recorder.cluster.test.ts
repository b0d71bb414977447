import { expect, it, vi } from "vitest";
import { connect } from "../../src/index.js";
import { EventRecorder } from "../../src/runtime/index.js";
import { configMap } from "../support/objects.js";
import { access, bindingOf, roleOf } from "../support/rights.js";
import { serviceAccountKubeconfig, sharedSandbox, uniqueName } from "../support/sandbox.js";
import { scenario } from "../support/scenario.js";

const synced = { type: "Normal", reason: "Synced", message: "in step" } as const;

async function recording(t, options = {}) {
  const world = await scenario(t);
  const { namespace, cluster, admin } = world;
  const object = await admin.client.create(configMap("a", {}, { namespace }));
  const onError = vi.fn();
  const recorder = new EventRecorder(cluster.client, { component: "demo", onError, ...options });
  const events = async (from = recorder) => {
    await from.flush();
    return (await admin.client.list("Event", { namespace })).items;
  };
  return { ...world, object, onError, recorder, events };
}

it("counts a repeat, and starts anew once the Event has expired", async (t) => {
  const { recorder, object, events, admin, onError } = await recording(t);
  for (let i = 0; i < 3; i++) recorder.record(object, synced);
  const [first, ...others] = await events();
  const involvedObject = { kind: "ConfigMap", name: "a", uid: object.metadata.uid };
  expect(first).toMatchObject({
    ...synced,
    count: 3,
    involvedObject,
    source: { component: "demo" },
  });
  expect(others).toEqual([]);
  await admin.client.delete("Event", first.metadata);
  recorder.record(object, synced);
  expect(await events()).toMatchObject([{ count: 1 }]);
  expect(onError).not.toHaveBeenCalled();
});

it("makes a new Event of a repeat if it may only create", async (t) => {
  const { namespace, object, events, outside, onError } = await recording(t);
  const kubeconfig = await serviceAccountKubeconfig(sharedSandbox(), namespace, "operator");
  const account = { kind: "ServiceAccount", namespace, name: "operator" };
  await outside([roleOf("events", ["create"], ["events"]), bindingOf("events", account)]);
  const limited = await connect({ kubeconfig });
  t.onTestFinished(() => limited.close());
  await access(limited, { verb: "create", resource: "events", namespace });
  const recorder = new EventRecorder(limited.client, { component: "demo", onError });
  recorder.record(object, synced);
  recorder.record(object, synced);
  expect(await events(recorder)).toMatchObject([{ count: 1 }, { count: 1 }]);
  expect(onError).not.toHaveBeenCalled();

  recorder.record(configMap("b", {}, { namespace: "default" }), synced);
  await recorder.flush();
  expect(onError.mock.calls).toMatchObject([[{ code: "Forbidden" }]]);
});

it("combines a flood in few writes, and still takes a warning", async (t) => {
  const { recorder, object, events, link } = await recording(t, { burst: 2 });
  for (let i = 1; i <= 1000; i++) {
    recorder.record(object, { ...synced, reason: `Step${i}`, message: `step ${i}` });
  }
  recorder.record(object, { type: "Warning", reason: "Stuck", message: "stuck" });
  expect((await events()).map((it) => `${it.reason} ${it.count} ${it.message}`).sort()).toEqual([
    "Step1 1 step 1",
    "Step1000 998 (combined from similar events): step 1000",
    "Step2 1 step 2",
    "Stuck 1 stuck",
  ]);
  expect(link.requests.filter(({ path }) => path.includes("/events"))).toHaveLength(5);
});

it("combines nothing without a limit", async (t) => {
  const { recorder, object, events } = await recording(t, { burst: Infinity });
  for (let i = 0; i < 30; i++) recorder.record(object, { ...synced, message: `step ${i}` });
  expect(await events()).toHaveLength(30);
});

it("records for a cluster-scoped object, whatever its name", async (t) => {
  const { recorder, admin, onError } = await recording(t);
  const name = uniqueName("Example:reader");
  recorder.record(
    { apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", metadata: { name } },
    synced,
  );
  await recorder.flush();
  const selection = { namespace: "default", fieldSelector: `involvedObject.name=${name}` };
  expect((await admin.client.list("Event", selection)).items).toMatchObject([synced]);
  expect(onError).not.toHaveBeenCalled();
});
