import { rename } from "node:fs/promises";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { runHelm, startChartRepository } from "../../support/chart-repository.js";
import { keelson } from "../../support/command.js";
import { manifestKind, runningController, startController } from "../../support/controller.js";
import { configMap, secret, statefulSet, using } from "../../support/objects.js";
import { kubectl } from "../../support/programs.js";
import { eventually, failure } from "../../support/scenario.js";
import { countingHelm, jobTemplate, shop } from "../charts.js";

const renders = countingHelm();
// With one worker, whatever held it would hold up every other Manifest.
const world = runningController("--concurrency", "1");
const containing = (text: string) => expect.stringContaining(text);

async function stage(...charts) {
  const [team, repository] = await Promise.all([world.team(), startChartRepository()]);
  await repository.publish(...charts);
  const { namespace, live } = team;
  const { client } = world.admin;
  const source = { chart: { repo: repository.url, name: "shop", version: "1.x" } };
  const app = async () => (await live("ConfigMap", "app"))?.data;
  return {
    ...team,
    repository,
    client,
    app,
    install: (spec = {}) => team.put("shop", { source, ...spec }),
    renders: () => renders(namespace),
    run: (...args) => keelson([...args, "-n", namespace], { kubeconfig: world.hub.kubeconfig }),
    history: async () => (await world.admin.objectSet("shop", { namespace }).history()).revisions,
    /** Deletes `app`, and waits until it is back as it was. */
    async expectRepair() {
      const before = await app();
      await client.delete("ConfigMap", { namespace, name: "app" });
      await eventually(async () => expect(await app()).toEqual(before));
    },
    /** Lets the Pod of a Job end. */
    async finish(job: string) {
      const query = { namespace, labelSelector: `job-name=${job}` };
      const { name } = await eventually(
        async () => (await client.list("Pod", query)).items[0].metadata,
      );
      const patch = { metadata: { annotations: { "sandbox.keelson.dev/fail": null } } };
      await client.patch("Pod", { namespace, name, patch });
    },
  };
}

async function restart(meanwhile = async () => {}) {
  await world.controller.kill();
  await meanwhile();
  world.controller = await startController(world.kubeconfig, "--concurrency", "1");
}

it("merges values in order, follows them, and shows the chart's version", async () => {
  const defaults = { "values.yaml": "k: default\ngone: default\n" };
  const { namespace, client, install, until, app, run, history } = await stage(
    shop("1.2.0", defaults),
  );
  await client.create(configMap("base", { "values.yaml": "{a: 1, b: 1, c: 1}" }, { namespace }));
  await install({
    valuesFrom: [{ configMap: "base" }, { secret: "extra", key: "prod" }],
    values: { c: "${keelson.tier}", gone: null },
    variables: { tier: "gold" },
    patches: [{ target: { kind: "ConfigMap" }, patch: "[{op: add, path: /data/p, value: x}]" }],
  });
  await until("shop", { reason: "InvalidSource", message: containing("extra does not exist") });
  await client.apply(secret("extra", { other: "" }, { namespace }));
  await until("shop", { message: containing("has no key prod (it has: other)") });
  await client.apply(secret("extra", { prod: "\n" }, { namespace }));
  await until("shop", { reason: "InvalidSource", message: containing("is empty") });
  expect(await app()).toBeUndefined();

  await client.apply(secret("extra", { prod: "{b: 2, c: 2}" }, { namespace }));
  await until("shop", { message: "1 object applied", source: { name: "shop", version: "1.2.0" } });
  expect(JSON.parse((await app()).values)).toEqual({ a: 1, b: 2, c: "gold", k: "default" });
  expect((await app()).p).toBe("x");
  const table = await kubectl(world.hub, ["get", "manifests", "-n", namespace]);
  expect(table).toMatch(/shop +Ready +True +Ready +shop +1\.2\.0/);

  await restart(async () => {
    await client.apply(secret("extra", { prod: "{b: 3}" }, { namespace }));
    const { code, stdout } = await run("status", "shop");
    expect([code, stdout]).toEqual([1, containing(`Secret/${namespace}/extra as it is now`)]);
  });
  await eventually(async () => expect(JSON.parse((await app()).values).b).toBe(3));
  const user = `Manifest ${namespace}/shop`;
  expect(await history()).toMatchObject([1, 2].map(() => ({ source: "shop 1.2.0", user })));
});

it("refuses values without a chart, and a reference to two objects", async () => {
  const { put } = await world.team();
  const messageFor = async (spec) => (await failure(put("shop", spec))).message;
  const source = { inline: [configMap("a")] };
  expect(await messageFor({ source, values: {} })).toContain("need a chart");
  expect(await messageFor({ source, valuesFrom: [{ secret: "a" }] })).toContain("need a chart");
  expect(await messageFor({ source, valuesFrom: [{ secret: "a", configMap: "a" }] })).toContain(
    "exactly one of configMap and secret",
  );
});

it("repairs drift without a render or a fetch, also after a restart with the repository down", async () => {
  const { namespace, client, install, until, repository, renders, expectRepair, ...more } =
    await stage(shop());
  await install();
  await until("shop");
  const requests = repository.requests.length;
  await expectRepair();
  expect(repository.requests).toHaveLength(requests);

  const versions = async () => {
    const lists = ["ConfigMap", "Secret"].map((kind) => client.list(kind, { namespace }));
    return (await Promise.all(lists)).flatMap(({ items }) => items.map((it) => it.metadata));
  };
  expect((await more.run("reconcile", "shop")).code).toBe(0);
  const before = await versions();
  // As after a restore, the status is lost.
  const forget = { namespace, name: "shop", subresource: "status", patch: { status: null } };
  await restart(async () => void (await client.patch(manifestKind, forget)));
  await until("shop");
  expect(await versions()).toEqual(before);

  const index = join(repository.folder, "index.yaml");
  await restart(() => rename(index, `${index}.away`));
  const down = { ready: "False", message: containing("cannot get the chart shop") };
  await until("shop", down);
  await expectRepair();
  await until("shop", { ...down, source: { name: "shop", version: "1.0.0" } });
  expect(await renders()).toBe(1);
});

it("never applies a stored revision that someone has replaced on the target", async () => {
  const { namespace, client, put, until, live } = await stage(shop());
  const store = () =>
    client.create(configMap("files", { a: JSON.stringify(configMap("app")) }, { namespace }));
  await store();
  await put("shop", { source: { configMap: { name: "files" } } });
  const { storedRevisions } = await until("shop", { source: { name: "ConfigMap/files" } });
  expect(storedRevisions).toMatch(/^1:/);
  await client.delete("ConfigMap", { namespace, name: "files" });
  await until("shop", { reason: "InvalidSource" });
  await client.delete("ConfigMap", { namespace, name: "app" });
  await eventually(async () => expect(await live("ConfigMap", "app")).toBeDefined());

  const query = { namespace, labelSelector: "keelson.dev/history" };
  const [{ metadata, ...revision }] = (await client.list("Secret", query)).items;
  const [key] = Object.keys(revision.data).filter((it) => revision.data[it].startsWith("H4sI"));
  const text = gunzipSync(Buffer.from(revision.data[key], "base64")).toString();
  revision.data[key] = gzipSync(text.replaceAll('"app"', '"forged"')).toString("base64");
  await client.delete("Secret", { namespace, name: metadata.name });
  await client.create({ ...revision, metadata: { ...metadata, resourceVersion: undefined } });
  await client.delete("ConfigMap", { namespace, name: "app" });
  await until("shop", { message: containing("not known to be ours") });
  expect(await live("ConfigMap", "forged")).toBeUndefined();
});

it.for([
  ["is empty", "# nothing"],
  ["names an unknown kind", JSON.stringify({ ...configMap("app"), kind: "ConfigMapp" })],
])("repairs drift while a source of plain files %s", async ([, text]) => {
  const { namespace, client, put, until, live } = await stage(shop());
  await client.create(configMap("files", { a: JSON.stringify(configMap("app")) }, { namespace }));
  await put("shop", { source: { configMap: { name: "files" } } });
  await until("shop");
  await client.patch("ConfigMap", { namespace, name: "files", patch: { data: { a: text } } });
  await until("shop", { state: "Error" });
  await client.delete("ConfigMap", { namespace, name: "app" });
  await eventually(async () => expect(await live("ConfigMap", "app")).toBeDefined());
});

it("reports drift of a chart, and applies new values and a requested render", async () => {
  const { namespace, client, install, until, app, renders } = await stage(shop());
  await install({ drift: "Report" });
  await until("shop");
  await client.patch("ConfigMap", { namespace, name: "app", patch: { data: { k: "edited" } } });
  await until("shop", { reason: "Drifted", message: containing(".data.k") });
  expect([(await app()).k, await renders()]).toEqual(["edited", 1]);

  await install({ drift: "Report", values: { k: "new" } });
  await until("shop");
  const { k, password } = await app();
  expect(k).toBe("new");
  await install({ drift: "Report", values: { k: "new" }, rerender: "once" });
  await until("shop");
  expect((await app()).password).not.toBe(password);
});

it("masks a Secret's values, renders a broken chart once, and goes on repairing", async () => {
  const files = {
    "templates/check.yaml": `{{ with .Values.bad }}{{ fail (print "no " .) }}{{ end }}`,
    "templates/other.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: other, labels: {a: "{{ .Values.label }}"}}}`,
    "templates/copy.yaml": `{{ if .Values.copy }}${[
      secret("login", { pw: "hunter2-copy" }),
      { ...configMap("copy"), immutable: "hunter2-copy" },
    ]
      .map((it) => JSON.stringify(it))
      .join("\n---\n")}{{ end }}`,
  };
  const { namespace, client, install, until, renders, expectRepair, events } = await stage(
    shop("1.0.0", files),
  );
  const set = (text) => client.apply(secret("values", { "values.yaml": text }, { namespace }));
  await set("{}");
  await install({ valuesFrom: [{ secret: "values" }] });
  await until("shop");

  for (const [values, wanted] of [
    [
      "bad: hunter2",
      { reason: "InvalidSource", message: expect.stringMatching(/check.yaml:1.*no \*\*\*/) },
    ],
    ["label: hunter2 is no label", { reason: "ObjectsFailed", message: containing("***") }],
    ["copy: true", { reason: "ObjectsFailed", message: expect.stringMatching(/copy: .*\*\*\*/) }],
  ]) {
    const before = await renders();
    await set(values);
    await until("shop", wanted);
    await expectRepair();
    await until("shop", wanted);
    expect(await renders()).toBe(before + 1);
  }
  expect(JSON.stringify(await events()) + world.controller.stdout()).not.toContain("hunter2");
});

it("refuses a chart or a patch that would take in the acting account", async () => {
  const account = (name) => ({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name } });
  const { install, put, until, app } = await stage(
    shop("1.0.0", { "templates/account.yaml": JSON.stringify(account("default")) }),
  );
  const patch = "[{op: replace, path: /metadata/name, value: default}]";
  await install({ adopt: true });
  await put("plain", {
    source: { inline: [account("other")] },
    patches: [{ target: { kind: "ServiceAccount" }, patch }],
    adopt: true,
  });
  for (const name of ["shop", "plain"])
    await until(name, { reason: "Refused", message: containing("would lock itself out") });
  expect(await app()).toBeUndefined();
});

it("awaits hooks without a worker, and runs a failed one again only when asked to", async () => {
  const { install, put, until, app, live, finish, run, remove, gone, patch, namespace, client } =
    await stage(
      shop("1.0.0", {
        "templates/migrate.yaml": jobTemplate("migrate", "helm.sh/hook: 'pre-install,pre-upgrade'"),
        "templates/backup.yaml": jobTemplate("backup", "helm.sh/hook: pre-delete"),
        "templates/cleanup.yaml": jobTemplate("cleanup", "helm.sh/hook: post-delete"),
      }),
    );
  await install({ values: { migrate: "never-ready" } });
  await until("shop", {
    reason: "Progressing",
    message: expect.stringMatching(/pre-install hook has not finished.*migrate/s),
  });
  await put("plain", { source: { inline: [configMap("plain")] } });
  await until("plain");
  expect(await app()).toBeUndefined();
  await finish("migrate");
  await until("shop", { state: "Ready", message: "1 object applied" });

  await install({ values: { migrate: "error" } });
  const failed = {
    state: "Error",
    message: expect.stringMatching(/pre-upgrade hook failed.*reconcile again/s),
  };
  await until("shop", failed);
  const uid = async () => (await live("Job", "migrate"))?.metadata.uid;
  const first = await uid();
  await patch("shop", { spec: { interval: "2h" } });
  await until("shop", failed);
  expect(await uid()).toBe(first);
  expect((await run("reconcile", "shop")).code).toBe(1);
  expect([first, undefined]).not.toContain(await uid());

  await install({ values: { backup: "never-ready", cleanup: "error" } });
  await until("shop");
  await remove("shop");
  await until("shop", { state: "Deleting", message: containing("pre-delete hook has not") });
  expect(await app()).toBeDefined();
  await finish("backup");
  await until("shop", { state: "Deleting", message: containing("post-delete hook failed") });
  expect(await app()).toBeUndefined();
  await patch("shop", { spec: { hooks: false } });
  await gone("shop");
  expect((await client.list("Secret", { namespace })).items).toMatchObject([
    { metadata: { name: "keelson.plain" } },
    { metadata: { name: containing("keelson.plain.v1") } },
  ]);
});

it("has reconcile await a failed delete hook that it starts again", async () => {
  const { install, until, live, run, remove, namespace, client } = await stage(
    shop("1.0.0", { "templates/backup.yaml": jobTemplate("backup", "helm.sh/hook: pre-delete") }),
  );
  await install({ values: { backup: "never-ready" } });
  await until("shop");
  await remove("shop");
  const podAfter = (...earlier) =>
    eventually(async () => {
      const { items } = await client.list("Pod", { namespace });
      return items.find(({ metadata }) => !earlier.includes(metadata.name)).metadata.name;
    });
  const end = (name, fail) => {
    const patch = { metadata: { annotations: { "sandbox.keelson.dev/fail": fail } } };
    return client.patch("Pod", { namespace, name, patch });
  };
  const first = await podAfter();
  await end(first, "error");
  const failed = /pre-delete hook failed.*reconcile again/s;
  await until("shop", { state: "Deleting", message: expect.stringMatching(failed) });

  const failing = run("reconcile", "shop");
  const second = await podAfter(first);
  await end(second, "error");
  expect(await failing).toMatchObject({ code: 1, stderr: expect.stringMatching(failed) });
  const passing = run("reconcile", "shop");
  await end(await podAfter(first, second), null);
  expect(await passing).toMatchObject({ code: 0, stdout: containing("has been deleted") });
  expect(await live(manifestKind, "shop")).toBeUndefined();
});

it("takes over a live Helm release with its generated values", async () => {
  const { namespace, install, until, app, repository, live } = await stage(shop());
  const chart = join(repository.folder, "shop-1.0.0.tgz");
  const flags = ["-n", namespace, "--kubeconfig", world.hub.kubeconfig];
  await runHelm(repository.folder, "install", "shop", chart, ...flags);
  const before = await app();
  await install();
  await until("shop", { state: "Error", message: containing("adopt") });
  await install({ adopt: true });
  await until("shop");
  expect(await app()).toEqual(before);
  expect((await live("Secret", "sh.helm.release.v1.shop.v1")).metadata.labels.owner).toBe(
    "keelson",
  );
});

it("keeps the password of a renamed Secret, and holds an upgrade that would lose it", async () => {
  const name = "{{ .Values.name }}";
  const env = [{ name: "{{ .Values.k }}", valueFrom: { secretKeyRef: { name, key: "p" } } }];
  const { install, until, live } = await stage(
    shop("1.0.0", {
      "templates/secret.yaml": JSON.stringify(secret(name, { p: "{{ randAlphaNum 16 }}" })),
      "templates/db.yaml": JSON.stringify(using(statefulSet("db"), {}, { env })),
    }),
  );
  await install({ values: { name: "old", k: "P" } });
  await until("shop");
  const { data } = await live("Secret", "old");
  await install({ values: { name: "new", k: "Q" } });
  await until("shop", { state: "Error", message: containing("no longer p of Secret/old") });
  await install({ values: { name: "new", k: "P" } });
  await until("shop");
  expect((await live("Secret", "new")).data).toEqual(data);
});

it("lets other tenants render while a chart loops", async () => {
  const loop = "{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}";
  const [looping, other] = [
    await stage(shop("1.0.0", { "templates/loop": loop })),
    await stage(shop()),
  ];
  await looping.install();
  await eventually(async () => expect(await looping.renders()).toBe(1));
  await other.install();
  await other.until("shop");
  expect((await looping.read("shop")).status.state).not.toBe("Error");
  // Stopping would give the render its whole grace period.
  await restart(async () => void (await looping.patch("shop", { spec: { suspend: true } })));
});
