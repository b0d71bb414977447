import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { KubeClient } from "../../src/client/kube-client.js";
import { loadConfig } from "../../src/client/config/kubeconfig.js";
import { freshNamespace, sharedSandbox, uniqueName } from "../support/sandbox.js";

let client;
let namespace;
beforeAll(async () => {
  client = new KubeClient(await loadConfig({ kubeconfig: sharedSandbox().kubeconfig }));
  namespace = await freshNamespace();
});
afterAll(() => client.close());

const containers = [{ name: "app", image: "app:1" }];
const failing = (fail) => (fail ? { "sandbox.keelson.dev/fail": fail } : {});

async function create(apiVersion, kind, spec, annotations = {}) {
  const name = uniqueName("it");
  await client.create({ apiVersion, kind, metadata: { name, namespace, annotations }, spec });
  const read = () => client.find(kind, { name, namespace });
  return {
    read,
    status: async () => (await read()).status,
    patch: (patch) => client.patch(kind, { name, namespace, patch, type: "merge" }),
    delete: () => client.delete(kind, { name, namespace }),
  };
}

function workload(kind) {
  const labels = { app: uniqueName("app") };
  const spec = {
    nodeSelector: { "kubernetes.io/os": "linux" },
    initContainers: [
      { name: "prepare", image: "prepare" },
      { name: "sidecar", image: "sidecar", restartPolicy: "Always" },
    ],
    containers,
  };
  const template = { metadata: { labels }, spec };
  return create("apps/v1", kind, { selector: { matchLabels: labels }, template });
}

const condition = (fields) => ({
  conditions: expect.arrayContaining([expect.objectContaining(fields)]),
});
const ready = condition({ type: "Ready", status: "True" });
const waiting = (reason) => ({ containerStatuses: [{ state: { waiting: { reason } } }] });

describe.concurrent("the simulated node", () => {
  it.for([
    ["Deployment", { availableReplicas: 1, updatedReplicas: 1, replicas: 1 }],
    ["StatefulSet", { availableReplicas: 1, updatedReplicas: 1, replicas: 1 }],
    ["DaemonSet", { numberAvailable: 1, updatedNumberScheduled: 1 }],
  ])("rolls a %s out, and over to a new version", async ([kind, done], { expect }) => {
    const { status, patch } = await workload(kind);
    await expect.poll(status).toMatchObject(done);
    await patch({ spec: { template: { metadata: { annotations: { version: "2" } } } } });
    await expect.poll(status).toMatchObject({ ...done, observedGeneration: 2 });
  });

  it("gives a Pod no address, and completes its graceful deletion", async ({ expect }) => {
    const pod = await create("v1", "Pod", { containers, terminationGracePeriodSeconds: 3600 });
    await expect.poll(pod.status).toMatchObject({ phase: "Running", ...ready });
    expect(await pod.status()).not.toHaveProperty("podIP");
    await pod.delete();
    await expect.poll(pod.read).toBeUndefined();
  });

  it.for([
    [undefined, "Complete"],
    ["error", "Failed"],
  ])("ends a Job whose Pod is annotated %s as %s", async ([fail, type], { expect }) => {
    const spec = { containers, restartPolicy: "Never" };
    const template = { metadata: { annotations: failing(fail) }, spec };
    const job = await create("batch/v1", "Job", { template, backoffLimit: 0 });
    await expect.poll(job.status).toMatchObject(condition({ type, status: "True" }));
  });

  it.for([
    ["image-pull", { phase: "Pending", ...waiting("ImagePullBackOff") }],
    ["crash-loop", { phase: "Running", ...waiting("CrashLoopBackOff") }],
    ["error", { phase: "Running", ...waiting("CrashLoopBackOff") }],
    ["unschedulable", { phase: "Pending", ...condition({ reason: "Unschedulable" }) }],
    ["never-ready", { phase: "Running", ...condition({ type: "Ready", status: "False" }) }],
    ["a typo", waiting("CreateContainerConfigError")],
  ])("holds back a Pod annotated %s until that is removed", async ([fail, held], { expect }) => {
    const pod = await create("v1", "Pod", { containers }, failing(fail));
    await expect.poll(pod.status).toMatchObject(held);
    await pod.patch({ metadata: { annotations: null } });
    await expect.poll(pod.status).toMatchObject(ready);
  });

  it("binds only a claim with no class, and removes the volume after it", async ({ expect }) => {
    const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    const classy = await create("v1", "PersistentVolumeClaim", { ...spec, storageClassName: "x" });
    const plain = await create("v1", "PersistentVolumeClaim", spec);
    await expect.poll(plain.status).toMatchObject({ phase: "Bound" });
    expect(await classy.status()).toMatchObject({ phase: "Pending" });

    const name = (await plain.read()).spec.volumeName;
    await plain.delete();
    await expect.poll(() => client.find("PersistentVolume", { name })).toBeUndefined();
  });
});
