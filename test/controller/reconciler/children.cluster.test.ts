import { rm } from "node:fs/promises";
import { describe, expect, it } from "vitest";
import { chart, kustomization } from "../../../src/index.js";
import { writeChart, writeFiles } from "../../support/charts.js";
import { configMap } from "../../support/objects.js";
import { eventually } from "../../support/scenario.js";
import { kindNamed, operators } from "./operators.js";

const Widget = kindNamed();

describe.concurrent("a resource with no objects", () => {
  it("is Ready, gains some, and loses the last only if that is allowed", async (test) => {
    const { run, create, edit, live, cluster, namespace } = await operators(test);
    run(Widget, {
      resolveSpec: ({ spec }) => ({ objects: spec.names.map((name) => configMap(name)) }),
      settings: ({ spec }) => ({ maxDeletes: spec.maxDeletes }),
    });
    const { status } = await create(Widget, { spec: { names: [] } });
    expect(status.objects).toBe(0);
    expect((await cluster.objectSet(status.setName, { namespace }).status()).entries).toEqual([]);
    await edit(Widget, { names: ["a"] });
    await edit(Widget, { names: [] }, "Refused");
    expect(await live("ConfigMap", "a")).toBeDefined();
    await edit(Widget, { maxDeletes: "100%" });
    expect(await live("ConfigMap", "a")).toBeUndefined();
  });

  it.for(["Ready", "Pending"])("has its cleanup run, after it was %s", async (reason, test) => {
    const { run, create, remove } = await operators(test);
    const outside = new Set();
    run(Widget, {
      resolveSpec: () => ({ objects: [] }),
      preRun: [
        () => (outside.add("bucket"), reason === "Ready" ? undefined : { reason, message: "" }),
      ],
      preDelete: [() => void outside.delete("bucket")],
    });
    await create(Widget, { reason });
    expect(outside.size).toBe(1);
    await remove(Widget);
    expect(outside.size).toBe(0);
  });
});

it("renders a chart once for its values, and repairs it while the chart is missing", async (test) => {
  const { run, create, edit, remove, live, tamper, admin, namespace } = await operators(test);
  const folder = await writeChart({
    "templates/all.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: page}
data: {text: {{ quote .Values.text }}, release: {{ .Release.Name }}, nonce: {{ randAlpha 12 }}}
`,
  });
  let password = "first password";
  const options = {
    resolveSpec: ({ spec }) => ({
      objects: chart(folder, { values: { text: spec.text, password } }),
    }),
    settings: () => ({ ownerReferences: true }),
  };
  const stop = run(Widget, options);
  const { status } = await create(Widget, { spec: { text: "one" } });
  const { data, metadata } = await live("ConfigMap", "page");
  expect(data).toMatchObject({ text: "one", release: status.setName });
  expect(metadata.ownerReferences).toMatchObject([{ name: "w" }]);
  const deleteAndAwait = async () => {
    await admin.client.delete("ConfigMap", { namespace, name: "page" });
    return eventually(async () => (await live("ConfigMap", "page")).data);
  };
  await stop();
  run(Widget, options);
  expect(await deleteAndAwait()).toEqual(data);

  password = "second password";
  await tamper(Widget, "w", { metadata: { labels: { password: "second" } } });
  await eventually(async () =>
    expect((await live("ConfigMap", "page")).data.nonce).not.toBe(data.nonce),
  );
  const { revision, appliedDigest } = status;
  await eventually(async () =>
    expect((await live(Widget, "w")).status).toMatchObject({ revision, appliedDigest }),
  );

  await edit(Widget, { text: "two" });
  await rm(folder, { recursive: true });
  await edit(Widget, { text: "three" }, "InvalidSource");
  expect((await deleteAndAwait()).text).toBe("two");
  await remove(Widget);
  expect(await live("ConfigMap", "page")).toBeUndefined();
});

it("builds a kustomization with variables, and prunes nothing for an empty one", async (test) => {
  const { run, create, edit, live } = await operators(test);
  const folder = await writeFiles({
    "kustomization.yaml": "resources: [page.yaml]",
    "page.yaml": JSON.stringify(configMap("page", { text: "${keelson.text}" })),
  });
  run(Widget, { resolveSpec: ({ spec }) => ({ objects: kustomization(folder), variables: spec }) });
  await create(Widget, { spec: { text: "one" } });
  await writeFiles({ "page.yaml": "# nothing" }, folder);
  await edit(Widget, { text: "two" }, "InvalidSource");
  expect((await live("ConfigMap", "page")).data.text).toBe("one");
});

it("applies a variable that changed while the operator was down, also under drift: Report", async (test) => {
  const { run, create, live } = await operators(test);
  const objects = [configMap("page", { text: "${keelson.text}" })];
  const start = (text) =>
    run(Widget, {
      resolveSpec: () => ({ objects, variables: { text } }),
      settings: () => ({ drift: "Report" }),
    });
  const stop = start("one");
  await create(Widget);
  await stop();
  start("two");
  await eventually(async () => expect((await live("ConfigMap", "page")).data.text).toBe("two"));
});
