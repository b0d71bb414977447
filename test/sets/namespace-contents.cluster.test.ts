import { describe, it } from "vitest";
import { connect } from "../../src/index.js";
import { configMap, namespaceObject, widget, widgetCrd } from "../support/objects.js";
import { sharedSandbox, uniqueName } from "../support/sandbox.js";
import { eventually, scenario } from "../support/scenario.js";

const rbac = "rbac.authorization.k8s.io";
const istio = { labels: { "istio.io/config": "true" } };
const account = (name, fields = {}) => ({ kind: "ServiceAccount", metadata: { name }, ...fields });
const openShiftAccount = (name) =>
  account(name, { imagePullSecrets: [{ name: `${name}-dockercfg-x7k2p` }] });
const binding = (role, ...subjects) => ({
  kind: "RoleBinding",
  metadata: { name: `${role}s` },
  roleRef: { apiGroup: rbac, kind: "ClusterRole", name: role },
  subjects,
});
const accountsOf = (namespace) => ({ kind: "Group", name: `system:serviceaccounts:${namespace}` });
const pullSecret = (name, annotations) => ({
  kind: "Secret",
  metadata: { name, annotations },
  type: "kubernetes.io/dockercfg",
  stringData: { ".dockercfg": "{}" },
});

const stockOf = (namespace) => [
  configMap("istio-ca-root-cert", { "root-cert.pem": "x" }, istio),
  configMap("istio-ca-crl", { "ca-crl.pem": "" }, istio),
  configMap("openshift-service-ca.crt", { "service-ca.crt": "x" }),
  ...["default", "builder", "deployer"].map(openShiftAccount),
  binding("system:image-puller", accountsOf(namespace)),
  binding("system:image-builder", { kind: "ServiceAccount", name: "builder", namespace }),
  binding("system:deployer", { kind: "ServiceAccount", name: "deployer", namespace }),
  pullSecret("builder-dockercfg-x7k2p", {
    "openshift.io/internal-registry-auth-token.service-account": "builder",
  }),
  pullSecret("default-dockercfg-x7k2p", { "kubernetes.io/service-account.name": "default" }),
];

/** A set that created a Namespace, and what deleting the set would do with that. */
async function withNamespace(t) {
  const [s, name] = [await scenario(t), uniqueName("made")];
  await s.set.apply([namespaceObject(name)]);
  return {
    ...s,
    name,
    put: (objects) => s.admin.manager.apply(objects, { namespace: name }),
    fate: async () => (await s.set.delete({ dryRun: true })).entries[0],
  };
}

describe.concurrent("a Namespace", () => {
  it("is empty with the stock objects of Istio and OpenShift, until one is edited", async (t) => {
    const { name, put, fate } = await withNamespace(t);
    await put(stockOf(name));
    await eventually(async () => t.expect(await fate()).toMatchObject({ action: "deleted" }));

    await put([
      configMap("istio-ca-root-cert", { "root-cert.pem": "x", mine: "y" }, istio),
      account("builder", { imagePullSecrets: [{ name: "quay" }] }),
      binding("system:image-puller", accountsOf(name), accountsOf("production")),
    ]);
    const { reason, message } = await eventually(async () => {
      const entry = await fate();
      t.expect(entry.reason).toBe("NotEmpty");
      return entry;
    });
    t.expect([reason, message.match(/(?<=made-\w+\/)[\w:-]+/g).sort()]).toEqual([
      "NotEmpty",
      ["builder", "istio-ca-root-cert", "system:image-pullers"],
    ]);
  });

  it("is not empty with a user's objects of like names", async (t) => {
    const { put, fate } = await withNamespace(t);
    await put([
      configMap("istio-ca-root-cert", { "root-cert.pem": "x" }),
      account("deployer"),
      pullSecret("default-dockercfg-quay1", {}),
    ]);
    await eventually(async () =>
      t
        .expect((await fate()).message)
        .toMatch(/^(?=.*root-cert)(?=.*\/deployer)(?=.*dockercfg-quay1)/),
    );
  });

  it.for([["create"], ["create", "get", "list", "patch", "delete"]])(
    "is searched through the right one of two resources for a kind (%#)",
    async (verbs, t) => {
      const { name, put, fate, outside, link, cluster } = await withNamespace(t);
      const group = `${uniqueName("twice")}.example.com`;
      await outside([widgetCrd(group)]);
      await put([widget(group, "theirs")]);
      const apiVersion = `${group}/v1`;
      const served = { kind: "Widget", namespaced: true };
      const documents = {
        "/apis": { kind: "APIGroupList", groups: [{ versions: [{ groupVersion: apiVersion }] }] },
        [`/apis/${apiVersion}`]: {
          resources: [
            { ...served, name: "processedwidgets", verbs },
            { ...served, name: "widgets", verbs: ["create", "get", "list", "patch", "delete"] },
          ],
        },
        [`/apis/${apiVersion}/namespaces/${name}/processedwidgets`]: { items: [] },
      };
      link.intercept(({ path }) => {
        const body = documents[path.split("?")[0]];
        return body && { status: 200, body };
      });
      t.expect((await fate()).message).toContain(`Widget/${name}/theirs`);
      const live = await cluster.client.get(widget(group, "theirs"), {
        namespace: name,
        name: "theirs",
      });
      t.expect(live.spec).toEqual({ size: 1 });
    },
  );
});

it.concurrent("a search passes on no warning about the kinds that it lists", async (t) => {
  const [{ namespace, outside }, warnings] = [await scenario(t), []];
  const group = `${uniqueName("old")}.example.com`;
  await outside([widgetCrd(group, { deprecated: true })]);
  const cluster = await connect({ ...sharedSandbox(), onWarning: (it) => warnings.push(it) });
  t.onTestFinished(() => cluster.close());
  const set = cluster.objectSet("shop", { namespace });
  await set.delete();
  await set.apply([namespaceObject(uniqueName("made"))]);
  await set.delete({ dryRun: true });
  t.expect(warnings).toEqual([]);
  await set.apply([widget(group, "w")], { prune: false });
  t.expect(warnings).toEqual([t.expect.stringContaining("Widget is deprecated")]);
});
