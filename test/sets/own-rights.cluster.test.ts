import { readFile, writeFile } from "node:fs/promises";
import { describe, it } from "vitest";
import { connect } from "../../src/index.js";
import { configMap, deployment, namespaceObject, statefulSet, using } from "../support/objects.js";
import { access, bindingOf, roleOf } from "../support/rights.js";
import { serviceAccountKubeconfig, sharedSandbox, uniqueName } from "../support/sandbox.js";
import { eventually, failure, outcomes, scenario } from "../support/scenario.js";

const kept = "kept Lockout";
const account = (name) => ({ kind: "ServiceAccount", metadata: { name } });

/** A scenario, and a user whom the administrator impersonates. */
async function withUser(t) {
  const s = await scenario(t);
  const [user, group] = [uniqueName("user"), uniqueName("group")];
  const connectAs = async (options) => {
    const cluster = await connect({ kubeconfig: sharedSandbox().kubeconfig, ...options });
    t.onTestFinished(() => cluster.close());
    return cluster;
  };
  const cluster = await connectAs({ impersonate: { user, groups: [group] } });
  const { namespace } = s;
  return {
    ...s,
    user: { kind: "User", name: user },
    group: { kind: "Group", name: group },
    theirs: cluster.objectSet("shop", { namespace }),
    manager: cluster.manager,
    connectAs,
    until: (request = {}, by = cluster) =>
      access(by, { verb: "delete", resource: "secrets", namespace, ...request }),
  };
}

describe.concurrent("what gives the user the rights that the run needs", () => {
  it("outlasts the rest of a deleted set, for another user to delete", async (t) => {
    const { set, theirs, user, until, live } = await withUser(t);
    const unneeded = [roleOf("logs", ["get"], ["pods/log"]), bindingOf("logs", user)];
    await set.apply([deployment("web"), roleOf("own"), bindingOf("own", user), ...unneeded]);
    await until();
    t.expect(outcomes(await theirs.delete())).toEqual({
      "Deployment/web": "deleted",
      "Role/logs": "deleted",
      "RoleBinding/logs": "deleted",
      "Role/own": kept,
      "RoleBinding/own": kept,
    });
    t.expect(await live("Secret", "keelson.shop")).toBeUndefined();
    t.expect(outcomes(await set.delete())).toEqual({
      "Role/own": "deleted",
      "RoleBinding/own": "deleted",
    });
  });

  it("is not pruned, even if it is bound to a group across the cluster", async (t) => {
    const { set, theirs, group, until } = await withUser(t);
    const name = uniqueName("own");
    const rights = [
      { ...roleOf(name), kind: "ClusterRole" },
      { ...bindingOf(name, group, name, "ClusterRole"), kind: "ClusterRoleBinding" },
    ];
    await set.apply([configMap("a"), configMap("b"), ...rights]);
    await until();
    const expected = {
      "ConfigMap/b": "deleted",
      [`ClusterRole/${name}`]: kept,
      [`ClusterRoleBinding/${name}`]: kept,
    };
    t.expect(outcomes(await theirs.plan([configMap("a")]))).toEqual(expected);
    t.expect(outcomes(await theirs.apply([configMap("a")]))).toEqual(expected);
    await set.delete();
  });

  it("is kept by the manager too, as a role that a binding outside names", async (t) => {
    const { outside, manager, user, until, namespace } = await withUser(t);
    await outside([configMap("a"), roleOf("own"), bindingOf("own", user)]);
    await until();
    t.expect(
      outcomes(await manager.delete([configMap("a"), roleOf("own"), account("x")], { namespace })),
    ).toEqual({ "ConfigMap/a": "deleted", "Role/own": kept });
  });

  it("keeps its Namespace, whatever the flags", async (t) => {
    const { admin, connectAs, user, until } = await withUser(t);
    const namespace = uniqueName("home");
    await admin
      .objectSet("shop", { namespace })
      .apply([namespaceObject(namespace), configMap("a")]);
    await admin.manager.apply([bindingOf("own", user, "cluster-admin", "ClusterRole")], {
      namespace,
    });
    await until({ namespace });
    const cluster = await connectAs({ impersonate: { user: user.name } });
    const changes = await cluster.objectSet("shop", { namespace }).delete({ deleteData: true });
    t.expect(outcomes(changes)).toEqual({
      "ConfigMap/a": "deleted",
      [`Namespace/${namespace}`]: kept,
    });
  });

  it("is pruned once it is renamed, though its role cannot be read", async (t) => {
    const { set, theirs, user, until } = await withUser(t);
    const named = (name) => [bindingOf(name, user, "admin", "ClusterRole")];
    await set.apply(named("old"));
    await until();
    const expected = { "RoleBinding/new": "created", "RoleBinding/old": "deleted" };
    t.expect(outcomes(await theirs.plan(named("new")))).toEqual(expected);
    t.expect(outcomes(await theirs.apply(named("new")))).toEqual(expected);
  });

  it("is deleted if a binding outside the set gives as much", async (t) => {
    const { set, theirs, outside, user, group, until } = await withUser(t);
    await set.apply([roleOf("own"), bindingOf("own", user)]);
    await outside([roleOf("other"), bindingOf("other", group)]);
    await until();
    t.expect(Object.values(outcomes(await theirs.delete()))).toEqual(["deleted", "deleted"]);
  });

  it("includes a part of an aggregated ClusterRole", async (t) => {
    const { set, theirs, outside, user, until } = await withUser(t);
    const name = uniqueName("part");
    const labels = { [name]: "true" };
    const aggregationRule = { clusterRoleSelectors: [{ matchLabels: labels }] };
    const whole = `${name}-whole`;
    await set.apply([{ ...roleOf(name), kind: "ClusterRole", metadata: { name, labels } }]);
    await outside([
      { ...roleOf(whole), kind: "ClusterRole", aggregationRule },
      { ...bindingOf(whole, user, whole, "ClusterRole"), kind: "ClusterRoleBinding" },
    ]);
    await until();
    t.expect(outcomes(await theirs.delete())).toEqual({ [`ClusterRole/${name}`]: kept });
  });

  it("includes the right to impersonate", async (t) => {
    const { set, outside, user, connectAs, namespace, until } = await withUser(t);
    const name = uniqueName("sudo");
    const kubeconfig = await serviceAccountKubeconfig(sharedSandbox(), namespace, "ci");
    const ci = { kind: "ServiceAccount", name: "ci", namespace };
    await set.apply([
      { ...roleOf(name, ["impersonate"], ["users"]), kind: "ClusterRole" },
      { ...bindingOf(name, ci, name, "ClusterRole"), kind: "ClusterRoleBinding" },
    ]);
    const all = { ...bindingOf(`${name}-all`, user, "cluster-admin", "ClusterRole") };
    await outside([{ ...all, kind: "ClusterRoleBinding" }]);
    await until();
    await until({ verb: "impersonate", resource: "users" }, await connectAs({ kubeconfig }));
    const cluster = await connectAs({ kubeconfig, impersonate: { user: user.name } });
    const changes = await cluster.objectSet("shop", { namespace }).delete();
    t.expect(Object.values(outcomes(changes))).toEqual([kept, kept]);
  });
});

describe.concurrent("the ServiceAccount that the run logs in as", () => {
  async function logInWith(kubeconfig, token) {
    const config = JSON.parse(await readFile(kubeconfig, "utf8"));
    config.users[0].user.token = token;
    await writeFile(kubeconfig, JSON.stringify(config));
  }

  async function withAccount(t, more = []) {
    const s = await withUser(t);
    await s.set.apply([account("ci"), account("other"), ...more]);
    const ci = { kind: "ServiceAccount", name: "ci", namespace: s.namespace };
    await s.outside([roleOf("own"), bindingOf("own", ci)]);
    const deleteWith = async (options) => {
      const cluster = await s.connectAs(options);
      await s.until({}, cluster);
      return outcomes(await cluster.objectSet("shop", { namespace: s.namespace }).delete());
    };
    const kubeconfig = await serviceAccountKubeconfig(sharedSandbox(), s.namespace, "ci");
    return { ...s, kubeconfig, deleteWith };
  }

  it("is kept, with the one Secret that holds the run's token", async (t) => {
    const token = (name) => ({
      kind: "Secret",
      metadata: { name, annotations: { "kubernetes.io/service-account.name": "ci" } },
      type: "kubernetes.io/service-account-token",
    });
    const { kubeconfig, live, deleteWith } = await withAccount(t, [token("used"), token("old")]);
    const used = await eventually(async () => atob((await live("Secret", "used")).data.token));
    await logInWith(kubeconfig, used);
    t.expect(await deleteWith({ kubeconfig })).toEqual({
      "Secret/used": kept,
      "Secret/old": "deleted",
      "ServiceAccount/ci": kept,
      "ServiceAccount/other": "deleted",
    });
  });

  it("is kept, with the workload whose Pod the token is bound to", async (t) => {
    const runner = using(deployment("runner"), { serviceAccountName: "ci" });
    const { kubeconfig, deleteWith, admin, namespace } = await withAccount(t, [runner]);
    const [{ metadata }] = (await admin.client.list("Pod", { namespace })).items;
    const request = {
      apiVersion: "authentication.k8s.io/v1",
      kind: "TokenRequest",
      metadata: { name: "ci", namespace },
      spec: { boundObjectRef: { apiVersion: "v1", kind: "Pod", name: metadata.name } },
    };
    const options = { parent: "ServiceAccount", subresource: "token" };
    await logInWith(kubeconfig, (await admin.client.create(request, options)).status.token);
    t.expect(await deleteWith({ kubeconfig })).toMatchObject({
      "Deployment/runner": kept,
      "ServiceAccount/ci": t.expect.stringMatching(/^kept/),
    });
  });

  it("is deleted if it is only impersonated", async (t) => {
    const { namespace, deleteWith } = await withAccount(t);
    const impersonate = { user: `system:serviceaccount:${namespace}:ci` };
    t.expect(await deleteWith({ impersonate })).toMatchObject({ "ServiceAccount/ci": "deleted" });
  });
});

it.concurrent("does not recreate a binding of the user's own", async (t) => {
  const { set, theirs, user, until } = await withUser(t);
  const input = (role) => [roleOf("a"), roleOf("b"), bindingOf("own", user, role)];
  await set.apply(input("a"));
  await until();
  t.expect((await failure(theirs.apply(input("b")))).message).toMatch(/use a new name: .* rights$/);
  const { changes } = await failure(theirs.apply(input("b"), { recreate: true }));
  t.expect(outcomes(changes)).toEqual({ "RoleBinding/own": "failed Lockout" });
  t.expect(outcomes(await set.apply(input("b"), { recreate: true }))).toEqual({
    "RoleBinding/own": "recreated",
  });
});

describe.concurrent("a user with rights on few kinds", () => {
  async function limited(t) {
    const s = await withUser(t);
    const resources = ["secrets", "configmaps", "deployments", "statefulsets", "pods"];
    await s.outside([roleOf("few", ["*"], resources), bindingOf("few", s.user)]);
    await s.until();
    return s;
  }

  it("keeps the last generated ConfigMap for an undo, and only that", async (t) => {
    const { theirs, live } = await limited(t);
    const release = (name) => [
      configMap(name),
      using(deployment("web"), {}, { envFrom: [{ configMapRef: { name } }] }),
    ];
    const [first, second, third] = ["env-2222222222", "env-4444444444", "env-5555555555"];
    for (const name of [first, second, first]) await theirs.apply(release(name));
    t.expect(outcomes(await theirs.apply(release(third)))).toMatchObject({
      [`ConfigMap/${first}`]: "kept InUse",
      [`ConfigMap/${second}`]: "deleted",
    });
    for (const verify of [false, true]) await theirs.apply(release(third), { verify });
    t.expect(await live("ConfigMap", first)).toBeDefined();
  });

  it("is refused the deletion of data that it cannot list", async (t) => {
    const { theirs, live } = await limited(t);
    await theirs.apply([statefulSet("db")], { wait: false });
    const { message } = await failure(theirs.delete({ deleteData: true }));
    t.expect(message).toContain("without the right to list PersistentVolumeClaims");
    t.expect(await live("StatefulSet", "db")).toBeDefined();
  });
});
