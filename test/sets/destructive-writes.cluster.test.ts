import { describe, it } from "vitest";
import {
  annotated,
  configMap,
  deployment,
  job,
  namespaceObject,
  secret,
  using,
} from "../support/objects.js";
import { uniqueName } from "../support/sandbox.js";
import { eventually, failure, outcomes, reaction, scenario } from "../support/scenario.js";

describe.concurrent("recreating a Job", () => {
  async function withJob(t, fail, phase) {
    const s = await scenario(t);
    await s.set.apply([job("migrate", { fail })], { wait: false });
    const pod = await eventually(async () => {
      const [pod] = (await s.admin.client.list("Pod", { namespace: s.namespace })).items;
      t.expect(pod).toMatchObject({ status: { phase, containerStatuses: [{}] } });
      return pod;
    });
    return { ...s, pod, next: [job("migrate", { image: "example.invalid/app:2" })] };
  }

  it("waits until it has finished", async (t) => {
    const { set, link, tamper, live, pod, next } = await withJob(t, "never-ready", "Running");
    let deletesWhileRunning;
    const onEvent = reaction(t, "waiting", () => {
      deletesWhileRunning = link.writes().filter(({ method }) => method === "DELETE");
      return tamper("Pod", pod.metadata.name, {
        metadata: annotated({ "sandbox.keelson.dev/fail": null }),
      });
    });
    t.expect(outcomes(await set.apply(next, { recreate: true, onEvent }))).toEqual({
      "Job/migrate": "recreated",
    });
    t.expect(deletesWhileRunning).toEqual([]);
    t.expect((await live("Job", "migrate")).spec.template.spec.containers[0].image).toContain(":2");
  });

  it("does not wait for one that can never start", async (t) => {
    const { set, next } = await withJob(t, "image-pull", "Pending");
    t.expect(outcomes(await set.apply(next, { recreate: true }))).toEqual({
      "Job/migrate": "recreated",
    });
  });
});

describe.concurrent("an empty value of a Secret", () => {
  const valueIn = async (live) => atob((await live("Secret", "s")).data.token);

  it("leaves what an operator filled in", async (t) => {
    const { set, tamper, live } = await scenario(t);
    await set.apply([secret("s", { token: "" })]);
    await tamper("Secret", "s", { data: { token: btoa("filled") } });
    t.expect(outcomes(await set.apply([secret("s", { token: "" })]))).toEqual({});
    await set.apply([secret("s", { token: "", more: "x" })]);
    t.expect(await valueIn(live)).toBe("filled");
  });

  it("leaves it through an adoption", async (t) => {
    const { set, admin, namespace, live } = await scenario(t);
    await admin.client.apply(secret("s", { token: "filled" }, { namespace }), {
      fieldManager: "helm",
    });
    await set.apply([secret("s", { token: "" })], { adopt: true });
    await set.apply([secret("s", { token: "", more: "x" })]);
    t.expect(await valueIn(live)).toBe("filled");
  });

  it("that is missing altogether wipes nothing, and is a placeholder elsewhere", async (t) => {
    const { set, live, link, tamper } = await scenario(t);
    await set.apply([secret("s", { token: "ours", filled: null })]);
    await tamper("Secret", "s", { data: { filled: btoa("theirs") } });
    t.expect(outcomes(await set.apply([secret("s", { token: "ours", filled: null })]))).toEqual({});

    const unset = [secret("s", { token: null, filled: null })];
    link.requests.length = 0;
    await t.expect(set.apply(unset)).rejects.toThrow("no value for token, which would wipe");
    t.expect([link.writes(), await valueIn(live)]).toEqual([[], "ours"]);
    await set.apply(unset, { deleteData: true });
    t.expect((await live("Secret", "s")).data).toEqual({ token: "", filled: btoa("theirs") });
  });

  it("empties what the set itself had set", async (t) => {
    const { set, live } = await scenario(t);
    await set.apply([secret("s", { token: "ours" })]);
    await set.apply([secret("s", { token: "" })]);
    t.expect(await valueIn(live)).toBe("");
  });
});

describe.concurrent("a live value", () => {
  const keyRef = (key) => ({
    env: [{ name: "V", valueFrom: { secretKeyRef: { name: "s", key } } }],
  });
  const whole = { envFrom: [{ secretRef: { name: "s" } }] };
  const web = (container) => using(deployment("web", { spec: { replicas: 0 } }), {}, container);
  const before = secret("s", { user: "app", token: "ours" });
  const withValues = (stringData) => ({ ...before, stringData });

  it.for([
    ["undefined", { user: "app", token: undefined }, {}, "no value for token"],
    ["a Secret without keys", null, {}, "no value for token, user"],
    ["an empty value that a workload takes", { user: "app", token: "" }, whole, "token, which"],
    ["an empty value that a workload names", { user: "app", token: "" }, keyRef("token"), "web"],
    ["the lack of a key that a workload names", { user: "app" }, keyRef("token"), "web needs"],
  ])("is not wiped by %s", async ([, values, container, message], t) => {
    const { set, link } = await scenario(t);
    await set.apply([before, web(container)]);
    link.requests.length = 0;
    const next = [withValues(values), web(container)];
    await t.expect(set.apply(next)).rejects.toThrow(message);
    t.expect(link.writes()).toEqual([]);
    t.expect(outcomes(await set.apply(next, { deleteData: true }))).toEqual({
      "Secret/s": "configured",
    });
  });

  it.for([
    ["takes all keys", whole, whole],
    ["stops naming it", keyRef("token"), keyRef("user")],
  ])("goes with its key where the workload %s", async ([, old, next], t) => {
    const { set, live } = await scenario(t);
    await set.apply([before, web(old)]);
    await set.apply([withValues({ user: "app" }), web(next)]);
    t.expect((await live("Secret", "s")).data).toEqual({ user: btoa("app") });
  });

  it.for([
    ["an empty value", { user: "app", token: "" }, whole],
    ["the lack of a key", { user: "app" }, keyRef("token")],
  ])("that a workload outside the set needs is not wiped by %s", async ([, values, uses], t) => {
    const { set, admin, namespace, link } = await scenario(t);
    await set.apply([before]);
    await admin.client.apply({ ...web(uses), metadata: { namespace, name: "web" } });
    link.requests.length = 0;
    await t.expect(set.apply([withValues(values)])).rejects.toThrow("web needs");
    t.expect(link.writes()).toEqual([]);
  });

  it("goes with its key in the run that renames the workload that named it", async (t) => {
    const { set } = await scenario(t);
    await set.apply([before, web(keyRef("token"))]);
    const renamed = using(deployment("next", { spec: { replicas: 0 } }), {}, keyRef("user"));
    t.expect(outcomes(await set.apply([withValues({ user: "app" }), renamed]))).toEqual({
      "Secret/s": "configured",
      "Deployment/next": "created",
      "Deployment/web": "deleted",
    });
  });

  it("of a ConfigMap stays while a volume names its key", async (t) => {
    const { set } = await scenario(t);
    const volumes = [{ name: "v", configMap: { name: "c", items: [{ key: "a", path: "a" }] } }];
    const mounting = using(web({}), { volumes });
    await set.apply([configMap("c", { a: "1" }), mounting]);
    await t.expect(set.apply([configMap("c", { b: "1" }), mounting])).rejects.toThrow("lacks a,");
    await set.apply([configMap("c", { a: "" }), mounting]);
  });

  it("that others filled in is not lost to a recreation", async (t) => {
    const { set, tamper, live, link } = await scenario(t);
    await set.apply([secret("s", { token: "" })]);
    await tamper("Secret", "s", { data: { token: btoa("filled"), added: btoa("too") } });
    link.requests.length = 0;
    const retyped = [{ ...secret("s", { token: "" }), type: "example.com/other" }];
    await t.expect(set.apply(retyped, { recreate: true })).rejects.toThrow("lose added, which");
    t.expect(link.writes()).toEqual([]);
    await set.apply(retyped, { recreate: true, deleteData: true });
    await set.apply(retyped, { verify: true });
    t.expect((await live("Secret", "s")).data).toEqual({ token: btoa("filled") });
  });
});

it.concurrent(
  "leaves replicas to an autoscaler outside the set, for as long as it exists",
  async (t) => {
    const { set, outside, live, admin, namespace } = await scenario(t);
    const web = (spec, image?) => [deployment("web", { spec, image })];
    const replicas = async () => (await live("Deployment", "web")).spec.replicas;
    await set.apply(web({ replicas: 1 }));
    const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
    const autoscaler = { kind: "HorizontalPodAutoscaler", metadata: { name: "web" } };
    await outside([{ ...autoscaler, spec: { scaleTargetRef, minReplicas: 3, maxReplicas: 5 } }]);
    await eventually(async () => t.expect(await replicas()).toBe(3));

    t.expect(outcomes(await set.apply(web({ replicas: 1 })))).toEqual({});
    const events = [];
    await set.apply(web({ replicas: 2 }, "example.invalid/app:2"), {
      onEvent: (it) => events.push(it),
    });
    t.expect(await replicas()).toBe(3);
    t.expect(events).toContainEqual({
      type: "warning",
      message: t.expect.stringContaining("left to HorizontalPodAutoscaler"),
    });

    const [moved] = web({ replicas: 2 }, "example.invalid/app:2");
    moved.spec.selector.matchLabels = moved.spec.template.metadata.labels = { tier: "web" };
    const { entries } = await set.plan([moved], { recreate: true });
    t.expect(entries).toMatchObject([{ action: "recreated", after: { spec: { replicas: 3 } } }]);
    await admin.client.patch("HorizontalPodAutoscaler", {
      namespace,
      name: "web",
      patch: { spec: { minReplicas: 1 } },
    });
    await set.apply([moved], { recreate: true });
    t.expect(await replicas()).toBe(3);

    await admin.manager.delete([autoscaler], { namespace });
    await set.apply([{ ...moved, spec: { ...moved.spec, replicas: 1 } }]);
    t.expect(await replicas()).toBe(1);
  },
);

describe.concurrent("a label of a Namespace that the set did not create", () => {
  const level = (value) => ({ labels: { "pod-security.kubernetes.io/enforce": value } });

  it("is a conflict until it is adopted", async (t) => {
    const [{ set, outside, tamper, link }, name] = [await scenario(t), uniqueName("ns")];
    await outside([namespaceObject(name, level("restricted"))]);
    const input = [namespaceObject(name, level("privileged"))];
    t.expect((await failure(set.apply(input))).message).toMatch(/enforce.*"someone".*--adopt/);
    t.expect(link.writes()).toEqual([]);

    await set.apply([namespaceObject(name)]);
    t.expect(outcomes((await failure(set.apply(input))).changes)).toEqual({
      [`Namespace/${name}`]: "failed Conflict",
    });
    await set.apply(input, { adopt: true });
    await tamper("Namespace", name, { metadata: level("baseline") });
    t.expect(outcomes(await set.apply(input))).toEqual({ [`Namespace/${name}`]: "configured" });
  });

  it("is the set's to change if the set put it there", async (t) => {
    const [{ set, outside }, name] = [await scenario(t), uniqueName("ns")];
    await outside([namespaceObject(name)]);
    await set.apply([namespaceObject(name, level("baseline"))]);
    t.expect(outcomes(await set.apply([namespaceObject(name, level("restricted"))]))).toEqual({
      [`Namespace/${name}`]: "configured",
    });
  });
});

describe.concurrent("adoption from a GitOps tool", () => {
  const flux = {
    labels: {
      "kustomize.toolkit.fluxcd.io/name": "apps",
      "kustomize.toolkit.fluxcd.io/namespace": "flux-system",
    },
  };
  const argo = annotated({ "argocd.argoproj.io/tracking-id": "apps:/ConfigMap:x/m" });
  const marksOf = ({ metadata }) =>
    Object.keys({ ...metadata.labels, ...metadata.annotations }).filter((it) =>
      /fluxcd|argo/.test(it),
    );

  it.for([
    ["kustomize-controller", flux, "Flux"],
    ["argocd-controller", argo, "Argo CD"],
  ])("takes the tracking marks and the fields of %s", async ([fieldManager, marks, tool], t) => {
    const { set, admin, namespace, live } = await scenario(t);
    await admin.client.apply(configMap("m", { a: "x", b: "x" }, { namespace, ...marks }), {
      fieldManager,
    });
    const input = [configMap("m", { a: "x", b: "x" })];
    t.expect((await failure(set.apply(input))).message).toContain(`belongs to ${tool}`);
    t.expect(
      (await failure(set.apply([configMap("m", {}, marks)], { adopt: true }))).message,
    ).toContain("remove that from the input");
    await set.apply(input, { adopt: true });
    t.expect(marksOf(await live("ConfigMap", "m"))).toEqual([]);
    await set.apply([configMap("m", { a: "x" })]);
    t.expect((await live("ConfigMap", "m")).data).toEqual({ a: "x" });
  });

  it("does not take a member again for marks that its input has held all along", async (t) => {
    const { set } = await scenario(t);
    const input = [configMap("m", { a: "x" }, flux)];
    await set.apply(input);
    t.expect(outcomes(await set.apply(input, { adopt: true }))).toEqual({});
  });

  it.for([{}, annotated({ "keelson.dev/apply": "once" })])(
    "takes marks off a member, whoever set them: %j",
    async (metadata, t) => {
      const { set, tamper, live } = await scenario(t);
      const input = [configMap("m", undefined, metadata)];
      await set.apply(input);
      await tamper("ConfigMap", "m", { metadata: { ...flux, ...argo } });
      t.expect(outcomes(await set.apply(input, { adopt: true }))).toEqual({
        "ConfigMap/m": "adopted",
      });
      t.expect(marksOf(await live("ConfigMap", "m"))).toEqual([]);
    },
  );
});
