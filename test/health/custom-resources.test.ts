import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { knownKinds } from "../../src/health/custom/known-kinds.js";
import { meaningOf } from "../../src/health/custom/words.js";
import { healthInContext, healthOf } from "../../src/health/rules.js";
import { withField } from "../../src/objects/field-path.js";

const resource = (groupKind: string, status, spec = {}) => {
  const [kind, ...group] = groupKind.split(".");
  const metadata = { name: "x", generation: 2 };
  return { apiVersion: `${group.join(".")}/v1`, kind, metadata, spec, status };
};
const widget = (status, spec?) => resource("Widget.example.com", status, spec);
/** `Type=Status:Reason@generation`. */
const conditions = (...texts: string[]) => ({
  conditions: texts.map((text) => {
    const [, type, status, reason, generation] = /^(.+)=(\w+)(?::(\w+))?(?:@(\d))?$/.exec(text);
    return { type, status, reason, observedGeneration: generation && Number(generation) };
  }),
});
const pods = { template: { spec: { containers: [{ name: "c" }] } } };
const statusOf = (object) => (healthOf(object).existsOnly ? "exists" : healthOf(object).status);

describe("the words of a status", () => {
  it.each([
    [
      "failure",
      ["Failed", "SYNC_ERROR", "NotReady", "not ready", "red", "NonCompliant", "OutOfSync"],
    ],
    ["underWay", ["Pending", "Rebalancing", "InProgress", "yellow", "New", "Waiting for Pods"]],
    [
      "success",
      ["Running", "NoErrors", "ProvisioningSucceeded", "NewReplicaSetAvailable", "UpToDate"],
    ],
    [undefined, ["Primary", "Redis", "Errand", "Replicating", "Paused", ""]],
  ])("mean %s", (meaning, texts) => {
    expect(texts.map(meaningOf)).toEqual(texts.map(() => meaning));
  });
});

describe("a kind without a rule", () => {
  it.each([
    [{ phase: "Provisioning", message: "disk 1" }, "status.phase is Provisioning: disk 1"],
    [{ phase: "Failed", ...conditions("Ready=True") }, "status.phase is Failed"],
    [{ clusterStatus: { state: "error" } }, "status.clusterStatus.state is error"],
    [{ statuses: { proxy: { state: "Rejected" } } }, "status.statuses.proxy.state is Rejected"],
    [{ phase: "ImagePullBackOff" }, "status.phase is ImagePullBackOff"],
    [{ ready: false }, "status.ready is false"],
    [{ ready: "1/3" }, "status.ready is 1/3"],
    [{ failureMessage: "no quota" }, "status.failureMessage is set: no quota"],
    [conditions("DatabaseAvailable=False:Starting"), "DatabaseAvailable is False: Starting"],
    [conditions("Available=True", "SyncFailed=True"), "SyncFailed is True"],
    [conditions("Upgrading=True"), "Upgrading is True"],
    [conditions("Ready=True", "Synced=False"), "Synced is False"],
    [conditions("Ready=True", "Degraded=True"), "Degraded is True"],
    [conditions("Complete=True:JobFailed"), "Complete is True: JobFailed"],
    [conditions("Available=True@1"), "its conditions are of an earlier generation"],
    [{ ancestors: [conditions("Accepted=False:Conflicted")] }, "Accepted is False: Conflicted"],
    [
      { observedGeneration: "1", phase: "Ready" },
      "its controller has seen generation 1, not yet 2",
    ],
    [{ replicas: 3, readyReplicas: 2 }, "2 of 3 replicas ready"],
    [{ expectedNodes: 3, availableNodes: 1 }, "1 of 3 nodes available"],
  ])("is not healthy with %j", (status, message) => {
    expect(healthOf(widget(status))).toEqual({ status: "InProgress", message });
  });

  it.each([
    [{ phase: "Running" }, "status.phase is Running"],
    [{ phase: "Ready", desiredState: "Stopping" }, "status.phase is Ready"],
    [{ observedGeneration: "8575574967", state: "ok" }, "status.state is ok"],
    [conditions("Available=True", "Progressing=True:RolloutComplete"), "Available is True"],
    [conditions("Available=True", "Degraded=False", "Progressing=False"), "Available is True"],
    [conditions("Available=True", "BackupReady=False:Disabled"), "Available is True"],
    [conditions("Running=False:Finished", "Succeeded=True"), "Succeeded is True"],
    [{ ...conditions("Ready=True", "BackupFailed=True"), backupState: "error" }, "Ready is True"],
    [{ link: "x", dbStatus: "Connected as app:hunter22" }, "status.dbStatus reads as healthy"],
    [conditions("FailoverReady=True"), "FailoverReady is True"],
    [{ replicas: 2, readyReplicas: 2 }, "2 of 2 replicas ready"],
  ])("is healthy with %j", (status, message) => {
    expect(healthOf(widget(status))).toEqual({ status: "Current", message });
  });

  it("forgives a failure that a later success has followed", () => {
    const at = (type, hour) => ({
      type,
      status: "True",
      lastTransitionTime: `2026-01-01T0${hour}:00:00Z`,
    });
    expect(statusOf(widget({ conditions: [at("Failed", 1), at("Ready", 2)] }))).toBe("Current");
    expect(statusOf(widget({ conditions: [at("Failed", 3), at("Ready", 2)] }))).toBe("InProgress");
  });

  it.each([[undefined], [{}], [{ url: "https://example.com" }]])(
    "only exists with %j",
    (status) => {
      expect(healthOf(widget(status))).toMatchObject({
        status: "Current",
        message: expect.stringMatching(/^exists; /),
        existsOnly: true,
      });
    },
  );

  it("is awaited if it runs Pods, unless it only describes them", () => {
    expect(
      [
        widget(undefined, pods),
        widget({ observedGeneration: 2 }, { workers: [pods] }),
        widget({ replicas: 1 }, { ...pods, replicas: 2 }),
        widget(undefined, { ...pods, schedule: "@daily" }),
        widget(undefined, { ...pods, suspend: true }),
        resource("WidgetTemplate.example.com", undefined, pods),
      ].map(statusOf),
    ).toEqual(["InProgress", "InProgress", "InProgress", "exists", "exists", "exists"]);
  });

  it.each([
    [{ selector: "app=web" }],
    [{ replicas: 3, updatedReplicas: 3 }],
    [{ replicas: 3, unavailableReplicas: 3, phase: "Running" }],
    [conditions("Created=True", "Running=False:PodsNotReady")],
  ])("that runs Pods shows no sign of working with %j", (status) => {
    expect(statusOf(widget(status, { ...pods, replicas: 3 }))).toBe("InProgress");
  });

  it("that runs Pods and asks for no replicas may have nothing more to say", () => {
    expect(statusOf(widget({ url: "https://example.com" }, pods))).toBe("exists");
  });

  it("goes by the last entry of a history, and by this generation", () => {
    expect(statusOf(widget(conditions("Ready=True", "Ready=False")))).toBe("InProgress");
    expect(statusOf(widget(conditions("Stalled=True@1")))).toBe("InProgress");
    expect(statusOf(widget(conditions("Stalled=True@2")))).toBe("Failed");
  });

  it("that is suspended fails only on a failure, as nothing will change its status", () => {
    const suspended = (text) => statusOf(widget(conditions(text), { suspend: true }));
    expect(["Stalled=True", "Reconciling=True", "Ready=False:Suspended"].map(suspended)).toEqual([
      "Failed",
      "exists",
      "exists",
    ]);
  });

  it("is judged by what its CRD promises", () => {
    const amid = (object, definition) => healthInContext(object, { definition }).status;
    expect(amid(widget(undefined), { hasScale: true })).toBe("InProgress");
    expect(amid(widget(undefined, pods), { statusFields: [] })).toBe("Current");
    expect(amid(widget(undefined), { printsReady: true })).toBe("InProgress");
    expect(amid(widget(undefined), { printsReady: true, statusFields: [] })).toBe("Current");
    expect(amid(widget({ replicas: 1 }, pods), { statusFields: ["replicas"] })).toBe("Current");
    const statusFields = ["replicas", "readyReplicas"];
    expect(amid(widget({ replicas: 2 }, { replicas: 2 }), { statusFields })).toBe("InProgress");
  });
});

const parentRefs = [{ name: "public" }];
const known = [
  ["Rollout.argoproj.io", undefined, "InProgress"],
  ["Rollout.argoproj.io", { phase: "Degraded" }, "InProgress"],
  ["Rollout.argoproj.io", { phase: "Paused", ...conditions("Available=True") }, "InProgress"],
  ["Rollout.argoproj.io", { phase: "Degraded", abort: true }, "Failed"],
  [
    "Rollout.argoproj.io",
    { phase: "Degraded", abort: true, observedGeneration: "1" },
    "InProgress",
  ],
  ["Rollout.argoproj.io", { phase: "Healthy", observedGeneration: "2" }, "Current"],
  ["Workflow.argoproj.io", { phase: "Running" }, "InProgress"],
  ["Workflow.argoproj.io", { phase: "Error" }, "Failed"],
  ["Workflow.argoproj.io", { phase: "Succeeded" }, "Current"],
  ["Machine.cluster.x-k8s.io", { phase: "Running" }, "Current"],
  ["Certificate.cert-manager.io", undefined, "InProgress"],
  ["HelmRepository.source.toolkit.fluxcd.io", { observedGeneration: -1 }, "InProgress"],
  [
    "HelmRepository.source.toolkit.fluxcd.io",
    { observedGeneration: -1 },
    "exists",
    { type: "oci" },
  ],
  ["Alert.notification.toolkit.fluxcd.io", undefined, "exists"],
  ["HelmRelease.helm.toolkit.fluxcd.io", { observedGeneration: -1 }, "exists", { suspend: true }],
  ["HTTPRoute.gateway.networking.k8s.io", { parents: [] }, "InProgress", { parentRefs }],
  ["HTTPRoute.gateway.networking.k8s.io", undefined, "exists"],
  [
    "HTTPRoute.gateway.networking.k8s.io",
    { parents: [conditions("Accepted=True"), conditions("Accepted=False:NotAllowedByListeners")] },
    "InProgress",
    { parentRefs },
  ],
  [
    "HTTPRoute.gateway.networking.k8s.io",
    { parents: [conditions("Accepted=True", "ResolvedRefs=False:BackendNotFound")] },
    "InProgress",
    { parentRefs },
  ],
  [
    "HTTPRoute.gateway.networking.k8s.io",
    { parents: [conditions("Accepted=False@1"), conditions("Accepted=True@2")] },
    "Current",
    { parentRefs },
  ],
  [
    "HTTPRoute.gateway.networking.k8s.io",
    { parents: [conditions("Accepted=True@2"), conditions("Accepted=False@1")] },
    "InProgress",
    { parentRefs: [...parentRefs, { name: "typo" }] },
  ],
  [
    "Gateway.gateway.networking.k8s.io",
    conditions("Accepted=True@2", "Programmed=False@1"),
    "InProgress",
  ],
  ...[
    ["Synced", "Current"],
    ["OutOfSync", "InProgress"],
  ].map(([status, expected]) => [
    "Application.argoproj.io",
    { health: { status: "Healthy" }, sync: { status }, operationState: { phase: "Failed" } },
    expected,
  ]),
  ["Rollout.argoproj.io", { currentPodHash: "abc" }, "InProgress"],
  [
    "Cluster.postgresql.cnpg.io",
    { ...conditions("Ready=True"), readyInstances: 1 },
    "InProgress",
    { instances: 3 },
  ],
  ["ScaledObject.keda.sh", conditions("Ready=True", "Active=False"), "Current"],
  ["ScaledObject.keda.sh", conditions("Ready=True", "Fallback=True"), "InProgress"],
  ["MachineHealthCheck.cluster.x-k8s.io", { expectedMachines: 2, currentHealthy: 1 }, "InProgress"],
  ["Bucket.s3.aws.example.com", undefined, "InProgress", { forProvider: {} }],
  ["VirtualMachine.kubevirt.io", conditions("Ready=False"), "exists", { runStrategy: "Halted" }],
  ["Prometheus.monitoring.coreos.com", conditions("Available=Degraded"), "InProgress"],
  ["ServiceMonitor.monitoring.coreos.com", undefined, "exists"],
];

describe("a kind with a rule", () => {
  it.each(known)("%s with %j is %s", (kind, status, expected, spec?) => {
    expect(statusOf(resource(kind, status, spec))).toBe(expected);
  });

  // This catches a rule that an earlier one hides, or that the conventions contradict.
  it.each(knownKinds.filter(({ healthy }) => healthy))(
    "can pass its rule: $groups $kinds",
    (rule) => {
      const kind = `${rule.kinds?.[0] ?? "Thing"}.${rule.groups[0].replace("*", "example")}`;
      const fill = (object, tests = {}) =>
        Object.entries(tests).reduce((rest, [key, values]) => {
          const [value] = [values].flat();
          if (/^(spec|status)\./.test(key)) return withField(rest, key.split("."), value);
          const list = [...(rest.status?.conditions ?? []), { type: key, status: value }];
          return withField(rest, ["status", "conditions"], list);
        }, object);
      const fresh = fill(resource(kind, undefined), rule.when);
      expect([statusOf(fresh), statusOf(fill(fresh, rule.healthy))]).toEqual([
        "InProgress",
        "Current",
      ]);
    },
  );
});

it("returns a health status for any content of status", () => {
  const key = fc.constantFrom(
    "phase",
    "state",
    "conditions",
    "parents",
    "type",
    "status",
    "errors",
    "ready",
    "readyReplicas",
    "statuses",
    "observedGeneration",
  );
  const junk = fc.anything({ key, withBigInt: true, withNullPrototype: true, maxDepth: 3 });
  const kinds = fc.constantFrom("Widget.example.com", ...known.map(([kind]) => kind));
  fc.assert(
    fc.property(kinds, junk, junk, (kind, status, spec) => {
      expect(healthOf(resource(kind, status, spec)).message).toMatch(/^(?!.*\[object)./);
    }),
    { seed: 1, numRuns: 3000 },
  );
});
