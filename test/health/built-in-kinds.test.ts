import { expect, it } from "vitest";
import { healthInContext, healthOf } from "../../src/health/rules.js";

const make = (groupKind: string, spec, status, metadata = {}) => {
  const [kind, ...group] = groupKind.split(".");
  const apiVersion = group.length > 0 ? `${group.join(".")}/v1` : "v1";
  return { apiVersion, kind, metadata: { name: "x", ...metadata }, spec, status };
};
const condition = (type, status, more = {}) => ({ conditions: [{ type, status, ...more }] });
const statusOf = (object) => (healthOf(object).existsOnly ? "exists" : healthOf(object).status);

const onDelete = { updateStrategy: { type: "OnDelete" } };
const daemons = (count, more = {}) => ({
  observedGeneration: 1,
  desiredNumberScheduled: count,
  currentNumberScheduled: count,
  numberReady: count,
  numberAvailable: count,
  ...more,
});
const rolled = {
  observedGeneration: 1,
  replicas: 1,
  updatedReplicas: 1,
  readyReplicas: 1,
  availableReplicas: 1,
  ...condition("Available", "True"),
};
const paused = { paused: true, progressDeadlineSeconds: 600 };
const revised = { annotations: { "deployment.kubernetes.io/revision": "1" } };
const waiting = (reason) => [{ name: "c", image: "A B", state: { waiting: { reason } } }];
const autoscaler = "HorizontalPodAutoscaler.autoscaling";
const apiService = "APIService.apiregistration.k8s.io";
const signingRequest = "CertificateSigningRequest.certificates.k8s.io";

it.each([
  ["StatefulSet.apps", { replicas: 3, ...onDelete }, { replicas: 3 }, "InProgress"],
  [
    "StatefulSet.apps",
    { minReadySeconds: 9 },
    { replicas: 1, readyReplicas: 1, currentReplicas: 1 },
    "InProgress",
  ],
  ["DaemonSet.apps", onDelete, daemons(2), "Current"],
  ["DaemonSet.apps", onDelete, daemons(2, { numberReady: 1 }), "InProgress"],
  ["DaemonSet.apps", {}, daemons(2), "InProgress"],
  ["DaemonSet.apps", {}, daemons(0), "exists"],
  ["Deployment.apps", paused, rolled, "Current", revised],
  ["Deployment.apps", paused, { ...rolled, updatedReplicas: 0 }, "Failed", revised],
  ["Deployment.apps", { ...paused, replicas: 2 }, rolled, "InProgress", revised],
  ["Deployment.apps", paused, { observedGeneration: 1 }, "Failed"],
  ["ReplicationController", { replicas: 2 }, { replicas: 2 }, "InProgress"],
  [
    "Pod",
    { containers: [{ image: "A B" }] },
    { phase: "Pending", containerStatuses: waiting("InvalidImageName") },
    "Failed",
  ],
  [
    "Pod",
    { containers: [{ image: "fixed" }] },
    { phase: "Pending", containerStatuses: waiting("InvalidImageName") },
    "InProgress",
  ],
  ["CronJob.batch", { suspend: true }, {}, "exists"],
  [
    "PodDisruptionBudget.policy",
    {},
    condition("DisruptionAllowed", "False", { reason: "SyncFailed" }),
    "exists",
  ],
  ["VolumeAttachment.storage.k8s.io", {}, { attached: false }, "InProgress"],
  ["StorageVersionMigration.storagemigration.k8s.io", {}, condition("Failed", "True"), "Failed"],
  ["Pod", {}, { phase: "Pending", containerStatuses: waiting("ErrImagePull") }, "InProgress"],
  ["Pod", {}, { phase: "Pending", initContainerStatuses: waiting("CrashLoopBackOff") }, "Failed"],
  ["Job.batch", { suspend: true }, {}, "exists"],
  ["Job.batch", { parallelism: 0 }, {}, "exists"],
  ["Job.batch", { suspend: false }, condition("Suspended", "True"), "InProgress"],
  ["PersistentVolumeClaim", {}, { phase: "Bound", ...condition("Resizing", "True") }, "InProgress"],
  [
    "PersistentVolumeClaim",
    {},
    { phase: "Bound", ...condition("FileSystemResizePending", "True") },
    "Current",
  ],
  [
    "PersistentVolumeClaim",
    {},
    { phase: "Bound", allocatedResourceStatuses: { storage: "ControllerResizeInfeasible" } },
    "Failed",
  ],
  ["PersistentVolume", {}, { phase: "Failed" }, "Failed"],
  ["Service", { type: "LoadBalancer", clusterIP: "127.96.0.9" }, {}, "exists"],
  ["Ingress.networking.k8s.io", {}, {}, "exists"],
  [
    "Ingress.networking.k8s.io",
    {},
    { loadBalancer: { ingress: [{ hostname: "a.example" }] } },
    "Current",
  ],
  [autoscaler, {}, condition("AbleToScale", "False", { reason: "FailedGetScale" }), "InProgress"],
  [
    autoscaler,
    {},
    condition("ScalingActive", "False", { message: "missing request for cpu" }),
    "InProgress",
  ],
  [
    autoscaler,
    {},
    condition("ScalingActive", "False", { reason: "FailedGetResourceMetric" }),
    "exists",
  ],
  [autoscaler, {}, condition("ScalingActive", "True"), "Current"],
  [apiService, {}, {}, "InProgress"],
  [apiService, {}, condition("Available", "False"), "InProgress"],
  [apiService, {}, condition("Available", "True"), "Current"],
  [signingRequest, {}, {}, "exists"],
  [signingRequest, {}, condition("Denied", "True"), "Failed"],
  ["FlowSchema.flowcontrol.apiserver.k8s.io", {}, condition("Dangling", "True"), "InProgress"],
])("a %s with %j and %j is %s", (kind, spec, status, expected, metadata?) => {
  expect(statusOf(make(kind, spec, status, metadata))).toBe(expected);
});

it("gives a Deployment a new deadline with each write since the last one passed", () => {
  const ago = (seconds) => new Date(Date.now() - seconds * 1000).toISOString();
  const statusAfter = ({ passed, written, lastWrite = undefined }) => {
    const reason = "ProgressDeadlineExceeded";
    const status = condition("Progressing", "False", { reason, lastUpdateTime: ago(passed) });
    const metadata = { creationTimestamp: ago(9000), managedFields: [{ time: ago(written) }] };
    const object = make("Deployment.apps", { progressDeadlineSeconds: 600 }, status, metadata);
    return healthInContext(object, { lastWrite }).status;
  };
  expect(statusAfter({ passed: 10, written: 610 })).toBe("Failed");
  expect(statusAfter({ passed: 60, written: 10 })).toBe("InProgress");
  expect(statusAfter({ passed: 2000, written: 1000 })).toBe("Failed");
  expect(statusAfter({ passed: 10, written: 610, lastWrite: Date.now() })).toBe("InProgress");
});
