import { gunzipSync, gzipSync } from "node:zlib";
import { describe, it } from "vitest";
import {
  annotated,
  configMap,
  deployment,
  job,
  namespaceObject,
  secret,
  service,
  using,
  widget,
  widgetCrd,
} from "../support/objects.js";
import { kubectl } from "../support/programs.js";
import { sharedSandbox, uniqueName } from "../support/sandbox.js";
import { actions, eventually, failure, scenario } from "../support/scenario.js";

/** `applied` also requires that the plan foretold the result, and that nothing is left to do. */
async function withKubectl(t) {
  const s = await scenario(t);
  const k = (line, ...rest) =>
    kubectl(sharedSandbox(), ["-n", s.namespace, ...line.split(" "), ...rest]);
  const warnings = [];
  const onEvent = ({ type, message }) => type === "warning" && warnings.push(message);
  const applied = async (object, options = {}) => {
    const [{ after }] = (await s.set.plan([object], options)).entries;
    const [{ action }] = (await s.set.apply([object], { wait: false, onEvent, ...options }))
      .entries;
    const live = await s.live(object, object.metadata.name);
    if (action === "configured") t.expect(after.spec).toEqual(live.spec);
    const [again] = (await s.set.plan([object], { verify: true })).entries;
    t.expect(again.action).toBe("unchanged");
    return live;
  };
  return { ...s, k, applied, warnings };
}

const web = (spec = {}, container = {}) => using(deployment("web"), spec, container);
const workload = (kind, spec = {}, container = {}) => ({ ...web(spec, container), kind });
const podOf = ({ spec }) => (spec.jobTemplate?.spec ?? spec).template.spec;
const names = (items = []) => items.map(({ name }) => name);
const env = (...all) => ({ env: all.map((name) => ({ name, value: "1" })) });

describe.concurrent("a field that was set by hand, declared, and then left the input", () => {
  it("goes, as a variable, and spares one that was never declared", async (t) => {
    const { applied, k } = await withKubectl(t);
    await applied(web());
    await k("set env deploy/web A=1 B=1");
    await applied(web({}, env("A")));
    t.expect(names(podOf(await applied(web())).containers[0].env)).toEqual(["B"]);
  });

  it("goes, as a block or a container, with the defaults that kubectl came to own", async (t) => {
    const { applied, k } = await withKubectl(t);
    const before = await applied(web());
    const more = web({}, { livenessProbe: { httpGet: { port: 80 } } });
    podOf(more).containers.push({ name: "debug", image: "example.invalid/debug:1" });
    await k("patch deploy/web -p", JSON.stringify({ spec: more.spec }));
    await applied(more);
    t.expect((await applied(web())).spec).toEqual(before.spec);
  });

  it("goes, as a label, an annotation or a key", async (t) => {
    const { applied, k } = await withKubectl(t);
    await applied(configMap("m"));
    await k("label cm/m a=1 b=1");
    await k("annotate cm/m a=1");
    await k("patch cm/m -p", '{"data": {"a": "1", "b": "1"}}');
    await applied(
      configMap("m", { k: "v", a: "1" }, { labels: { a: "1" }, ...annotated({ a: "1" }) }),
    );
    const { metadata, data } = await applied(configMap("m"));
    t.expect([metadata.labels.a, metadata.labels.b]).toEqual([undefined, "1"]);
    t.expect([metadata.annotations, data]).toEqual([undefined, { k: "v", b: "1" }]);
  });

  it.for(["", " --server-side --force-conflicts"])(
    "goes after kubectl apply%s",
    async (flags, t) => {
      const { applied, namespace } = await withKubectl(t);
      const more = secret("s", { password: "hunter22", token: "abcdefgh" });
      await applied(secret("s"));
      const args = `-n ${namespace} apply -f -${flags}`.split(" ");
      const data = { password: btoa("hunter22"), token: btoa("abcdefgh") };
      const input = JSON.stringify({ ...more, stringData: undefined, data });
      await kubectl(sharedSandbox(), args, { input });
      await applied(more);
      t.expect(Object.keys((await applied(secret("s"))).data)).toEqual(["password"]);
    },
  );

  it("goes, as one of two ports with the same number", async (t) => {
    const { applied, k } = await withKubectl(t);
    const [tcp, udp] = [
      { name: "t", port: 53 },
      { name: "u", port: 53, protocol: "UDP" },
    ];
    await applied(service("dns", { ports: [tcp] }));
    await k(
      "patch svc/dns --type json -p",
      JSON.stringify([{ op: "add", path: "/spec/ports/-", value: udp }]),
    );
    await applied(service("dns", { ports: [tcp, udp] }));
    t.expect(names((await applied(service("dns", { ports: [tcp] }))).spec.ports)).toEqual(["t"]);
  });

  it("goes from a custom resource", async (t) => {
    const { applied, outside, k } = await withKubectl(t);
    const group = `${uniqueName("g")}.example.com`;
    await outside([widgetCrd(group)]);
    await applied(widget(group, "w"));
    const spec = { size: 1, mode: "fast", tls: { issuer: "a" } };
    await k(`patch widgets.${group}/w --type merge -p`, JSON.stringify({ spec }));
    await applied({ ...widget(group, "w"), spec });
    t.expect((await applied(widget(group, "w"))).spec).toEqual({ size: 1 });
  });

  it("goes, though it was declared in a change that altered no value", async (t) => {
    const { applied, k } = await withKubectl(t);
    await applied(web({ dnsPolicy: "Default" }));
    await k(
      "patch deploy/web -p",
      JSON.stringify({ spec: web({ dnsPolicy: "ClusterFirst" }, env("A")).spec }),
    );
    await applied(web({ dnsPolicy: "ClusterFirst" }));
    await applied(web({}, env("A")));
    t.expect(podOf(await applied(web())).containers[0].env).toBeUndefined();
  });

  it("stays where a controller holds it, and the run says so", async (t) => {
    const { applied, k, warnings } = await withKubectl(t);
    await applied(web());
    await k("set env deploy/web A=1 --field-manager mesh-operator");
    await applied(web({}, env("A")));
    t.expect(podOf(await applied(web())).containers[0]).toMatchObject(env("A"));
    t.expect(warnings).toEqual([
      t.expect.stringMatching(/env\[name="A"\] left the input, but stays.*"mesh-operator"/),
    ]);
  });

  it("stays on a Namespace that the set only found in place", async (t) => {
    const { applied, k, warnings } = await withKubectl(t);
    const name = uniqueName("found");
    await k(`create namespace ${name}`);
    await k(`label namespace ${name} level=high`);
    await applied(namespaceObject(name, { labels: { level: "high" } }));
    t.expect((await applied(namespaceObject(name))).metadata.labels.level).toBe("high");
    t.expect(warnings.join()).toContain('"kubectl-label"');
  });
});

describe.concurrent("a field that the server copies or keeps", () => {
  const cronJob = (spec) => ({
    apiVersion: "batch/v1",
    kind: "CronJob",
    metadata: { name: "web" },
    spec: { schedule: "0 0 1 1 *", jobTemplate: { spec: using(job("web"), spec).spec } },
  });

  it.for(["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "CronJob"])(
    "takes the account off a %s, under either name",
    async (kind, t) => {
      const { applied } = await withKubectl(t);
      const accounts = [];
      for (const spec of [
        { serviceAccountName: "a" },
        {},
        { serviceAccount: "b" },
        { serviceAccount: "c" },
        {},
        { serviceAccountName: "d" },
        { serviceAccountName: "" },
      ]) {
        const live = await applied(kind === "CronJob" ? cronJob(spec) : workload(kind, spec));
        accounts.push(podOf(live).serviceAccountName ?? "-");
      }
      t.expect(accounts.join("")).toBe("a-bc-d-");
    },
  );

  it("takes off an account that was first set by hand", async (t) => {
    const { applied, k } = await withKubectl(t);
    await applied(web());
    await k("set serviceaccount deploy/web runner");
    await applied(web({ serviceAccountName: "runner" }));
    t.expect(podOf(await applied(web())).serviceAccountName).toBeUndefined();
  });

  it("names the account that a Job cannot lose", async (t) => {
    const { set } = await scenario(t);
    await set.apply([using(job("j"), { serviceAccountName: "runner" })], { wait: false });
    const { message } = await failure(set.apply([job("j")]));
    t.expect(message).toContain(".spec.template.spec.serviceAccountName left the input");
  });

  it("derives a NetworkPolicy's types afresh when egress rules come or go", async (t) => {
    const { applied } = await withKubectl(t);
    const types = [];
    for (const egress of [undefined, [{ ports: [{ port: 53 }] }], undefined]) {
      const spec = { podSelector: {}, egress };
      const policy = { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy", spec };
      types.push((await applied({ ...policy, metadata: { name: "p" } })).spec.policyTypes.join());
    }
    t.expect(types).toEqual(["Ingress", "Ingress,Egress", "Ingress"]);
  });

  it.for([
    [".spec.clusterIP", { clusterIP: "None" }, {}],
    [".spec.clusterIP", { clusterIP: "None" }, { clusterIP: "" }],
    [".spec.clusterIP", { clusterIP: "127.96.0.78" }, {}],
    [".spec.ipFamilyPolicy", { ipFamilyPolicy: "PreferDualStack" }, {}],
    [
      ".nodePort",
      { type: "NodePort", ports: [{ port: 80, nodePort: 30_041 }] },
      { type: "NodePort" },
    ],
  ])("refuses to pass over %s of %j, until it may recreate", async ([field, before, after], t) => {
    const { set, link, live } = await scenario(t);
    const input = (spec, k) => [
      service("web", { selector: { a: "b" }, ...spec }),
      configMap("m", { k }),
    ];
    await set.apply(input(before, "1"));
    const old = await live("Service", "web");
    link.requests.length = 0;
    const error = await failure(set.apply(input(after, "2")));
    t.expect(error.message).toMatch(new RegExp(`the server keeps the value of \\S*${field},`));
    t.expect(link.writes()).toEqual([]);

    const changes = await set.apply(input(after, "2"), { recreate: true });
    t.expect(actions(changes)["Service/web"]).toBe("recreated");
    t.expect((await live("Service", "web")).spec).not.toEqual(old.spec);
  });

  it("keeps an allocated value under the annotation that the error advises", async (t) => {
    const { set, applied } = await withKubectl(t);
    await applied(service("web", { type: "NodePort", ports: [{ port: 80, nodePort: 30_042 }] }));
    const next = service("web", { type: "NodePort" });
    const [, pointers] = /keelson.dev\/ignore: ([^;]+)/.exec(
      (await failure(set.apply([next]))).message,
    );
    next.metadata.annotations = { "keelson.dev/ignore": pointers };
    t.expect((await applied(next)).spec.ports[0].nodePort).toBe(30_042);
  });

  it("lets fields fall back to their defaults", async (t) => {
    const { applied, warnings } = await withKubectl(t);
    const defaults = {
      ipFamilies: ["IPv4"],
      ipFamilyPolicy: "SingleStack",
      sessionAffinity: "None",
    };
    await applied(
      service("web", { ...defaults, type: "NodePort", externalTrafficPolicy: "Local" }),
    );
    const { spec } = await applied(service("web", { type: "NodePort" }));
    t.expect(spec).toMatchObject({ ...defaults, externalTrafficPolicy: "Cluster" });
    t.expect((await applied(service("web"))).spec.ports[0].nodePort).toBeUndefined();
    t.expect(warnings).toEqual([]);
  });
});

describe.concurrent("what kubectl rollout undo brought back", () => {
  it("goes if it tells Keelson to keep the object", async (t) => {
    const keep = annotated({ "keelson.dev/prune": "keep" });
    const second = deployment("web", { image: "example.invalid/app:2" });
    const { applied } = await undone(t, deployment("web", { metadata: keep }), second);
    t.expect((await applied(second)).metadata.annotations).not.toHaveProperty([
      "keelson.dev/prune",
    ]);
  });

  it("starts no rollout where an earlier release has passed over it", async (t) => {
    const { set, live, tamper } = await undone(t, web({}, env("OLD")), web());
    const { data } = await live("Secret", "keelson.shop");
    const packed = JSON.parse(gunzipSync(Buffer.from(data.inventory, "base64")).toString());
    const inventory = gzipSync(JSON.stringify({ ...packed, notes: [{}] })).toString("base64");
    await tamper("Secret", "keelson.shop", { data: { inventory } });
    t.expect(actions(await set.apply([web()], { wait: false }))).toEqual({
      "Deployment/web": "unchanged",
    });
  });

  /** Applies two releases and undoes the second. */
  async function undone(t, first, second) {
    const s = await withKubectl(t);
    const target = `${first.kind.toLowerCase()}/web`;
    for (const [index, release] of [first, second].entries()) {
      await s.applied(release);
      await eventually(async () =>
        t.expect(await s.k(`rollout history ${target}`)).toMatch(new RegExp(`^${index + 1} `, "m")),
      );
    }
    await s.k(`rollout undo ${target}`);
    return { ...s, target };
  }

  it.for(["Deployment", "StatefulSet", "DaemonSet"])(
    "leaves a %s again, and what others added stays",
    async (kind, t) => {
      const release = (sidecar, spec, container) => {
        const object = workload(kind, spec, container);
        podOf(object).containers.push({ name: sidecar, image: "example.invalid/side:1" });
        return object;
      };
      const old = { ...env("OLD"), readinessProbe: { tcpSocket: { port: 80 } } };
      const first = release("shipper", { serviceAccountName: "default" }, old);
      const { applied, k, target } = await undone(t, first, release("collector"));
      const proxy = { name: "proxy", image: "example.invalid/proxy:1" };
      const patch = JSON.stringify({ spec: { template: { spec: { containers: [proxy] } } } });
      await k(`patch ${target} --field-manager injector -p`, patch);

      const pod = podOf(await applied(release("collector")));
      t.expect(names(pod.containers).sort()).toEqual(["c", "collector", "proxy"]);
      const main = pod.containers.find(({ name }) => name === "c");
      t.expect([main.env, main.readinessProbe, pod.serviceAccountName]).toEqual([
        undefined,
        undefined,
        undefined,
      ]);
    },
  );

  it("is drift by itself, annotations included, and a conflict where those fail", async (t) => {
    const first = web({}, env("OLD"));
    first.metadata.annotations = { old: "yes" };
    const { applied, set } = await undone(t, first, web());
    const refused = await failure(set.apply([web()], { conflicts: "fail" }));
    t.expect(refused.message).toMatch(/env\[name="OLD"\].*"kubectl"/);
    const live = await applied(web());
    t.expect([podOf(live).containers[0].env, live.metadata.annotations.old]).toEqual([
      undefined,
      undefined,
    ]);
  });

  it("starts no rollout over the annotation of a restart", async (t) => {
    const { applied, k, set } = await withKubectl(t);
    await applied(web());
    await k("rollout restart deploy/web");
    await k("rollout status deploy/web");
    await k("patch deploy/web -p", '{"spec": {"template": {"metadata": {"annotations": null}}}}');
    await k("rollout status deploy/web");
    await k("rollout undo deploy/web");
    const [entry] = (await set.plan([web()], { verify: true })).entries;
    t.expect([entry.action, entry.added]).toEqual(["unchanged", undefined]);
    const { spec } = await applied(web({}, env("NEW")));
    t.expect(spec.template.metadata.annotations).toHaveProperty([
      "kubectl.kubernetes.io/restartedAt",
    ]);
  });
});

describe.concurrent("a declared field that was changed by hand, and then left the input", () => {
  it("goes, as a key or a label, and spares what was never declared", async (t) => {
    const { applied, k } = await withKubectl(t);
    await applied(configMap("c", { flag: "on", k: "v" }, { labels: { tier: "a" } }));
    await k("patch configmap c -p", '{"data":{"flag":"off","extra":"x"}}');
    await k("label configmap c tier=b --overwrite");
    const { data, metadata } = await applied(configMap("c"));
    t.expect(data).toEqual({ k: "v", extra: "x" });
    t.expect(metadata.labels).not.toHaveProperty("tier");
  });

  it("goes, as a variable or a field of the Pods, but leaves the replicas", async (t) => {
    const { applied, k } = await withKubectl(t);
    const first = web({ hostname: "a" }, env("A"));
    await applied({ ...first, spec: { ...first.spec, replicas: 2 } });
    await k("set env deploy/web A=2");
    await k("patch deploy/web -p", '{"spec":{"replicas":3,"template":{"spec":{"hostname":"b"}}}}');
    const live = await applied(web());
    t.expect([podOf(live).hostname, podOf(live).containers[0].env]).toEqual([undefined, undefined]);
    t.expect(live.spec.replicas).toBe(3);
  });

  it("stops the run if it is a Secret's value, which may be the only copy", async (t) => {
    const { set, applied, k } = await withKubectl(t);
    await applied(secret("s", { password: "first", user: "me" }));
    await k("patch secret s -p", '{"stringData":{"password":"rotated"}}');
    const next = secret("s", { user: "me" });
    t.expect((await failure(set.apply([next]))).message).toContain(
      "keelson.dev/ignore: /data/password",
    );
    const keeping = secret(
      "s",
      { user: "me" },
      annotated({ "keelson.dev/ignore": "/data/password" }),
    );
    t.expect((await set.plan([keeping])).entries[0].after.data).toHaveProperty("password");
    t.expect((await applied(next, { deleteData: true })).data).not.toHaveProperty("password");
  });

  it("is named if what changed it may be a controller", async (t) => {
    const { applied, tamper, warnings } = await withKubectl(t);
    await applied(configMap("c", { flag: "on", k: "v" }));
    await tamper("ConfigMap", "c", { data: { flag: "off" } });
    t.expect((await applied(configMap("c"))).data.flag).toBe("off");
    t.expect(warnings).toEqual([t.expect.stringMatching(/\.data\.flag left the input.*"someone"/)]);
  });
});

it.concurrent("takes the gathered rules off a ClusterRole with its aggregationRule", async (t) => {
  const { set, admin } = await scenario(t);
  const role = { kind: "ClusterRole", metadata: { name: uniqueName("role") } };
  const matchLabels = { "rbac.authorization.k8s.io/aggregate-to-view": "true" };
  const rulesOf = async () => (await admin.client.get("ClusterRole", role.metadata)).rules ?? [];
  await set.apply([{ ...role, aggregationRule: { clusterRoleSelectors: [{ matchLabels }] } }]);
  await eventually(async () => t.expect(await rulesOf()).not.toEqual([]));
  await set.apply([role]);
  t.expect(await rulesOf()).toEqual([]);
});

it.concurrent(
  "keeps a Secret that leaves the input with values that were set by hand",
  async (t) => {
    const { set, k } = await withKubectl(t);
    await set.apply([configMap("c"), secret("filled", { password: "" }), secret("plain")]);
    await k("patch secret filled -p", '{"stringData":{"password":"only copy"}}');
    t.expect(actions(await set.apply([configMap("c")]))).toMatchObject({
      "Secret/filled": "kept",
      "Secret/plain": "deleted",
    });
  },
);
