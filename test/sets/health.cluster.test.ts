// A set is healthy only if it works, and nothing that it replaces is pruned before.
import { describe, it } from "vitest";
import { connect, readyAtCurrentGeneration } from "../../src/index.js";
import {
  annotated,
  configMap,
  deployment,
  job,
  secret,
  service,
  using,
  widget,
  widgetCrd,
} from "../support/objects.js";
import { kubectl } from "../support/programs.js";
import { ownSandbox, sharedSandbox, uniqueName } from "../support/sandbox.js";
import { actions, eventually, failure, scenario } from "../support/scenario.js";

/** The health entry that an apply waits on, once it matches. The apply is then stopped. */
async function heldUpBy(set, objects, pattern: RegExp, options = {}) {
  const stop = new AbortController();
  let found;
  const onEvent = ({ type, entry }) => {
    if (type !== "health" || entry.status === "Current" || !pattern.test(entry.message)) return;
    found = entry;
    stop.abort();
  };
  const error = await failure(set.apply(objects, { ...options, onEvent, signal: stop.signal }));
  if (!found) throw error;
  return found;
}

const address = { status: { loadBalancer: { ingress: [{ ip: "127.0.0.9" }] } } };
const balancer = (name) => service(name, { type: "LoadBalancer" });
const newGroup = () => `${uniqueName("g")}.example.com`;

describe.concurrent("a custom resource", () => {
  const scale = { specReplicasPath: ".spec.size", statusReplicasPath: ".status.replicas" };
  it.for([
    ["a Pod template", { status: {} }, { template: deployment("w").spec.template }],
    ["a scale subresource", { status: {}, scale }, { size: 1 }],
  ])(
    "with %s is awaited, and its predecessor stays meanwhile",
    async ([, subresources, spec], t) => {
      const { set, outside, tamper, live } = await scenario(t);
      const group = newGroup();
      await outside([widgetCrd(group, { subresources })]);
      await set.apply([deployment("web")]);
      const next = { ...widget(group, "web"), spec };
      await heldUpBy(set, [next], /no status yet/);
      await tamper(next, "web", { status: { phase: "Degraded" } }, "status");
      await heldUpBy(set, [next], /status.phase is Degraded/);
      t.expect((await set.status()).healthy).toBe(false);
      t.expect(await live("Deployment", "web")).toBeDefined();

      await tamper(next, "web", { status: { phase: "Healthy" } }, "status");
      t.expect(actions(await set.apply([next]))["Deployment/web"]).toBe("deleted");
    },
  );

  it("that never gets a status is reported to exist, though its schema has room for one", async (t) => {
    const { set } = await scenario(t);
    const group = newGroup();
    const status = { type: "object", properties: { phase: { type: "string" } } };
    const openAPIV3Schema = {
      type: "object",
      properties: { status },
      "x-kubernetes-preserve-unknown-fields": true,
    };
    const crd = widgetCrd(group, { subresources: { status: {} }, schema: { openAPIV3Schema } });
    const { entries } = await set.apply([crd, widget(group, "w")]);
    t.expect(entries[1]).toMatchObject({ status: "Current", existsOnly: true });
  });

  it("that replaces one of its kind with a status is awaited for its own", async (t) => {
    const { set, outside, tamper, live } = await scenario(t);
    const group = newGroup();
    await outside([widgetCrd(group)]);
    const [old, next] = [widget(group, "old"), widget(group, "new")];
    await set.apply([old]);
    await tamper(old, "old", { status: { phase: "Ready" } });
    await heldUpBy(set, [next], /replaces one of its kind/);
    t.expect(await live(old, "old")).toBeDefined();
    await tamper(next, "new", { status: { phase: "Ready" } });
    t.expect(actions(await set.apply([next]))["Widget/old"]).toBe("deleted");
  });

  it.for([
    ["Ready", false],
    ["Stalled", false],
    ["Ready", true],
    ["Stalled", true],
  ])(
    "is not judged at once by %s from before the write (check: %s)",
    async ([type, isChecked], t) => {
      const { outside, tamper, link, namespace } = await scenario(t);
      const group = newGroup();
      await outside([widgetCrd(group, { subresources: { status: {} } })]);
      const has = (it) => `status.conditions.exists(c, c.type == '${it}')`;
      const check = {
        apiVersion: `${group}/v1`,
        kind: "Widget",
        current: has("Ready"),
        failed: has("Stalled"),
      };
      const cluster = await connect({
        kubeconfig: link.kubeconfig,
        healthChecks: isChecked ? [check] : [],
      });
      t.onTestFinished(() => cluster.close());
      const set = cluster.objectSet("shop", { namespace });
      const object = widget(group, "w");
      await set.apply([object], { wait: false });
      await tamper(object, "w", { status: { conditions: [{ type, status: "True" }] } }, "status");

      const found = await heldUpBy(set, [{ ...object, spec: { size: 3 } }], /./);
      t.expect(found.status).toBe("InProgress");
    },
  );

  it("that replaces a broken one need only exist", async (t) => {
    const { set, outside, tamper } = await scenario(t);
    const group = newGroup();
    await outside([widgetCrd(group)]);
    await set.apply([widget(group, "old")]);
    await tamper(widget(group, "old"), "old", { status: { error: "no quota" } });
    t.expect(actions(await set.apply([widget(group, "new")]))["Widget/old"]).toBe("deleted");
  });

  it("does not quote the value that the run has replaced", async (t) => {
    const { set, tamper } = await scenario(t);
    const group = newGroup();
    const objects = (password) => [
      widgetCrd(group),
      widget(group, "w"),
      secret("login", { password }),
    ];
    await set.apply(objects("hunter22"));
    await tamper(widget(group, "w"), "w", { status: { phase: "Error", message: "no hunter22" } });
    t.expect((await heldUpBy(set, objects("rotated9"), /Error/)).message).toMatch(/no \*\*\*$/);
  });

  it("does not quote a Secret of the set", async (t) => {
    const { set, tamper } = await scenario(t);
    const group = newGroup();
    const login = { kind: "Secret", metadata: { name: "login" }, stringData: { pw: "hunter22" } };
    await set.apply([widgetCrd(group), widget(group, "w"), login]);
    const conditions = [{ type: "Ready", status: "False", message: "refused hunter22" }];
    await tamper(widget(group, "w"), "w", { status: { conditions } });
    t.expect((await set.status()).entries.at(-1).message).toBe("refused ***");
  });
});

describe.concurrent("an inactive object", () => {
  const ingress = (name) => ({
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    metadata: { name },
    spec: { defaultBackend: { service: { name: "web", port: { number: 80 } } } },
  });
  it.for([
    ["Service", balancer],
    ["Ingress", ingress],
  ])("is awaited if it is a %s that replaces one with an address", async ([kind, make], t) => {
    const { set, tamper, live } = await scenario(t);
    t.expect((await set.apply([make("old")])).entries[0].existsOnly).toBe(true);
    await tamper(kind, "old", address, "status");
    await heldUpBy(set, [make("new")], /replaces one that has/);
    await heldUpBy(set, [make("new")], /replaces one that has/);
    t.expect((await set.status()).healthy).toBe(false);
    t.expect(await live(kind, "old")).toBeDefined();

    await tamper(kind, "new", address, "status");
    t.expect(actions(await set.apply([make("new")]))[`${kind}/old`]).toBe("deleted");
  });

  it("is awaited if it is a load balancer that a controller has taken on", async (t) => {
    const { set, tamper } = await scenario(t);
    await set.apply([balancer("web")]);
    const finalizers = ["service.kubernetes.io/load-balancer-cleanup"];
    await tamper("Service", "web", { metadata: { finalizers } });
    t.expect((await set.status()).healthy).toBe(false);
    await tamper("Service", "web", { metadata: { finalizers: null } });
  });

  const daemonSet = (name, nodeSelector, metadata = {}) => ({
    ...using(deployment(name, { metadata }), { nodeSelector }),
    kind: "DaemonSet",
  });
  const [linux, mistyped] = [{ "kubernetes.io/os": "linux" }, { "kubernetes.io/os": "linus" }];

  it("fails if it is a DaemonSet that lost its nodes, until that is fixed or accepted", async (t) => {
    const { set } = await scenario(t);
    await set.apply([daemonSet("agent", linux), daemonSet("gpu", { gpu: "true" })]);
    const apply = (...args) =>
      set.apply([daemonSet("agent", ...args), daemonSet("gpu", { gpu: "true" })]);
    for (let run = 0; run < 2; run++) {
      t.expect((await failure(apply(mistyped))).message).toMatch(
        /agent: failed: it matches no node/,
      );
    }
    t.expect((await set.status()).healthy).toBe(false);
    await apply(linux);
    await apply(mistyped, annotated({ "keelson.dev/wait": "false" }));
    await apply(mistyped);
  });

  it("fails if it is a DaemonSet with no nodes that replaces one with Pods", async (t) => {
    const { set, live } = await scenario(t);
    await set.apply([daemonSet("old", linux)]);
    t.expect((await failure(set.apply([daemonSet("new", mistyped)]))).code).toBe("NotHealthy");
    t.expect(await live("DaemonSet", "old")).toBeDefined();
  });

  it("holds back what depends on it if it is a suspended Job", async (t) => {
    const { set, live, namespace } = await scenario(t);
    const needs = annotated({
      "config.kubernetes.io/depends-on": `batch/namespaces/${namespace}/Job/migrate`,
    });
    const objects = (suspend) => [
      job("migrate", { spec: { suspend } }),
      configMap("after", undefined, needs),
    ];
    await heldUpBy(set, objects(true), /suspended, and another object depends on it/);
    t.expect(await live("ConfigMap", "after")).toBeUndefined();
    t.expect(actions(await set.apply(objects(false)))["ConfigMap/after"]).toBe("created");
  });
});

describe.concurrent("a Deployment", () => {
  it("is rolled back though the failed rollout's deadline still shows", async (t) => {
    const { set, live } = await scenario(t);
    const good = deployment("web", { spec: { progressDeadlineSeconds: 60 } });
    await set.apply([good]);
    const bad = deployment("web", { fail: "image-pull", spec: { progressDeadlineSeconds: 2 } });
    t.expect((await failure(set.apply([bad]))).message).toMatch(
      /^1 object .*ProgressDeadlineExceeded/,
    );

    // A write that starts no rollout leaves the old condition in place for certain.
    const extended = { ...bad, spec: { ...bad.spec, progressDeadlineSeconds: 600 } };
    t.expect((await heldUpBy(set, [extended], /replica/)).status).toBe("InProgress");
    t.expect((await live("Deployment", "web")).status.conditions).toContainEqual(
      t.expect.objectContaining({ reason: "ProgressDeadlineExceeded" }),
    );
    await set.apply([good]);
  });

  it("that is paused fails at once if it has a change to roll out, and not otherwise", async (t) => {
    const { set, tamper } = await scenario(t);
    await set.apply([deployment("web")]);
    await tamper("Deployment", "web", { spec: { paused: true } });
    await set.apply([deployment("web")]);
    const error = await failure(set.apply([deployment("web", { image: "example.invalid/app:2" })]));
    t.expect(error.message).toMatch(/^1 object .*paused.*kubectl rollout resume/);
  });
});

const autoscalerOf = (name) => ({
  apiVersion: "autoscaling/v2",
  kind: "HorizontalPodAutoscaler",
  metadata: { name: "web" },
  spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name }, maxReplicas: 2 },
});

describe.concurrent("an autoscaler", () => {
  it("is awaited if its target does not exist, whatever its status said before", async (t) => {
    const { set, tamper } = await scenario(t);
    await heldUpBy(set, [deployment("web"), autoscalerOf("wbe")], /wbe/);
    const conditions = [{ type: "ScalingActive", status: "True" }];
    await tamper("HorizontalPodAutoscaler", "web", { status: { conditions } }, "status");
    await heldUpBy(set, [deployment("web"), autoscalerOf("ewb")], /ewb/);
  });

  it("fails if its target is about to be pruned", async (t) => {
    const { set, live } = await scenario(t);
    await set.apply([deployment("web"), autoscalerOf("web")]);
    const error = await failure(set.apply([deployment("renamed"), autoscalerOf("web")]));
    t.expect(error.message).toMatch(/target .*web has left the input/);
    t.expect(await live("Deployment", "web")).toBeDefined();
  });
});

describe.concurrent("a workload that was stopped by hand", () => {
  const workload = (kind, image) => ({ ...deployment("web", { image }), kind });
  it.for([
    ["Deployment", { replicas: 0 }, /scaled to zero by hand/],
    [
      "StatefulSet",
      { updateStrategy: { rollingUpdate: { partition: 1 } } },
      /partition that was set by hand/,
    ],
    [
      "DaemonSet",
      { template: { spec: { nodeSelector: { off: "x" } } } },
      /nodeSelector was set by hand/,
    ],
  ])("does not pass a release: %s", async ([kind, spec, cause], t) => {
    const { set, namespace } = await scenario(t);
    const release = (image) => [
      workload(kind, image),
      ...(kind === "Deployment" ? [autoscalerOf("web")] : []),
    ];
    await set.apply(release("example.invalid/app:1"));
    await kubectl(sharedSandbox(), [
      "-n",
      namespace,
      "patch",
      `${kind}/web`,
      "-p",
      JSON.stringify({ spec }),
    ]);
    t.expect((await failure(set.apply(release("example.invalid/app:2")))).message).toMatch(cause);
    t.expect((await set.status()).healthy).toBe(false);
  });

  it("fails when kubectl scale takes it from its autoscaler, which records no manager", async (t) => {
    const { set, namespace } = await scenario(t);
    const objects = [deployment("web"), autoscalerOf("web")];
    await set.apply(objects);
    await kubectl(sharedSandbox(), ["-n", namespace, "scale", "deployment/web", "--replicas=0"]);
    t.expect((await failure(set.apply(objects))).message).toMatch(/scaled to zero by hand/);
  });

  it("passes once the input declares what was set", async (t) => {
    const { set, namespace } = await scenario(t);
    const nodeSelector = { off: "x" };
    await set.apply([workload("DaemonSet")]);
    const patch = JSON.stringify({ spec: { template: { spec: { nodeSelector } } } });
    await kubectl(sharedSandbox(), ["-n", namespace, "patch", "daemonset/web", "-p", patch]);
    const { entries } = await set.apply([using(workload("DaemonSet"), { nodeSelector })]);
    t.expect(entries[0]).toMatchObject({ status: "Current", existsOnly: true });
  });

  it("passes at zero replicas if no autoscaler was to scale it", async (t) => {
    const { set, namespace } = await scenario(t);
    await set.apply([deployment("web")]);
    await kubectl(sharedSandbox(), ["-n", namespace, "scale", "deployment/web", "--replicas=0"]);
    t.expect((await set.apply([deployment("web")])).entries[0].status).toBe("Current");
  });
});

describe.concurrent("a Job", () => {
  it("that failed earlier says how to run it again", async (t) => {
    const { set, namespace } = await scenario(t);
    const objects = [job("migrate", { fail: "error" })];
    await failure(set.apply(objects));
    t.expect((await failure(set.apply(objects))).message).toContain(
      `kubectl delete job migrate -n ${namespace}`,
    );
  });

  const expiring = job("migrate", { spec: { ttlSecondsAfterFinished: 0 } });
  /** The server no longer has the history that would show how a Job ended. */
  const historyExpired =
    (link) =>
    ({ path }) => {
      if (
        !/jobs\?.*watch=.*resourceVersion=/.test(path) ||
        link.requests.at(-2).path.includes("/jobs?")
      )
        return;
      return { status: 410, body: { kind: "Status", code: 410, reason: "Expired" } };
    };

  it("that its TTL removed unseen is Unknown and stops the prune, until it is run again", async (t) => {
    const { set, link, live } = await scenario(t);
    await set.apply([deployment("old")]);
    await set.apply([expiring], { wait: false, prune: false });
    await eventually(async () => t.expect(await live("Job", "migrate")).toBeUndefined());
    link.intercept(historyExpired(link));

    const error = await failure(set.apply([expiring]));
    t.expect(error).toMatchObject({
      code: "NotHealthy",
      message: t.expect.stringMatching(/^1 .*--recreate/),
    });
    t.expect(error.changes.entries[0].status).toBe("Unknown");
    t.expect((await set.status({ wait: true })).healthy).toBe(false);
    t.expect(await live("Deployment", "old")).toBeDefined();
    t.expect(
      actions(await set.apply([expiring], { recreate: true, wait: false, prune: false }))[
        "Job/migrate"
      ],
    ).toBe("unchanged");

    link.intercept(historyExpired(link));
    const onEvent = ({ phase }) => phase === "apply" && link.intercept();
    t.expect(actions(await set.apply([expiring], { recreate: true, onEvent }))).toEqual({
      "Job/migrate": "created",
      "Deployment/old": "deleted",
    });
  });

  it("is remembered as complete by whichever run sees that first", async (t) => {
    const { set, link, live } = await scenario(t);
    await set.apply([expiring], { wait: false });
    await eventually(async () => t.expect(await live("Job", "migrate")).toBeUndefined());
    await set.apply([expiring], { wait: false });
    link.forbid(historyExpired(link));
    t.expect((await set.apply([expiring])).entries[0]).toMatchObject({
      action: "unchanged",
      status: "Current",
    });
  });
});

describe.concurrent("status", () => {
  async function checkedBy(t, checks) {
    const context = await scenario(t);
    const { namespace, outside, link } = context;
    const group = newGroup();
    await outside([widgetCrd(group)]);
    const kind = { apiVersion: `${group}/v1`, kind: "Widget" };
    const checking = await connect({ kubeconfig: link.kubeconfig, healthChecks: checks(kind) });
    t.onTestFinished(() => checking.close());
    const objects = [widget(group, "w")];
    const checked = checking.objectSet("shop", { namespace });
    await checked.apply(objects, { wait: false });
    const health = async (set = context.set) => (await set.status()).entries[0].status;
    return { ...context, kind, objects, checked, health };
  }

  it("uses the CEL checks of the last apply", async (t) => {
    const { set, kind, objects, checked, health, tamper, link } = await checkedBy(t, (kind) => [
      { ...kind, current: "status.colour == 'blue'" },
    ]);
    t.expect(await health()).toBe("InProgress");
    link.requests.length = 0;
    await checked.apply(objects, { wait: false });
    t.expect(link.writes()).toEqual([]);
    await tamper(kind, "w", { status: { colour: "blue", phase: "Failed" } });
    t.expect(await health()).toBe("Current");
    await set.apply(objects, { wait: false });
    t.expect(await health()).toBe("InProgress");
  });

  it("uses readyAtCurrentGeneration likewise", async (t) => {
    const { health } = await checkedBy(t, (kind) => readyAtCurrentGeneration([kind]));
    t.expect(await health()).toBe("InProgress");
  });

  it("cannot vouch for what a function judged, unless it is given one", async (t) => {
    const check = () => ({ status: "Current", message: "fine" });
    const { set, checked, health } = await checkedBy(t, (kind) => [{ ...kind, check }]);
    t.expect((await set.status({ wait: true })).entries[0].status).toBe("Unknown");
    t.expect(await health(checked)).toBe("Current");
  });

  it("fails a member that another set has adopted", async (t) => {
    const { set, cluster, namespace } = await scenario(t);
    await set.apply([configMap("a"), configMap("b")]);
    await cluster.objectSet("other", { namespace }).apply([configMap("b")], { adopt: true });
    t.expect(await set.status({ wait: true })).toMatchObject({
      healthy: false,
      entries: [
        { status: "Current" },
        { status: "Failed", message: t.expect.stringContaining("/other") },
      ],
    });
  });

  it("fails a member that the last apply did not get to write", async (t) => {
    const { set, link } = await scenario(t);
    await set.apply([configMap("a")]);
    link.intercept(({ method, path }) => {
      if (method === "PATCH" && /configmaps\/a\?(?!.*dryRun)/.test(path)) return { status: 403 };
    });
    t.expect(
      (await failure(set.apply([configMap("a", { k: "new" })]))).changes.entries,
    ).toMatchObject([{ name: "a", action: "failed", reason: "Forbidden" }]);
    link.intercept();
    t.expect((await set.status({ wait: true })).healthy).toBe(false);
    await set.apply([configMap("a", { k: "new" })]);
    t.expect((await set.status()).healthy).toBe(true);
  });

  it("does not count what has left the input", async (t) => {
    const { set } = await scenario(t);
    await set.apply([deployment("broken", { fail: "never-ready" })], { wait: false });
    await set.apply([configMap("a")], { prune: false });
    t.expect((await set.status()).healthy).toBe(true);
  });
});

describe("an APIService", () => {
  const sandbox = ownSandbox({ controllerManager: false });
  it("that does not answer is not healthy", async (t) => {
    const { set, namespace } = await scenario(t, sandbox());
    const spec = {
      group: "dead.example.com",
      version: "v1",
      groupPriorityMinimum: 1,
      versionPriority: 1,
      service: { namespace, name: "none" },
    };
    const api = {
      apiVersion: "apiregistration.k8s.io/v1",
      kind: "APIService",
      metadata: { name: "v1.dead.example.com" },
      spec,
    };
    await heldUpBy(set, [api], /its API does not answer: ServiceNotFound/);
    t.expect((await set.status()).healthy).toBe(false);
  });
});
