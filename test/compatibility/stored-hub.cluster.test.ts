// format-2-hub holds objects exactly as a release stored them, but for the server, authority and
// token of each kubeconfig, and the input that they came from. Never edit or regenerate it.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { Reconciler } from "../../src/controller/index.js";
import { chart, connect, project, readManifests } from "../../src/index.js";
import { digestOfJson } from "../../src/objects/digest.js";
import { keelson } from "../support/command.js";
import { installController, startController } from "../support/controller.js";
import { configMap, secret, widgetCrd } from "../support/objects.js";
import { createFromExport } from "../support/restore.js";
import { ownSandbox, sharedSandbox } from "../support/sandbox.js";
import { eventually, outcomes } from "../support/scenario.js";
import { startSourceHosts } from "./source-hosts.js";

const folder = join(import.meta.dirname, "format-2-hub");
const hub = ownSandbox({ controllerManager: false });
let admin;
beforeAll(async () => void (admin = await connect(hub())));
afterAll(() => admin.close());

/** The server gives new UIDs. Whatever names the old ones follows, so that nothing looks restored. */
const renamed = new Map<string, string>();
const rename = (text: string) =>
  [...renamed].reduce((rest, [from, to]) => rest.replaceAll(from, to), text);
const checkpointOf = (uid) => `.rollout-${digestOfJson(uid).slice(-12)}`;

function current(object) {
  const copy = JSON.parse(rename(JSON.stringify(object)));
  for (const key of ["inventory", "rollout.json.gz"].filter((it) => copy.data?.[it])) {
    const text = String(gunzipSync(Buffer.from(copy.data[key], "base64")));
    copy.data[key] = gzipSync(rename(text)).toString("base64");
  }
  return copy;
}

/** Stores each file on its cluster. Returns the objects of each as they are then. */
async function store(files: Record<string, typeof admin>) {
  const stored = [];
  for (const [file, cluster] of Object.entries(files)) {
    for (const object of await readManifests(join(folder, file))) {
      const { uid, name } = object.metadata;
      const created =
        name === "kube-system"
          ? await cluster.client.get("Namespace", { name })
          : await createFromExport(cluster, current(object), { managedFields: true });
      renamed.set(uid, created.metadata.uid);
      if (object.kind === "Fleet")
        renamed.set(checkpointOf(uid), checkpointOf(created.metadata.uid));
      if (object.kind !== "Namespace") stored.push({ client: cluster.client, object });
    }
  }
  return Promise.all(
    stored.map(async ({ client, object }) => {
      const {
        metadata: { namespace, name, annotations, managedFields },
        data,
        status,
      } = current(object);
      const patch = { metadata: { annotations, managedFields }, data };
      let live = await client.patch(object, { namespace, name, patch });
      if (status)
        live = await client.patch(object, {
          namespace,
          name,
          subresource: "status",
          patch: { status },
        });
      return { ...live, read: () => client.get(object, { namespace, name }) };
    }),
  );
}

/** These two record resourceVersions and times, which no fixture can keep. */
const isProgress = ({ type }) => type === "keelson.dev/inventory" || type === "keelson.dev/rollout";
const versionsOf = (objects) =>
  objects.map(({ kind, metadata }) => `${kind}/${metadata.name} ${metadata.resourceVersion}`);

async function expectUnwritten(objects) {
  expect(versionsOf(await Promise.all(objects.map((it) => it.read())))).toEqual(
    versionsOf(objects),
  );
}

describe("Fleets of a chart and of Git, on clusters that were added by command", () => {
  const namespace = "stored";
  let prod, hosts, controller, objects;
  const run = async (line: string) => {
    const { stdout, stderr } = await keelson(
      [...line.split(" "), "-n", namespace, "-o", "json"],
      hub(),
    );
    return JSON.parse(stdout || stderr);
  };

  beforeAll(async () => {
    [prod, hosts] = await Promise.all([
      connect(sharedSandbox()),
      startSourceHosts(join(folder, "charts")),
    ]);
    const kubeconfig = await installController(hub());
    objects = await store({ "hub.yaml": admin, "prod.yaml": prod });
    await admin.client.create(secret("git-ca", { "ca.crt": hosts.ca }, { namespace }));
    for (const [name, sandbox] of Object.entries({ canary: hub(), prod: sharedSandbox() })) {
      const { clusters, users } = JSON.parse(await readFile(sandbox.kubeconfig, "utf8"));
      const text = atob(
        (await admin.client.get("Secret", { namespace, name })).data.kubeconfig,
      ).replace(
        /SERVER|AUTHORITY|TOKEN/g,
        (word) =>
          ({
            SERVER: sandbox.server,
            AUTHORITY: clusters[0].cluster["certificate-authority-data"],
            TOKEN: users[0].user.token,
          })[word],
      );
      await admin.client.patch("Secret", {
        namespace,
        name,
        patch: { data: { kubeconfig: btoa(text) } },
      });
    }
    for (const [name, value] of Object.entries(hosts.env)) vi.stubEnv(name, value);
    controller = await startController(kubeconfig);
  });
  afterAll(() => Promise.all([controller.stop(), hosts.stop(), prod.close()]));

  it("stay where they were, and write no member and no revision", async () => {
    const resources = objects.filter(({ status }) => status);
    const patch = { metadata: { annotations: { "keelson.dev/reconcile-at": "upgraded" } } };
    for (const it of resources) await admin.client.patch(it, { ...it.metadata, patch });
    for (const { spec, status, read } of resources) {
      // The digests are salted with UIDs. So each Manifest is checked again, and a soak starts over.
      const { conditions, observedSource, appliedDigest, ...progress } = status;
      delete progress.rollout?.soakingSince;
      await eventually(async () =>
        expect(await read()).toMatchObject({
          status: { ...progress, observedGeneration: 1, lastHandledReconcileAt: "upgraded" },
        }),
      );
      expect(await read()).toMatchObject({ metadata: { generation: 1 }, spec });
    }
    const isWritable = (it) => it.status || it.data?.kubeconfig || isProgress(it);
    await expectUnwritten(objects.filter((it) => !isWritable(it)));
    const { revisions } = await prod.objectSet("shop", { namespace: "stored-target" }).history();
    expect(revisions).toMatchObject([{ revision: 1, source: "shop 1.0.0", outcome: "Healthy" }]);
  });

  it("show what was recorded of each cluster", async () => {
    expect((await run("cluster list")).clusters).toMatchObject([
      { name: "canary", variables: { region: "eu" } },
      {
        name: "prod",
        labels: { ring: "1", size: "large" },
        account: { namespace: "keelson-access", name: "keelson-prod-affc59a405" },
        rights: { roles: ["cluster-admin"] },
      },
    ]);
  });

  it("go on with an approval, with the stored override, variable and password", async () => {
    const shop = { namespace: "stored-target", name: "shop" };
    const { data } = await prod.client.get("Secret", shop);
    await run("fleet promote shop --revision a5d9e599065f");
    await eventually(async () =>
      expect((await prod.client.get("ConfigMap", shop)).data).toEqual({
        version: "1.1.0",
        values: JSON.stringify({ region: "us", size: "large", tier: "web" }),
      }),
    );
    expect((await prod.client.get("Secret", shop)).data).toEqual(data);
  });
});

it("carries an operator's resource on, with its set's name, its owner references and its marker", async (t) => {
  const namespace = "stored-operator";
  const crd = widgetCrd("stored.example.com", { subresources: { status: {} } });
  await admin.manager.apply([crd], { wait: true });
  const [widget, ...others] = await store({ "operator.yaml": admin });
  const operator = admin.derive({ owner: { field: "operator", group: "example.com" } });
  const set = operator.objectSet("widget-w-c47c57fc", { namespace });
  const { members } = await set.inventory({});
  const { uid } = widget.metadata;
  expect([...members.values()]).toMatchObject([{ ownerUid: uid }, { ownerUid: uid }]);

  const [stop, preDelete] = [new AbortController(), vi.fn()];
  const running = new Reconciler(operator, {
    ...{ kind: widget, namespace, preDelete: [preDelete] },
    settings: () => ({ ownerReferences: true }),
    resolveSpec: ({ spec }) => ({ objects: [configMap("app", spec), secret("login")] }),
    readyCheck: (_, { setStatus }) => (
      setStatus({ isChecked: true }),
      { state: "Ready", message: "" }
    ),
  }).run(stop.signal);
  t.onTestFinished(() => (stop.abort(), running));
  await eventually(async () => expect((await widget.read()).status.isChecked).toBe(true));
  expect((await widget.read()).status).toMatchObject({
    state: "Ready",
    setName: set.name,
    setNamespace: namespace,
    ownedObjects: 2,
    revision: widget.status.revision,
  });
  await expectUnwritten(others.filter((it) => !isProgress(it)));

  // As the garbage collector does for `--cascade=orphan`.
  const patch = { metadata: { ownerReferences: null } };
  await admin.client.patch("Secret", { namespace, name: `keelson.owner.${uid}`, patch });
  await admin.client.delete(widget, { namespace, name: "w" });
  await eventually(async () =>
    expect(await admin.client.find(widget, widget.metadata)).toBeUndefined(),
  );
  expect(preDelete).not.toHaveBeenCalled();
  expect(await admin.client.find("ConfigMap", { namespace, name: "app" })).toBeDefined();
});

it("opens a project's set that a saved plan left at its second hook", async () => {
  await store({ "project.yaml": admin });
  expect(
    await admin.objectSet("jobs", { namespace: "stored-project" }).inventory({}),
  ).toMatchObject({
    planId: "545b8a3c5b13181b",
    project: { name: "platform", environment: "prod", dependsOn: [], deletion: "Orphan" },
    history: {
      hooks: {
        events: ["pre-install"],
        succeeded: [0],
        failure: expect.stringContaining("BackoffLimitExceeded"),
      },
    },
  });
  const { clusters } = await project(folder, { kubeconfig: hub().kubeconfig }).plan({
    env: "prod",
  });
  expect(outcomes(clusters[0].sets[0])).toEqual({
    "Job/second": "created Hook",
    "ConfigMap/app": "created",
  });
});

it("takes an adopted Helm release for its own, and writes nothing", async () => {
  const objects = await store({ "release.yaml": admin });
  const set = admin.objectSet("shop", { namespace: "stored-release" });
  const input = chart(join(folder, "chart"), { values: { size: "large" } });
  expect(outcomes(await set.apply(input))).toEqual({});
  await expectUnwritten(objects.filter((it) => !isProgress(it)));
  expect((await set.history()).revisions).toMatchObject([
    { revision: 1, message: "adopted from Helm" },
  ]);

  // The hook that Helm made is the set's to replace.
  const upgrade = chart(join(folder, "chart"), { values: { size: "small" } });
  expect(outcomes(await set.apply(upgrade))).toEqual({
    "ConfigMap/shop": "configured",
    "ConfigMap/shop-hook": "created Hook",
  });
});
