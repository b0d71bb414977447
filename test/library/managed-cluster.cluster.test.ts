import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { ClusterPool } from "../../src/cluster/cluster-pool.js";
import { connect, managedCluster, Scheme } from "../../src/index.js";
import { runExample } from "../support/examples.js";
import { startLink } from "../support/link.js";
import { configMap } from "../support/objects.js";
import {
  certificateKubeconfig,
  freshNamespace,
  ownSandbox,
  serviceAccountKubeconfig,
  sharedSandbox,
  uniqueName,
} from "../support/sandbox.js";
import { failure } from "../support/scenario.js";

const edge = ownSandbox({ controllerManager: false });
const textOf = (path: string) => readFile(path, "utf8");
const reach = (cluster) => cluster.client.get("Namespace", { name: "default" });

async function userOf({ client }) {
  const review = { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" };
  return (await client.create(review)).status.userInfo.username;
}

/** A hub reached through a link, and a Secret's name on it. */
async function hubWithSecret(options = {}) {
  const [namespace, link] = await Promise.all([freshNamespace(), startLink(sharedSandbox())]);
  const hub = await connect({ kubeconfig: link.kubeconfig, ...options });
  const admin = await connect(sharedSandbox());
  onTestFinished(async () => void (await Promise.all([hub.close(), admin.close(), link.close()])));
  const secret = { namespace, name: "edge" };
  const store = (stringData, name = secret.name) =>
    admin.client.apply({ kind: "Secret", metadata: { namespace, name }, stringData });
  const hosted = (more = {}) => managedCluster(hub, { mode: "Hosted", secret, ...more });
  return { hub, admin, link, secret, store, hosted };
}

async function edgeKubeconfig(user: object) {
  const config = JSON.parse(await textOf(edge().kubeconfig));
  return JSON.stringify({ ...config, users: [{ ...config.users[0], user }] });
}

describe("Default mode", () => {
  it("gives the hub's own client, and closing it leaves the hub open", async () => {
    const { hub } = await hubWithSecret();
    const cluster = await managedCluster(hub, { mode: "Default" });
    expect(cluster.client).toBe(hub.client);
    await cluster.close();
    expect((await reach(hub)).metadata.name).toBe("default");
  });

  it("is not what a misspelt mode or a forgotten Secret falls back to", async () => {
    const { hosted } = await hubWithSecret();
    expect((await failure(hosted({ mode: "hosted" }))).code).toBe("InvalidInput");
    expect((await failure(hosted({ secret: undefined }))).code).toBe("InvalidInput");
  });
});

describe("Hosted mode", () => {
  it("applies to the other cluster by the hub's conventions, and leaves the hub untouched", async () => {
    const check = () => ({ status: "Current", message: "by the hub's check" });
    const scheme = new Scheme();
    const { link, store, hosted } = await hubWithSecret({
      scheme,
      owner: { field: "operator", group: "example.com" },
      healthChecks: [{ apiVersion: "v1", kind: "ConfigMap", check }],
    });
    await store({ kubeconfig: await textOf(edge().kubeconfig) });
    const shop = (await hosted()).objectSet("shop");
    await shop.apply([configMap("settings")]);

    const direct = await connect(edge());
    const { metadata } = await direct.client.get("ConfigMap", { name: "settings" });
    expect(metadata.labels["example.com/name"]).toBe("shop");
    expect(metadata.managedFields[0].manager).toBe("operator");
    expect(await direct.listSets()).toMatchObject([{ name: "shop", members: 1 }]);
    expect((await shop.status()).entries[0].message).toBe("by the hub's check");
    expect((await hosted()).client.scheme).toBe(scheme);
    expect(link.writes()).toEqual([]);
  });

  it("creates a missing Secret's namespace, and says to try again", async () => {
    const { admin, hosted } = await hubWithSecret();
    const secret = { namespace: uniqueName("hosted"), name: "edge" };
    for (const error of [await failure(hosted({ secret })), await failure(hosted({ secret }))]) {
      expect(error).toMatchObject({ code: "NotFound", retryable: true, object: secret });
      expect(error.message).toContain(`Secret/${secret.namespace}/edge does not exist yet`);
    }
    expect(await admin.client.find("Namespace", { name: secret.namespace })).toBeDefined();
  });

  it("says the same to a user who may not create namespaces", async () => {
    const { admin, secret } = await hubWithSecret();
    const metadata = { namespace: secret.namespace, name: "reader" };
    const rules = [{ apiGroups: [""], resources: ["secrets"], verbs: ["get"] }];
    const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: "reader" };
    await admin.manager.apply([
      { kind: "Role", metadata, rules },
      { kind: "RoleBinding", metadata, roleRef, subjects: [{ kind: "User", name: "reader" }] },
    ]);
    const hub = await connect({ ...sharedSandbox(), impersonate: { user: "reader" } });
    await expect
      .poll(() => failure(managedCluster(hub, { mode: "Hosted", secret })))
      .toMatchObject({ code: "NotFound", retryable: true });
  });

  it.each(["kubeconfig", "config", "value", "value.yaml"])("reads the key %s", async (key) => {
    const { store, hosted } = await hubWithSecret();
    await store({ [key]: await textOf(edge().kubeconfig) });
    expect((await hosted()).config.server).toBe(edge().server);
  });

  it("names the keys when the Secret has none of them", async () => {
    const { store, hosted } = await hubWithSecret();
    await store({ other: "x" });
    expect((await failure(hosted())).message).toContain("kubeconfig, config, value, value.yaml");
  });

  it("logs in with the certificate beside the kubeconfig", async () => {
    const { store, hosted } = await hubWithSecret();
    const { user } = JSON.parse(await textOf(await certificateKubeconfig(edge(), "agent")))
      .users[0];
    await store({
      kubeconfig: await edgeKubeconfig({}),
      "tls.crt": atob(user["client-certificate-data"]),
      "tls.key": atob(user["client-key-data"]),
    });
    expect(await userOf(await hosted())).toBe("agent");
  });

  it("picks up a rotated credential, and leaves the old one's holder working", async () => {
    const { store, hosted } = await hubWithSecret();
    const as = async (name) => {
      await store({ value: await textOf(await serviceAccountKubeconfig(edge(), "default", name)) });
      return hosted();
    };
    const [before, after] = [await as("before"), await as("after")];
    expect(await userOf(after)).toBe("system:serviceaccount:default:after");
    expect(await userOf(before)).toBe("system:serviceaccount:default:before");
  });

  it("refuses exec and file paths, and runs a plugin only where it is allowed", async () => {
    const { store, hosted } = await hubWithSecret();
    const mark = join(dirname(edge().kubeconfig), "plugin-ran");
    await store({ kubeconfig: await edgeKubeconfig({ tokenFile: mark }) });
    expect((await failure(hosted())).message).toContain("file path in tokenFile is not allowed");

    const exec = {
      apiVersion: "client.authentication.k8s.io/v1beta1",
      command: "touch",
      args: [mark],
    };
    await store({ kubeconfig: await edgeKubeconfig({ exec }) });
    const allowed = await hosted({ allowExec: ["touch"] });
    expect((await failure(hosted())).message).toContain("exec is not allowed");
    expect(existsSync(mark)).toBe(false);
    await failure(reach(allowed));
    expect(existsSync(mark)).toBe(true);
  });

  it("shares a connection that one holder cannot close and the hub does", async () => {
    const { hub, store, hosted } = await hubWithSecret();
    const link = await startLink(edge());
    onTestFinished(() => link.close());
    await store({ kubeconfig: await textOf(link.kubeconfig) });
    const [first, second] = await Promise.all([hosted(), hosted()]);
    await reach(first);
    await first.close();
    await reach(second);
    expect((await failure(reach(first))).code).toBe("Aborted");
    expect(link.connections()).toBe(1);

    await hub.close();
    expect((await failure(reach(second))).code).toBe("Aborted");
    await expect.poll(link.openConnections).toBe(0);
  });

  it("is shown by an example", async () => {
    const { secret, store } = await hubWithSecret();
    await store({ kubeconfig: await textOf(edge().kubeconfig) });
    const args = [secret.namespace, secret.name];
    expect(await runExample("hosted", { ...sharedSandbox(), args })).toMatchObject({
      code: 0,
      stdout: `ConfigMap/agent/settings created on ${edge().server}\n`,
    });
  });
});

describe("the pool", () => {
  it("shares a connection by credential", async () => {
    const { hub, secret, store } = await hubWithSecret();
    const kubeconfig = await textOf(edge().kubeconfig);
    await store({ kubeconfig });
    await store({ config: kubeconfig }, "twin");
    const pool = new ClusterPool(hub);
    await pool.acquire(secret);
    await pool.acquire({ ...secret, name: "twin" });
    expect(pool.size).toBe(1);
  });

  it("closes a rotated connection with its last holder, and another when idle", async () => {
    const { hub, secret, store } = await hubWithSecret();
    const pool = new ClusterPool(hub, { idleTime: 1 });
    await store({ kubeconfig: await edgeKubeconfig({ token: "old" }) });
    const [first, second] = [await pool.acquire(secret), await pool.acquire(secret)];
    await store({ kubeconfig: await textOf(edge().kubeconfig) });
    const rotated = await pool.acquire(secret);

    await first.close();
    await first.close();
    expect(pool.size).toBe(2);
    await second.close();
    expect(pool.size).toBe(1);
    await rotated.close();
    await expect.poll(() => pool.size).toBe(0);
    await reach(await pool.acquire(secret));
  });
});
