// A workload keeps its replicas when it is adopted, recreated or renamed.
import { describe, it } from "vitest";
import { annotated, deployment, service, statefulSet, using } from "../support/objects.js";
import { timingOutAt } from "../support/deadline.js";
import { actions, eventually, failure, outcomes, scenario } from "../support/scenario.js";

const noWait = { wait: false };
const autoscaler = (name, target) => ({
  apiVersion: "autoscaling/v2",
  kind: "HorizontalPodAutoscaler",
  metadata: { name },
  spec: {
    scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: target },
    maxReplicas: 9,
  },
});

async function scaled(t, input) {
  const scene = await scenario(t);
  await scene.set.apply(input);
  await scene.tamper("Deployment", "web", { spec: { replicas: 3 } }, "scale");
  const replicasOf = async (name) => (await scene.live("Deployment", name)).spec.replicas;
  return { ...scene, replicasOf };
}

describe.concurrent("a recreation", () => {
  function reselected(object) {
    const next = structuredClone(object);
    next.spec.selector.matchLabels = next.spec.template.metadata.labels = { app: "next" };
    return next;
  }

  it("says that Pods will stop, and leaves to others what was theirs", async (t) => {
    const metadata = annotated({ "keelson.dev/ignore": "/spec/minReadySeconds" });
    const web = deployment("web", { metadata, spec: { minReadySeconds: 0 } });
    const { set, tamper, live } = await scaled(t, [web]);
    await tamper("Deployment", "web", { spec: { minReadySeconds: 1 } });
    const next = reselected(web);
    t.expect((await failure(set.plan([next]))).message).toContain("(its Pods will stop");
    t.expect((await set.plan([next], { recreate: true })).entries[0]).toMatchObject({
      action: "recreated",
      message: "its Pods will stop before new ones start",
    });
    await set.apply([next], { recreate: true, ...noWait });
    t.expect(outcomes(await set.plan([next], { verify: true }))).toEqual({});
    await set.apply([using(next, {}, { image: "example.invalid/app:2" })], noWait);
    t.expect((await live("Deployment", "web")).spec).toMatchObject({
      replicas: 3,
      minReadySeconds: 1,
    });
  });

  it("keeps the replicas though a finalizer holds the old object past the run", async (t) => {
    const { set, tamper, replicasOf, live } = await scaled(t, [deployment("web")]);
    await tamper("Deployment", "web", { metadata: { finalizers: ["example.com/hold"] } });
    const next = [reselected(deployment("web"))];
    const stop = new AbortController();
    const onEvent = ({ type }) => type === "waiting" && stop.abort();
    await failure(set.apply(next, { recreate: true, onEvent, signal: stop.signal }));
    await tamper("Deployment", "web", { metadata: { finalizers: null } });
    await eventually(async () => t.expect(await live("Deployment", "web")).toBeUndefined());
    await set.apply(next, noWait);
    t.expect(await replicasOf("web")).toBe(3);
  });
});

describe.concurrent("a renamed workload", () => {
  it("starts at the old count with another image too, if it is the only one", async (t) => {
    const { set, replicasOf } = await scaled(t, [deployment("web"), autoscaler("web", "web")]);
    const next = [
      deployment("shop", { image: "mirror.invalid/shop:1" }),
      autoscaler("shop", "shop"),
    ];
    await set.apply(next, { maxDeletes: 2, ...noWait });
    t.expect(await replicasOf("shop")).toBe(3);
  });

  it("is not taken for one of another kind, and starts within its autoscaler's limit", async (t) => {
    const { set } = await scaled(t, [deployment("web"), autoscaler("web", "web")]);
    const startOf = async (workload, maxReplicas) => {
      const scaler = autoscaler("db", "db");
      Object.assign(scaler.spec, { maxReplicas }).scaleTargetRef.kind = workload.kind;
      return (await set.plan([workload, scaler], { maxDeletes: 2 })).entries[0].after.spec.replicas;
    };
    t.expect([await startOf(statefulSet("db"), 9), await startOf(deployment("db"), 2)]).toEqual([
      undefined,
      2,
    ]);
  });

  it("does not get its Service's traffic from a retry once it has failed", async (t) => {
    const { set, live } = await scenario(t);
    await set.apply([deployment("old"), service("web", { selector: { app: "old" } })]);
    const broken = deployment("new", { fail: "image-pull", spec: { progressDeadlineSeconds: 1 } });
    const next = [broken, service("web", { selector: { app: "new" } })];
    for (let run = 0; run < 2; run++)
      t.expect((await failure(set.apply(next))).code).toBe("NotHealthy");
    t.expect((await live("Service", "web")).spec.selector).toEqual({ app: "old" });
  });

  it("gets its Service's traffic only once it is healthy, however many runs that takes", async (t) => {
    const { set, live } = await scenario(t);
    const release = (app, fail?) => [
      deployment(app, { fail }),
      service("web", { selector: { app } }),
    ];
    const selector = async () => (await live("Service", "web")).spec.selector;
    await set.apply(release("old"));
    for (let run = 0; run < 2; run++) {
      await failure(set.apply(release("new", "never-ready"), timingOutAt("health")));
      t.expect(await selector()).toEqual({ app: "old" });
    }
    t.expect(actions(await set.apply(release("new")))["Deployment/old"]).toBe("deleted");
    t.expect(await selector()).toEqual({ app: "new" });
    await set.apply(release("next", "never-ready"), noWait);
    t.expect(await selector()).toEqual({ app: "next" });
  });

  it.for(["web", "web-v2"])("starts at the old count under the autoscaler %s", async (name, t) => {
    const { set, replicasOf } = await scaled(t, [deployment("web"), autoscaler("web", "web")]);
    const other = deployment("other", { image: "example.invalid/other:1" });
    const next = [
      deployment("web-v2", { image: "example.invalid/app:2" }),
      autoscaler(name, "web-v2"),
    ];
    const input = [...next, other, autoscaler("other", "other")];
    t.expect((await set.plan(input, { maxDeletes: 2 })).entries[0].after.spec.replicas).toBe(3);
    t.expect(actions(await set.apply(input, { maxDeletes: 2 }))["Deployment/web"]).toBe("deleted");
    t.expect([await replicasOf("web-v2"), await replicasOf("other")]).toEqual([3, 1]);
    t.expect(outcomes(await set.plan(input, { verify: true }))).toEqual({});
  });
});

describe.concurrent("a Service's selector", () => {
  function release(version, fail?) {
    const web = deployment("web", { fail });
    web.spec.template.metadata.labels.version = version;
    return [web, service("web", { selector: { version } })];
  }

  it.for([
    ["follows Pods that are relabelled", "v1", "v2"],
    ["is repaired", "typo", "v1"],
  ])("%s without waiting for their health", async ([, before, version], t) => {
    const { set, tamper, live } = await scenario(t);
    await set.apply(release("v1"));
    await tamper("Service", "web", { spec: { selector: { version: before } } });
    await failure(set.apply(release(version, "never-ready"), timingOutAt("health")));
    t.expect((await live("Service", "web")).spec.selector).toEqual({ version });
  });
});

describe.concurrent("adoption", () => {
  it("is not the first advice where only the set's namespace is wrong", async (t) => {
    const [{ set, namespace }, other] = [await scenario(t), await scenario(t)];
    const input = [deployment("web", { metadata: { namespace } })];
    await set.apply(input, noWait);
    const { message } = await failure(other.set.apply(input));
    t.expect(message).toContain(`did you mean -n ${namespace}? If not, --adopt takes it over`);
  });

  const env = [{ name: "A", value: "1" }];

  it.for(["helm", "kubectl-client-side-apply"])(
    "keeps the replicas that %s owns",
    async (fieldManager, t) => {
      const { set, admin, namespace, live } = await scenario(t);
      const web = using(deployment("web"), {}, { env });
      const old = {
        ...web,
        metadata: { name: "web", namespace },
        spec: { ...web.spec, replicas: 4 },
      };
      await admin.client.create(old, { fieldManager });
      await set.apply([web], { adopt: true, ...noWait });
      t.expect((await live("Deployment", "web")).metadata.generation).toBe(1);
      await set.apply([deployment("web")], noWait);
      const { spec } = await live("Deployment", "web");
      t.expect([spec.replicas, spec.template.spec.containers[0].env]).toEqual([4, undefined]);
    },
  );

  it("of an object without managedFields changes nothing, and can then remove fields", async (t) => {
    const { set, outside, tamper, live } = await scenario(t);
    const extra = { name: "B", value: "2" };
    await outside([
      using(deployment("web", { spec: { replicas: 4 } }), {}, { env: [...env, extra] }),
    ]);
    await tamper("Deployment", "web", { metadata: { managedFields: [{}] } });
    const { spec } = await live("Deployment", "web");
    await set.apply([using(deployment("web"), {}, { env })], { adopt: true, ...noWait });
    t.expect((await live("Deployment", "web")).spec).toEqual(spec);
    await set.apply([deployment("web")], noWait);
    t.expect((await live("Deployment", "web")).spec).toMatchObject({
      replicas: 4,
      template: { spec: { containers: [{ env: [extra] }] } },
    });
  });
});
