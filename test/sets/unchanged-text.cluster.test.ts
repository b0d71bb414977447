import { mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { dump } from "js-yaml";
import { describe, it } from "vitest";
import { readManifests, savedPlan } from "../../src/index.js";
import { pack } from "../../src/sets/inventory/inventory.js";
import { scratchFolder } from "../support/files.js";
import { annotated, configMap, deployment, secret, widget, widgetCrd } from "../support/objects.js";
import { uniqueName } from "../support/sandbox.js";
import { failure, outcomes, scenario } from "../support/scenario.js";

/** A set that is applied from a folder, as `-f` does. `parsed` names what the last run parsed. */
async function folderScenario(t) {
  const [stage, folder] = [await scenario(t), await scratchFolder(t)];
  const parsed = [];
  const warnings = [];
  const input = async ({ signal, documentReader }) => {
    parsed.length = warnings.length = 0;
    const counting = (read) => (document) =>
      read({
        ...document,
        parse() {
          const result = document.parse();
          parsed.push(...result.objects.map(({ metadata }) => metadata.name));
          return result;
        },
      });
    const onWarning = (message) => warnings.push(message);
    return readManifests(folder, {
      signal,
      onWarning,
      documentReader: () => documentReader().then(counting),
    });
  };
  const write = (documents, name = "all.yaml") =>
    writeFile(
      join(folder, name),
      documents.map((it) => (typeof it === "string" ? it : dump(it))).join("---\n"),
    );
  const apply = async (documents, options = {}) => {
    if (documents) await write(documents);
    return outcomes(await stage.set.apply(input, { wait: false, ...options }));
  };
  return { ...stage, folder, input, parsed, warnings, write, apply };
}

describe.concurrent("text that the last run applied", () => {
  it("is not parsed, unless it is a Secret's, or its object has drifted", async (t) => {
    const { set, input, apply, parsed, outside, live } = await folderScenario(t);
    await apply([configMap("a"), configMap("b"), secret("s")]);
    await set.apply(input);
    t.expect(parsed).toEqual(["s"]);
    await set.plan(input);
    t.expect(parsed).toEqual(["s"]);
    const { members } = await set.inventory({});
    t.expect([...members.values()].map((it) => !!it.textDigest)).toEqual([true, true, false]);

    await outside([configMap("b", { k: "edited" })]);
    t.expect((await apply())["ConfigMap/b"]).toBe("configured");
    t.expect(parsed).toEqual(["s", "b"]);
    t.expect((await live("ConfigMap", "b")).data).toEqual({ k: "v" });
    await apply(undefined, { verify: true });
    t.expect(parsed).toEqual(["a", "b", "s"]);
  });

  it("is not parsed for a CRD, which still decides the versions of a new instance", async (t) => {
    const { apply, parsed } = await folderScenario(t);
    const group = `${uniqueName("g")}.example.com`;
    const documents = [widgetCrd(group), widget(group, "w")];
    await apply(documents);
    t.expect(await apply()).toEqual({});
    t.expect(parsed).toEqual(["w"]);
    const unserved = { ...widget(group, "x"), apiVersion: `${group}/v2` };
    const { message } = await failure(apply([...documents, unserved]));
    t.expect(message).toContain("its CRD in the input does not serve");
  });

  it("is whole in the revision and in a saved plan, without its comments", async (t) => {
    const { set, input, folder, write, apply, parsed, live } = await folderScenario(t);
    const same = [configMap("a", { k: "1" }), `# password: hunter22\n${dump(configMap("b"))}`];
    await apply([...same, configMap("c", { k: "1" })]);
    await apply([...same, configMap("c", { k: "2" })]);
    t.expect(parsed).toEqual(["c", "b"]);
    const whole = [configMap("a", { k: "1" }), configMap("b"), configMap("c", { k: "2" })];
    t.expect((await set.get()).objects).toEqual(whole);

    await apply([configMap("a", { k: "3" }), same[1], whole[2]]);
    await set.rollback();
    t.expect((await live("ConfigMap", "a")).data).toEqual({ k: "1" });

    await write([...same, configMap("c", { k: "4" })]);
    const out = join(folder, "saved.plan");
    await set.plan(input, { out });
    t.expect(outcomes(await set.apply(savedPlan(out)))).toEqual({
      "ConfigMap/c": "configured",
    });
  });

  it("still follows its variables, its patches and an autoscaler that arrives", async (t) => {
    const { apply, live, tamper } = await folderScenario(t);
    const web = deployment("web", { spec: { replicas: 1 } });
    const documents = [configMap("a", { k: "${keelson.v}" }), configMap("b"), web];
    await apply(documents, { variables: { v: "1" } });
    const variables = { v: "2" };
    const patches = [{ patch: dump(configMap("b", { k: "patched" })) }];
    await apply(documents, { variables, patches });
    t.expect((await live("ConfigMap", "a")).data).toEqual({ k: "2" });
    t.expect((await live("ConfigMap", "b")).data).toEqual({ k: "patched" });
    await apply(documents, { variables });
    t.expect((await live("ConfigMap", "b")).data).toEqual({ k: "v" });

    const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
    const autoscaler = {
      ...{ apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler" },
      ...{ metadata: { name: "web" }, spec: { scaleTargetRef, maxReplicas: 5 } },
    };
    await apply([...documents, autoscaler], { variables });
    await tamper("Deployment", "web", { spec: { replicas: 3 } });
    await apply(undefined, { variables });
    t.expect((await live("Deployment", "web")).spec.replicas).toBe(3);
  });

  it("still warns, keeps its annotations' meaning, and shows a second copy", async (t) => {
    const { apply, warnings } = await folderScenario(t);
    const repeated = `${dump(configMap("a"))}data: {k: w}\n`;
    const kept = configMap("kept", undefined, annotated({ "keelson.dev/prune": "keep" }));
    await apply([repeated, kept, configMap("b")]);
    await apply([repeated, kept, configMap("b"), configMap("c")]);
    t.expect(warnings).toEqual([t.expect.stringContaining("a key is repeated")]);
    const twice = await failure(apply([repeated, kept, configMap("b"), configMap("b", { k: "" })]));
    t.expect(twice.message).toMatch(/declared twice, first at .*all\.yaml:\d+/);
    t.expect((await apply([repeated, configMap("b"), configMap("c")]))["ConfigMap/kept"]).toBe(
      "released Keep",
    );
  });

  it("still stops the prune of a file that has moved into a folder", async (t) => {
    const { apply, write, folder } = await folderScenario(t);
    await write([configMap("moved")], "other.yaml");
    await apply([configMap("a"), configMap("b")]);
    await mkdir(join(folder, "sub"));
    await rename(join(folder, "other.yaml"), join(folder, "sub/other.yaml"));
    t.expect((await failure(apply())).message).toContain("still declares ConfigMap");
  });

  it("is read anew where the inventory has been copied to another namespace", async (t) => {
    const [from, to] = [await folderScenario(t), await folderScenario(t)];
    await from.apply([configMap("a")]);
    const { metadata, data, type } = await from.live("Secret", "keelson.shop");
    const { name } = metadata;
    await to.outside([{ apiVersion: "v1", kind: "Secret", type, metadata: { name }, data }]);
    await to.write([configMap("a")]);
    const { entries } = await to.set.apply(to.input, { prune: false });
    const created = entries.filter(({ action }) => action === "created");
    t.expect(created).toMatchObject([{ namespace: to.namespace, name: "a" }]);
  });

  it("is never sent as another object that the inventory names", async (t) => {
    const { set, apply, outside, live } = await folderScenario(t);
    await apply([configMap("a", { k: "a" }), configMap("b", { k: "b" })]);
    const inventory = await set.inventory({});
    const [a, b] = inventory.members.values();
    [a.textDigest, b.textDigest] = [b.textDigest, a.textDigest];
    const { metadata, data, type } = await live("Secret", `keelson.${set.name}`);
    const swapped = { ...data, inventory: pack(inventory).toString("base64") };
    await outside([
      { apiVersion: "v1", kind: "Secret", type, metadata: { name: metadata.name }, data: swapped },
      configMap("a", { k: "edited" }),
    ]);
    t.expect((await failure(apply())).message).toContain("apply the set with --verify");
    await apply(undefined, { verify: true });
    t.expect((await live("ConfigMap", "a")).data).toEqual({ k: "a" });
    t.expect(await apply()).toEqual({});
  });
});
