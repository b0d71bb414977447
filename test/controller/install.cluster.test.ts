import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { fleetKind } from "../../src/controller/fleet/fleet-schema.js";
import { installObjects } from "../../src/controller/install/install-objects.js";
import { deleteWithoutCleanup, planUninstall } from "../../src/controller/install/uninstall.js";
import { manifestKind } from "../../src/controller/manifest/manifest-schema.js";
import { connect, parseManifests, type Cluster } from "../../src/index.js";
import { refOf } from "../../src/objects/identity.js";
import { withFinalizer } from "../../src/runtime/finalizer.js";
import { keelson } from "../support/command.js";
import { clusterSecret } from "../support/controller.js";
import { configMap } from "../support/objects.js";
import { kubectl } from "../support/programs.js";
import { bindingOf } from "../support/rights.js";
import { freshNamespace, ownSandbox, sharedSandbox } from "../support/sandbox.js";
import { eventually } from "../support/scenario.js";

const image = "registry.example/keelson:1";
const namespace = "keelson-system";
const finalizer = "keelson.dev/finalizer";

it("prints the objects without a cluster", async () => {
  const line = `install --print --image=${image} -n ops --limits memory=6Gi --log-level debug`;
  const { code, stdout } = await keelson(line.split(" "));
  const printed = parseManifests(stdout);
  const settings = {
    limits: { memory: "6Gi" },
    controllerFlags: [{ name: "log-level", values: ["debug"], repeatable: false }],
  };
  expect([code, printed]).toEqual([0, installObjects({ image, namespace: "ops", ...settings })]);
  expect(printed.find(({ kind }) => kind === "Namespace")!.metadata).toEqual({ name: "ops" });
  expect(installObjects({}).map(({ metadata }) => metadata.name)).toEqual([
    "manifests.keelson.dev",
    "fleets.keelson.dev",
  ]);
});

it("leaves the user to the image, which names it by a number that is not root's", () => {
  const { spec } = installObjects({ image }).find(({ kind }) => kind === "Deployment")!;
  expect(spec.template.spec.securityContext.runAsNonRoot).toBe(true);
  expect(JSON.stringify(spec)).not.toMatch(/runAsUser|runAsGroup|fsGroup/);
  const dockerfile = readFileSync(new URL("../../Dockerfile", import.meta.url), "utf8");
  expect(dockerfile).toMatch(/^USER [1-9]\d*:\d+$/m);
});

it.each([
  ["install", /--image, or pass --crds-only/],
  ["install --image keelson:", /Give an image/],
  ["install --crds-only --shards 2", /cannot be used with/],
])("refuses '%s'", async (line, message) => {
  expect(await keelson(line.split(" "))).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(message),
  });
});

// The tests follow one installation through its life, in order.
describe("an installation", () => {
  const sandbox = ownSandbox();
  let cluster: Cluster;
  beforeAll(async () => void (cluster = await connect({ kubeconfig: sandbox().kubeconfig })));
  afterAll(() => cluster?.close());

  const run = (line: string) => keelson(line.split(" "), { kubeconfig: sandbox().kubeconfig });
  const deployments = async () => {
    const { items } = await cluster.client.list("Deployment", { namespace });
    return items.map(({ metadata, spec, status }) => [
      metadata.name,
      status?.readyReplicas,
      spec!.template.spec!.containers[0].args!.join(" "),
    ]);
  };
  const createManifest = (name: string, metadata: object = {}) =>
    cluster.client.create({
      ...manifestKind,
      metadata: { namespace: "default", name, finalizers: [finalizer], ...metadata },
      spec: { source: { configMap: { name } } },
    });
  /** Whether someone who is bound to a ClusterRole in `default` may do something there. */
  const may = async (role: string, verb: string, path: string, where = "default") => {
    const [resource, subresource] = path.split("/");
    await cluster.client.apply(bindingOf(role, { kind: "User", name: role }, role, "ClusterRole"));
    const group = resource === "pods" ? "" : "keelson.dev";
    const { status } = await cluster.client.create({
      apiVersion: "authorization.k8s.io/v1",
      kind: "SubjectAccessReview",
      spec: {
        user: role,
        resourceAttributes: { verb, group, resource, subresource, namespace: where },
      },
    });
    return status.allowed;
  };
  const untilEditors = (allowed: boolean) =>
    eventually(async () => {
      for (const role of ["edit", "admin"]) {
        expect(await may(role, "create", "pods")).toBe(true);
        expect(await may(role, "create", "manifests")).toBe(allowed);
      }
    });
  const sharded = [1, 2].map((index) => [
    `keelson-${index}-of-2`,
    1,
    `controller --leader-elect --shard ${index}/2 --metrics-address :8080`,
  ]);

  it("may start with the CRDs alone", async () => {
    const { stdout, stderr } = await run("install --crds-only");
    expect(stdout).toMatch(/^3 created$/m);
    expect(stderr).not.toContain("Revision");
    expect((await cluster.client.list(fleetKind)).items).toEqual([]);
    await untilEditors(false);
  });

  it("has a leader and a standby that restricted Pod security admits", async () => {
    expect(await run(`install --image ${image}`)).toMatchObject({
      code: 0,
      stderr: expect.not.stringContaining("warning"),
    });
    expect(await deployments()).toEqual([
      ["keelson", 2, "controller --leader-elect --metrics-address :8080"],
    ]);
    const { metadata } = await cluster.client.get("Namespace", { name: namespace });
    expect(metadata.labels!["pod-security.kubernetes.io/enforce"]).toBe("restricted");
  });

  it.each([
    [true, "watch", "apps", "deployments"],
    [true, "impersonate", "", "serviceaccounts"],
    [true, "create", "", "secrets"],
    [true, "delete", "keelson.dev", "manifests"],
    [true, "patch", "keelson.dev", "fleets/status"],
    [true, "update", "coordination.k8s.io", "leases", namespace],
    [false, "update", "coordination.k8s.io", "leases"],
    [false, "patch", "apps", "deployments"],
    [false, "update", "", "secrets"],
    [false, "impersonate", "", "groups"],
    [false, "delete", "keelson.dev", "fleets"],
  ])("is allowed (%s) to %s %s %s", async (allowed, verb, group, path, where = "default") => {
    const [resource, subresource] = path.split("/");
    const review = await cluster.client.create({
      apiVersion: "authorization.k8s.io/v1",
      kind: "SubjectAccessReview",
      spec: {
        user: `system:serviceaccount:${namespace}:keelson`,
        resourceAttributes: { verb, group, resource, subresource, namespace: where },
      },
    });
    expect(review.status).toMatchObject({ allowed });
  });

  it("lets edit and admin write Manifests and Fleets, but no status, and lets view read none", async () => {
    await untilEditors(true);
    await eventually(async () => expect(await may("view", "list", "pods")).toBe(true));
    for (const kind of ["manifests", "fleets"]) {
      expect(await may("edit", "patch", kind)).toBe(true);
      expect(await may("edit", "get", kind, "kube-system")).toBe(false);
      for (const verb of ["patch", "update"])
        expect(await may("admin", verb, `${kind}/status`)).toBe(false);
      for (const verb of ["get", "list", "watch"])
        expect(await may("view", verb, kind)).toBe(false);
    }
  });

  it("keeps its settings through an upgrade, and loses those that are unset, whoever made them", async () => {
    const podNow = async () =>
      (await cluster.client.get("Deployment", { namespace, name: "keelson" })).spec!.template.spec!;
    const before = await podNow();
    const set = await run(
      "install --no-wait --requests cpu=1 --limits cpu=2,memory=6Gi --image-pull-secret regcred --toleration infra=yes:NoSchedule --node-selector pool=infra --env HTTPS_PROXY=http://me:hunter2@proxy.invalid --concurrency 8",
    );
    expect(set).toMatchObject({ code: 0, stdout: expect.stringContaining("env: HTTPS_PROXY\n") });
    expect(set.stdout + set.stderr).not.toContain("hunter2");
    expect((await run(`install --no-wait --image ${image}.1`)).code).toBe(0);
    expect(await podNow()).toMatchObject({
      imagePullSecrets: [{ name: "regcred" }],
      tolerations: [{ key: "infra", operator: "Equal", value: "yes", effect: "NoSchedule" }],
      nodeSelector: { "kubernetes.io/os": "linux", pool: "infra" },
      containers: [
        {
          image: `${image}.1`,
          args: [...before.containers[0].args!, "--concurrency=8"],
          env: [{ name: "HTTPS_PROXY" }],
          resources: {
            requests: { cpu: "1", memory: "256Mi" },
            limits: { cpu: "2", memory: "6Gi" },
          },
        },
      ],
    });

    const byHand = {
      imagePullSecrets: [{ name: "by-hand" }],
      tolerations: [{ key: "by-hand", operator: "Exists" }],
      containers: [{ name: "controller", resources: { limits: { "ephemeral-storage": "1Gi" } } }],
    };
    const patch = JSON.stringify({ spec: { template: { spec: byHand } } });
    await kubectl(sandbox(), ["patch", "deploy/keelson", "-n", namespace, "-p", patch]);
    const unset = "requests limits image-pull-secret toleration node-selector env concurrency";
    const line = `install --image ${image} ${unset.replace(/\S+/g, "--unset $&")}`;
    expect(await run(line)).toMatchObject({ code: 0 });
    expect(await podNow()).toEqual(before);
  });

  it("takes Manifests from edit and admin for as long as Secrets may run plugins", async () => {
    const allowed = await run("install --allow-exec gke-gcloud-auth-plugin --no-wait");
    expect(allowed.stdout).toContain("bind keelson-edit");
    await untilEditors(false);
    await eventually(async () => expect(await may("keelson-edit", "create", "fleets")).toBe(true));

    const isAggregated = async (line) =>
      JSON.parse((await run(`${line} -o json`)).stdout).aggregated;
    // Nobody has seen the Pods with the flag go.
    expect(await isAggregated("install --unset allow-exec --no-wait")).toBe(false);
    expect(await isAggregated(`install --image ${image}`)).toBe(true);
    await untilEditors(true);
  });

  it("keeps --no-aggregate-roles through an upgrade", async () => {
    expect((await run("install --no-aggregate-roles")).code).toBe(0);
    expect((await run(`install --image ${image}`)).stdout).toMatch(/^10 unchanged$/m);
    await untilEditors(false);
  });

  it("replaces its Deployments when the shards change, and not for --crds-only", async () => {
    expect((await run(`install --image ${image} --shards 2 --replicas 1`)).code).toBe(0);
    expect(await deployments()).toEqual(sharded);
    expect((await run("install --crds-only")).code).toBe(0);
    expect(await deployments()).toEqual(sharded);
  });

  it("keeps what was set through an upgrade, and through a change of shards", async () => {
    const { client } = cluster;
    const set = cluster.objectSet("keelson", { namespace });
    const edited = installObjects({ image, shards: 2, replicas: 1 });
    const pullSecrets = [{ name: "regcred" }];
    for (const it of edited.filter(({ kind }) => kind === "Deployment")) {
      const pod = it.spec.template.spec;
      pod.imagePullSecrets = pullSecrets;
      pod.containers[0].resources = { requests: { memory: "2Gi" } };
    }
    edited.find(({ kind }) => kind === "ServiceAccount")!.imagePullSecrets = pullSecrets;
    await set.apply([...edited, configMap("added")], { wait: false });
    const byHand = {
      tolerations: [{ key: "dedicated", operator: "Exists" }],
      containers: [
        {
          name: "controller",
          env: [{ name: "NODE_EXTRA_CA_CERTS", value: "/ca.pem" }],
          args: [...sharded[0][2].split(" "), "--concurrency", "8"],
        },
      ],
    };
    const patch = JSON.stringify({ spec: { template: { spec: byHand } } });
    await kubectl(sandbox(), ["patch", "deploy/keelson-1-of-2", "-n", namespace, "-p", patch]);
    const specOf = async (name) => (await client.get("Deployment", { namespace, name })).spec!;
    const before = await specOf("keelson-1-of-2");

    expect(await run(`install --image ${image} --no-wait`)).toMatchObject({ code: 0 });
    expect(await specOf("keelson-1-of-2")).toEqual(before);
    expect(await run(`install --image ${image}.1 --no-wait`)).toMatchObject({ code: 0 });
    const [container] = before.template.spec!.containers;
    container.image = `${image}.1`;
    expect(await specOf("keelson-1-of-2")).toEqual(before);

    expect((await run(`install --image ${image}.1 --shards 1 --no-wait`)).code).toBe(0);
    container.args = "controller --leader-elect --metrics-address :8080 --concurrency 8".split(" ");
    const renamed = JSON.stringify(before).replaceAll("keelson-1-of-2", "keelson");
    expect(await specOf("keelson")).toEqual(JSON.parse(renamed));
    const account = await client.get("ServiceAccount", { namespace, name: "keelson" });
    expect(account.imagePullSecrets).toEqual(pullSecrets);
    expect((await run(`install --image ${image}.1 --no-wait`)).stdout).toMatch(/^11 unchanged$/m);

    await set.apply(installObjects({ image, shards: 2, replicas: 1 }));
  });

  it("loses the user 1000 at an upgrade, and keeps a user that someone chose", async () => {
    const edited = installObjects({ image, shards: 2, replicas: 1 });
    const pods = edited
      .filter(({ kind }) => kind === "Deployment")
      .map((it) => it.spec.template.spec);
    const fresh = { ...pods[0].securityContext };
    Object.assign(pods[0].securityContext, { runAsUser: 1000, runAsGroup: 1000 });
    Object.assign(pods[1].securityContext, { runAsUser: 2000, runAsGroup: 1000 });
    const set = cluster.objectSet("keelson", { namespace });
    await set.apply(edited, { wait: false });

    expect(await run(`install --image ${image} --no-wait`)).toMatchObject({ code: 0 });
    const { items } = await cluster.client.list("Deployment", { namespace });
    expect(items.map(({ spec }) => spec!.template.spec!.securityContext)).toEqual([
      fresh,
      pods[1].securityContext,
    ]);
    await set.apply(installObjects({ image, shards: 2, replicas: 1 }));
  });

  it("gains a temporary folder at an upgrade, and memory unless someone chose the limit", async () => {
    const podsOf = (objects) =>
      objects.filter(({ kind }) => kind === "Deployment").map((it) => it.spec.template.spec);
    const edited = installObjects({ image, shards: 2, replicas: 1 });
    for (const [index, pod] of podsOf(edited).entries()) {
      delete pod.volumes;
      delete pod.containers[0].volumeMounts;
      pod.containers[0].resources.limits.memory = ["1Gi", "4Gi"][index];
    }
    const set = cluster.objectSet("keelson", { namespace });
    await set.apply(edited, { wait: false });

    expect(await run(`install --image ${image} --no-wait`)).toMatchObject({ code: 0 });
    const { items } = await cluster.client.list("Deployment", { namespace });
    expect(podsOf(items)).toMatchObject(
      ["3584Mi", "4Gi"].map((memory) => ({
        volumes: [{ emptyDir: { medium: "Memory" } }],
        containers: [{ volumeMounts: [{ mountPath: "/tmp" }], resources: { limits: { memory } } }],
      })),
    );
    await set.apply(installObjects({ image, shards: 2, replicas: 1 }));
  });

  it("is not taken over from another namespace", async () => {
    expect(await run(`install --image ${image} -n other --adopt`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`Keelson is installed in ${namespace}`),
    });
  });

  it("stays whole while a Manifest exists, unconfirmed, or if another namespace is named", async () => {
    const manifest = await createManifest("shop");
    const [refused, unasked, unconfirmed, elsewhere] = await Promise.all([
      run("uninstall --yes"),
      run("uninstall"),
      run("uninstall --orphan"),
      run("uninstall --yes --orphan -n default"),
    ]);
    // A slow run prints its progress before the error.
    const stillKept =
      "the controller still manages Manifest/default/shop; delete every Fleet and Manifest first, or pass --orphan to leave their objects in place\n";
    for (const { code, stdout, stderr } of [refused, unasked]) {
      expect([code, stdout, ...stderr.split(/^error: /m).slice(1)]).toEqual([2, "", stillKept]);
    }
    expect(unconfirmed).toMatchObject({ code: 2, stderr: expect.stringContaining("add --yes") });
    expect(elsewhere).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("no installation"),
    });

    const plan = await planUninstall(cluster, cluster.objectSet("keelson", { namespace }), {
      orphan: true,
    });
    expect(plan.map(({ action }) => action)).toEqual(Array(12).fill("deleted"));
    expect(await cluster.client.get(manifestKind, refOf(manifest))).toEqual(manifest);
    expect(await deployments()).toEqual(sharded);
  });

  it("gives a controller that puts its finalizer back nothing to clean up", async () => {
    const { client } = cluster;
    const ref = refOf(await createManifest("contested"));
    const cleanup = vi.fn(async () => {});
    const reconcile = async () => {
      const live = await client.find(ref, ref);
      if (live) await withFinalizer(client, live, finalizer, { apply: async () => {}, cleanup });
    };
    const remove = client.delete.bind(client);
    const spy = vi.spyOn(client, "delete").mockImplementationOnce(async (...args) => {
      await reconcile();
      return remove(...args).finally(reconcile);
    });
    onTestFinished(() => spy.mockRestore());
    await deleteWithoutCleanup(client, ref, undefined);
    expect([spy.mock.calls.length, cleanup.mock.calls, await client.find(ref, ref)]).toEqual([
      2,
      [],
      undefined,
    ]);
  });

  it("names a controller that puts its finalizer back every time, and deletes nothing", async () => {
    const { client } = cluster;
    const ref = refOf(await createManifest("contested"));
    const remove = client.delete.bind(client);
    const spy = vi.spyOn(client, "delete").mockImplementation(async (...args) => {
      await client.patch(ref, { ...ref, patch: { metadata: { finalizers: [finalizer] } } });
      return remove(...args);
    });
    const refusal = await deleteWithoutCleanup(client, ref, undefined).catch((error) => error);
    spy.mockRestore();
    expect(refusal.message).toContain("stop the controller that still runs");
    expect((await client.get(ref, ref)).metadata.deletionTimestamp).toBeUndefined();
    await deleteWithoutCleanup(client, ref, undefined);
  });

  it("goes with --orphan, its Pods first, and leaves the members", async () => {
    const { client } = cluster;
    const shop = cluster.objectSet("shop");
    const reconcile = { managedBy: { name: "Manifest default/shop", confirm: async () => {} } };
    await shop.apply([configMap("member")], { reconcile });
    const managed = await connect({ kubeconfig: sharedSandbox().kubeconfig });
    onTestFinished(() => managed.close());
    const targetNamespace = await freshNamespace();
    const far = managed.objectSet("far", { namespace: targetNamespace });
    const managedBy = { name: "Manifest default/far", confirm: async () => {} };
    await far.apply([configMap("a")], { reconcile: { managedBy } });
    await client.apply(await clusterSecret("default", "prod", sharedSandbox().kubeconfig));
    await client.create({
      ...manifestKind,
      metadata: { name: "far" },
      spec: { source: { inline: [configMap("a")] }, cluster: { secret: "prod" }, targetNamespace },
    });
    await client.create({ kind: "Lease", metadata: { namespace, name: "keelson-1-of-2" } });
    const fleet = await client.create({
      ...fleetKind,
      metadata: { name: "dns", finalizers: [finalizer] },
      spec: {
        clusters: {},
        departure: "Delete",
        template: { source: { configMap: { name: "dns" } } },
      },
    });
    await createManifest("dns-eu", {
      ownerReferences: [{ ...fleetKind, name: "dns", uid: fleet.metadata.uid }],
    });
    await client.delete(manifestKind, refOf(await createManifest("leaving")));

    const podsAtFirstChange = (async () => {
      for await (const { type } of client.watch(manifestKind)) {
        if (type !== "Listed") return (await client.list("Pod", { namespace })).items;
      }
    })();
    const { code, stdout, stderr } = await run("uninstall --orphan --yes -o json");
    expect(code, stderr).toBe(0);
    expect(await podsAtFirstChange).toEqual([]);
    const { entries } = JSON.parse(stdout);
    expect(entries.map(({ action }) => action)).toEqual(Array(17).fill("deleted"));
    const left = await kubectl(sandbox(), [
      "get",
      "crd,namespace,clusterrole,clusterrolebinding",
      "-o=name",
    ]);
    expect(left).not.toContain("keelson");
    expect((await shop.status()).entries).toMatchObject([{ name: "member", status: "Current" }]);
    for (const set of [shop, far]) expect((await set.delete()).entries).toHaveLength(1);
  });
});
