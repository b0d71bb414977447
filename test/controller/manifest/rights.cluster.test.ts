import { describe, expect, it } from "vitest";
import { certificateAuthority } from "../../support/certificates.js";
import { binding, clusterSecret, runningController } from "../../support/controller.js";
import { configMap } from "../../support/objects.js";
import { grant, revoke } from "../../support/rights.js";
import { freshNamespace, serviceAccountKubeconfig } from "../../support/sandbox.js";
import { eventually } from "../../support/scenario.js";

const world = runningController();
const inline = (...objects) => ({ source: { inline: objects } });
const containing = (text) => expect.stringContaining(text);

describe.concurrent("a tenant", () => {
  it("can do nothing that its account cannot", async () => {
    const { namespace, put, until } = await world.team();
    const other = await freshNamespace(world.hub);
    const specs = {
      abroad: inline(configMap("a", { k: "v" }, { namespace: other })),
      target: { ...inline(configMap("a")), targetNamespace: other },
      escalate: inline(binding(namespace, "friend", "cluster-admin", "ClusterRoleBinding")),
      resource: {
        ...inline(configMap("b")),
        resource: configMap("a", { k: "v" }, { namespace: other }),
      },
      // The name of the controller's own account means an account of the tenant's namespace.
      account: { ...inline(configMap("a")), serviceAccountName: "keelson" },
    };
    for (const [name, spec] of Object.entries(specs)) await put(name, spec);
    for (const name of Object.keys(specs)) {
      const message = expect.stringMatching(`system:serviceaccount:${namespace}:.* cannot `);
      await until(name, { state: "Error", message });
    }
    expect(
      await world.admin.client.find("ConfigMap", { namespace: other, name: "a" }),
    ).toBeUndefined();
  });

  it("reaches no Secret of another namespace", async () => {
    const { namespace, put, until } = await world.team();
    const other = await freshNamespace(world.hub);
    await world.admin.client.apply(await clusterSecret(other, "theirs", world.hub.kubeconfig));
    const specs = {
      source: { source: { secret: { name: "theirs" } } },
      cluster: { ...inline(configMap("a")), cluster: { secret: "theirs" } },
      pull: {
        source: { oci: { ref: `${new URL(world.hub.server).host}/a:1`, pullSecret: "theirs" } },
      },
    };
    for (const [name, spec] of Object.entries(specs)) {
      await put(name, { ...spec, targetNamespace: other });
      await until(name, {
        state: "Error",
        message: containing(`Secret/${namespace}/theirs does not exist`),
      });
    }
  });

  it("cannot have a command run by a kubeconfig", async () => {
    const { namespace, put, until } = await world.team();
    const secret = await clusterSecret(namespace, "prod", world.hub.kubeconfig);
    const config = JSON.parse(atob(secret.data.kubeconfig));
    config.users[0].user = {
      exec: { apiVersion: "client.authentication.k8s.io/v1", command: "true" },
    };
    await world.admin.client.apply({
      ...secret,
      data: { kubeconfig: btoa(JSON.stringify(config)) },
    });
    await put("shop", { ...inline(configMap("a")), cluster: { secret: "prod" } });
    await until("shop", { state: "Error", reason: "InvalidConfig", message: containing("exec") });
  });

  it("has a cluster with a foreign certificate counted as unreachable", async () => {
    const { namespace, put, until } = await world.team();
    const secret = await clusterSecret(namespace, "prod", world.hub.kubeconfig);
    const config = JSON.parse(atob(secret.data.kubeconfig));
    config.clusters[0].cluster["certificate-authority-data"] = btoa(
      (await certificateAuthority()).cert,
    );
    await world.admin.client.apply({
      ...secret,
      data: { kubeconfig: btoa(JSON.stringify(config)) },
    });
    await put("shop", { ...inline(configMap("a")), cluster: { secret: "prod" } });
    await until("shop", { reason: "InvalidConfig", message: containing("certificate") });
  });

  it("is refused a set that would lock its account out", async () => {
    const { namespace, put, until } = await world.team();
    const account = (name) => ({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name } });
    const kubeconfig = await serviceAccountKubeconfig(world.hub, namespace, "remote");
    await grant(world.admin, binding(namespace, "remote"));
    await world.admin.client.apply(await clusterSecret(namespace, "prod", kubeconfig));
    const specs = {
      account: { ...inline(account("default")), adopt: true },
      binding: inline({ ...binding(namespace, "default", "view"), metadata: { name: "more" } }),
      remote: { ...inline(account("remote")), cluster: { secret: "prod" }, adopt: true },
    };
    for (const [name, spec] of Object.entries(specs)) {
      await put(name, spec);
      await until(name, { reason: "Refused", message: containing("lock itself out") });
    }
  });

  it("cannot switch to an account that its set holds", async () => {
    const { put, until } = await world.team();
    const spec = inline({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "own" } });
    await put("shop", spec);
    await until("shop");
    await put("shop", { ...spec, serviceAccountName: "own" });
    await until("shop", { reason: "Refused", message: containing("lock itself out") });
  });

  it("has its finalizer removed once a policy no longer forbids that", async () => {
    const { namespace, put, until, remove, gone } = await world.team();
    const apiVersion = "admissionregistration.k8s.io/v1";
    const metadata = { name: namespace };
    const rule = {
      apiGroups: ["keelson.dev"],
      apiVersions: ["*"],
      operations: ["UPDATE"],
      resources: ["manifests"],
    };
    const expression = `object.metadata.namespace != '${namespace}'`;
    const policy = { matchConstraints: { resourceRules: [rule] }, validations: [{ expression }] };
    const bound = {
      apiVersion,
      kind: "ValidatingAdmissionPolicyBinding",
      metadata,
      spec: { policyName: namespace, validationActions: ["Deny"] },
    };
    await put("shop", inline(configMap("a")));
    await until("shop");
    await world.admin.manager.apply([
      { apiVersion, kind: "ValidatingAdmissionPolicy", metadata, spec: policy },
      bound,
    ]);
    await eventually(() => expect(put("shop", inline(configMap("a")))).rejects.toThrow("denied"));
    await remove("shop");
    await world.controller.logged(new RegExp(`ValidatingAdmissionPolicy '${namespace}'`));
    await until("shop", { state: "Deleting" });
    await world.admin.manager.delete([bound]);
    await gone("shop");
  });

  it("has drift repaired with a credential for one namespace", async () => {
    const { namespace, put, until, live } = await world.team();
    const kubeconfig = await serviceAccountKubeconfig(world.hub, namespace, "default");
    await world.admin.client.apply(await clusterSecret(namespace, "prod", kubeconfig));
    await put("shop", { ...inline(configMap("a")), cluster: { secret: "prod" } });
    await until("shop");
    for (const round of [1, 2]) {
      await world.admin.client.delete("ConfigMap", { namespace, name: "a" });
      await eventually(async () => expect(await live("ConfigMap", "a"), `${round}`).toBeDefined());
    }
  });

  it("can delete its namespace, though that takes its Manifests' rights and credentials", async () => {
    const { namespace, put, until, remove } = await world.team();
    const { client } = world.admin;
    const target = await freshNamespace(world.hub);
    await client.apply(await clusterSecret(namespace, "prod", world.hub.kubeconfig));
    await put("local", inline(configMap("a")));
    await put("remote", {
      ...inline(configMap("a")),
      cluster: { secret: "prod" },
      targetNamespace: target,
    });
    await until("local");
    await until("remote");
    await client.delete("Secret", { namespace, name: "prod" });
    await revoke(world.admin, binding(namespace, "default"));
    await until("remote", { reason: "Unreachable" });
    await remove("local");
    await remove("remote");
    await until("local", { state: "Deleting", reason: "Forbidden" });
    await until("remote", { state: "Deleting", reason: "Unreachable" });

    await client.delete("Namespace", { name: namespace });
    await eventually(async () =>
      expect(await client.find("Namespace", { name: namespace })).toBeUndefined(),
    );
    expect(await client.find("ConfigMap", { namespace: target, name: "a" })).toBeDefined();
    const logged = world.controller
      .logs()
      .filter((it) => it.reason === "Abandoned" && it.key.startsWith(namespace));
    expect(logged.map(({ msg }) => msg)).toEqual(
      Array(2).fill(containing("its namespace is being deleted")),
    );
  });
});

it.concurrent("serves probes and metrics", async () => {
  const { put, until } = await world.team();
  await put("shop", inline(configMap("a")));
  await until("shop");
  const { get } = world.controller;
  const statuses = await Promise.all(["/healthz", "/readyz", "/other"].map(get));
  expect(statuses.map(({ status }) => status)).toEqual([200, 200, 404]);
  await eventually(async () => {
    const metrics = await (await get("/metrics")).text();
    expect(metrics).toMatch(/^keelson_manifests\{state="Ready"\} [1-9]/m);
    expect(metrics).toMatch(
      /^keelson_reconcile_duration_seconds_count\{controller="manifest",outcome="Ready"\} [1-9]/m,
    );
  });
});
