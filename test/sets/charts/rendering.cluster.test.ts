import { gunzipSync } from "node:zlib";
import { describe, it } from "vitest";
import { chart } from "../../../src/index.js";
import {
  chartOf,
  inlineChart,
  objectWrites,
  unreadable,
  writeChart,
} from "../../support/charts.js";
import { isWrite } from "../../support/link.js";
import { annotated, configMap, hookOf, secret, widget, widgetCrd } from "../../support/objects.js";
import { freshNamespace, ownSandbox, sharedSandbox } from "../../support/sandbox.js";
import { eventually, failure, outcomes, scenario } from "../../support/scenario.js";

const generated = secret("db", { password: "{{ randAlphaNum 16 }}" });
const release = configMap("release", {
  seen: "{{ .Release.Revision }} {{ .Release.IsUpgrade }} {{ .Values.size }}",
});
const warningsOf = async (run) => {
  const warnings = [];
  await run({ onEvent: ({ type, message }) => type === "warning" && warnings.push(message) });
  return warnings;
};
const ifServed = (group) =>
  `{{ if .Capabilities.APIVersions.Has "${group}/v1" }}${JSON.stringify(widget(group, "w"))}{{ end }}`;

describe.concurrent("a chart", () => {
  it("is rendered again only when it or its values change, or on request", async (t) => {
    const { set, live, link, admin, namespace } = await scenario(t);
    const shop = (size) => chartOf([generated, release], { size });
    const state = async () => [
      (await live("Secret", "db")).data.password,
      (await live("ConfigMap", "release")).data.seen,
    ];
    await set.apply(shop(1));
    const [password, seen] = await state();
    t.expect(seen).toBe("1 false 1");

    link.requests.length = 0;
    t.expect(outcomes(await set.plan(unreadable(shop(1))))).toEqual({});
    await set.apply(unreadable(shop(1)));
    t.expect(link.writes()).toEqual([]);
    await admin.client.delete("Secret", { namespace, name: "db" });
    await admin.client.delete("Secret", { namespace, name: "keelson.shop" });
    await set.apply(unreadable(shop(1)));
    t.expect(await state()).toEqual([password, seen]);

    await set.apply(shop(2));
    t.expect((await state())[1]).toBe("2 true 2");
    await set.apply(shop(2), { rerender: true });
    t.expect((await state())[1]).toBe("3 true 2");
    await set.rollback({ revision: 1 });
    await set.apply(unreadable(shop(1)));
    t.expect(await state()).toEqual([password, seen]);
    t.expect(await set.get()).toMatchObject({ revision: 4, values: { size: 1 } });
  });

  it("is rendered again when a number moves from a file to --set", async (t) => {
    const { set, live } = await scenario(t);
    const shop = chartOf([release], { size: 20250101 });
    await set.apply(shop);
    t.expect((await live("ConfigMap", "release")).data.seen).toBe("1 false 2.0250101e+07");
    await set.apply({ ...shop, integers: [["size"]] });
    t.expect((await live("ConfigMap", "release")).data.seen).toBe("2 true 20250101");
  });

  it("is rendered once by two runs that start together", async (t) => {
    const { set } = await scenario(t);
    await Promise.all([set.apply(chartOf([generated])), set.apply(chartOf([generated]))]);
    t.expect((await set.history()).revisions).toMatchObject([{ source: "shop 1.0.0" }]);
  });

  it("keeps its render under new patches, and fills variables once", async (t) => {
    const { set, live } = await scenario(t);
    const shop = chartOf(
      [generated, configMap("app", { a: "{{ .Values.a }}", b: "${keelson.region}" })],
      { a: "${keelson.text}" },
    );
    const variables = { region: "eu", text: "${keelson.region}" };
    await set.apply(shop, { variables });
    const { data } = await live("Secret", "db");
    const patches = [{ patch: configMap("app", { c: "in ${keelson.region}" }) }];
    await set.apply(unreadable(shop), { variables, patches });
    t.expect((await live("ConfigMap", "app")).data).toEqual({
      a: "${keelson.region}",
      b: "eu",
      c: "in eu",
    });
    await set.apply(unreadable(shop), { variables });
    t.expect((await live("ConfigMap", "app")).data).not.toHaveProperty("c");
    t.expect((await live("Secret", "db")).data).toEqual(data);
  });

  it("shows its values and notes with Secret values masked", async (t) => {
    const { set } = await scenario(t);
    const folder = await writeChart({
      "templates/db.yaml": JSON.stringify(
        secret("db", { url: "db://{{ .Values.password }}@host" }),
      ),
      "templates/NOTES.txt": "Log in to {{ .Values.site }} with {{ .Values.password }}",
    });
    await set.apply(chart(folder, { values: { password: "hunter22", site: "the-shop" } }));
    const shown = await set.get();
    t.expect(shown).toMatchObject({
      values: { password: "***", site: "the-shop" },
      notes: "Log in to the-shop with ***",
    });
    t.expect(JSON.stringify(shown)).not.toContain("hunter22");
    t.expect((await set.get({ showSecrets: true })).notes).toContain("hunter22");
  });

  it("takes another namespace's Secret from the cluster, and else from the source", async (t) => {
    const { set, admin, namespace: home, link } = await scenario(t);
    const namespace = await freshNamespace(sharedSandbox());
    const far = secret(
      "far",
      { url: "db://{{ .Values.password }}@host", key: "{{ randAlphaNum 16 }}" },
      { namespace },
    );
    const shop = (password) => chartOf([far, configMap("app")], { password });
    const url = async () =>
      atob((await admin.client.get("Secret", { namespace, name: "far" })).data.url);
    await set.apply(shop("hunter22"));
    const { items } = await admin.client.list("Secret", {
      namespace: home,
      labelSelector: "keelson.dev/history",
    });
    t.expect(String(gunzipSync(Buffer.from(items[0].data.content, "base64")))).not.toContain(
      "hunter22",
    );
    link.requests.length = 0;
    await set.apply(unreadable(shop("hunter22")));
    t.expect(link.writes()).toEqual([]);
    await set.apply(shop("hunter23"));
    t.expect(await url()).toBe("db://hunter23@host");
    await admin.client.delete("Secret", { namespace, name: "far" });
    await set.apply(shop("hunter23"));
    t.expect(await url()).toBe("db://hunter23@host");
  });

  it("takes back what it kept when it is installed again, as no other set does", async (t) => {
    const { set, cluster, namespace, live } = await scenario(t);
    const shop = chartOf([
      configMap("kept", undefined, annotated({ "helm.sh/resource-policy": "keep" })),
    ]);
    await set.apply(shop);
    await set.delete();
    t.expect(
      (await failure(cluster.objectSet("other", { namespace }).apply(shop))).message,
    ).toContain("--adopt");
    t.expect(outcomes(await set.apply(shop))).toEqual({ "ConfigMap/kept": "adopted" });
    t.expect((await live("ConfigMap", "kept")).metadata.labels["keelson.dev/name"]).toBe("shop");
  });

  it("is not applied where its render cannot be stored", async (t) => {
    const { set, link } = await scenario(t);
    link.intercept((it) =>
      isWrite(it) && it.path.includes("/keelson.shop.v") ? { status: 403 } : undefined,
    );
    t.expect((await failure(set.apply(chartOf([generated])))).message).toContain(
      "render must be stored",
    );
    t.expect(link.writes()).toHaveLength(1);
  });

  it("says when the APIs that it asks for have changed", async (t) => {
    const { set, outside, namespace, live, cluster } = await scenario(t);
    const group = `${namespace}.example.com`;
    const shop = chartOf([configMap("app")], {}, { "templates/widget.yaml": ifServed(group) });
    await set.apply(shop);
    await outside([widgetCrd(group)]);
    await eventually(async () => {
      cluster.client.discovery.invalidate();
      const warnings = await warningsOf((options) => set.apply(unreadable(shop), options));
      t.expect(warnings).toEqual([
        `since the chart was rendered, the cluster now serves ${group}/v1; --rerender renders it again (generated passwords are made anew)`,
      ]);
    });
    await set.apply(shop, { rerender: true });
    t.expect(await live(widget(group, "w"), "w")).toBeDefined();
    t.expect(await warningsOf((options) => set.apply(shop, options))).toEqual([]);
  });
});

describe.concurrent("a chart's crds/", () => {
  const withCrd = (group, description, objects = [configMap("app", { description })]) => {
    const crd = widgetCrd(group);
    crd.metadata.annotations = { description };
    return chartOf(objects, {}, { "crds/widgets.yaml": JSON.stringify(crd) });
  };

  it("come before the hooks, and are upgraded, but never rolled back or deleted", async (t) => {
    const { set, admin, namespace, link } = await scenario(t);
    const group = `${namespace}.example.com`;
    const described = async () =>
      (await admin.client.get("CustomResourceDefinition", { name: `widgets.${group}` })).metadata
        .annotations.description;
    await set.apply(
      withCrd(group, "one", [configMap("app"), widget(group, "w", hookOf("pre-install"))]),
    );
    t.expect(objectWrites(link).map((it) => it.split(/[ /]/)[1])).toEqual([
      "customresourcedefinitions",
      "widgets",
      "configmaps",
    ]);
    await set.apply(withCrd(group, "two"));
    t.expect(outcomes(await set.rollback())).toEqual({ "ConfigMap/app": "configured" });
    t.expect(await described()).toBe("two");
    await set.delete({ deleteData: true });
    t.expect(await described()).toBe("two");
    await set.apply(withCrd(group, "three"));
    await set.apply(chartOf([configMap("app")]));
    t.expect(await described()).toBe("three");
  });

  it("stay in a rollback from a version that has them among its templates", async (t) => {
    const { set, admin, namespace } = await scenario(t);
    const group = `${namespace}.example.com`;
    await set.apply(withCrd(group, "one"));
    await set.apply(chartOf([configMap("app"), widgetCrd(group)]));
    t.expect(outcomes(await set.rollback())["ConfigMap/app"]).toBe("configured");
    const crd = await admin.client.get("CustomResourceDefinition", { name: `widgets.${group}` });
    t.expect(crd.metadata.deletionTimestamp).toBeUndefined();
  });

  it("are left to whoever installed them", async (t) => {
    const { set, cluster, outside, namespace } = await scenario(t);
    const group = `${namespace}.example.com`;
    const key = `CustomResourceDefinition/widgets.${group}`;
    t.expect(outcomes(await set.plan(withCrd(group, "one"), { skipCrds: true }))).toEqual({
      "ConfigMap/app": "created",
    });
    await outside([widgetCrd(group)]);
    t.expect(outcomes(await set.apply(withCrd(group, "one")))[key]).toBe("skipped NotOwned");
    t.expect(outcomes(await set.apply(withCrd(group, "one"), { adopt: true }))[key]).toBe(
      "adopted",
    );
    const second = cluster.objectSet("second", { namespace });
    t.expect(outcomes(await second.apply(withCrd(group, "two", [configMap("second")])))[key]).toBe(
      "skipped OtherSet",
    );
  });
});

const sandbox = ownSandbox();

it("prunes nothing of an API group that was unavailable to the render", async (t) => {
  const { set, outside, cluster } = await scenario(t, sandbox());
  const group = "flaky.example.com";
  await outside([widgetCrd(group)]);
  const shop = inlineChart({
    "templates/app.yaml": JSON.stringify(release),
    "templates/w.yaml": ifServed(group),
  });
  await set.apply(shop);
  const spec = {
    group,
    version: "v1",
    groupPriorityMinimum: 1000,
    versionPriority: 1,
    insecureSkipTLSVerify: true,
    service: { name: "none", namespace: "default" },
  };
  const api = { apiVersion: "apiregistration.k8s.io/v1", kind: "APIService" };
  const patch = {
    metadata: { labels: { "kube-aggregator.kubernetes.io/automanaged": null } },
    spec,
  };
  await cluster.client.patch(api, { name: `v1.${group}`, patch });
  await eventually(async () => {
    cluster.client.discovery.invalidate();
    t.expect((await cluster.client.discovery.all()).unavailable).toEqual([`${group}/v1`]);
  });
  const changes = await set.apply({ ...shop, values: { size: 2 } });
  t.expect(outcomes(changes)).toEqual({
    "ConfigMap/release": "configured",
    "Widget/w": "kept Unverified",
  });
});
