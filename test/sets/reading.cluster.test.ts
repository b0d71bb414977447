import { describe, it } from "vitest";
import { kubectl } from "../support/programs.js";
import { sharedSandbox } from "../support/sandbox.js";
import { actions, failure, readCase, scenario } from "../support/scenario.js";
import { configMap, deployment, job, secret } from "../support/objects.js";

const get = (namespace, ...args) => kubectl(sharedSandbox(), ["-n", namespace, "get", ...args]);

describe.concurrent("what is read is what is stored", () => {
  it("reads an octal mode as kubectl does", async (t) => {
    const { apply, live } = await scenario(t);
    await apply("yaml-scalars/1.yaml");
    const { spec } = await live("Deployment", "web");
    t.expect(spec.template.spec.volumes[0].secret.defaultMode).toBe(256);
  });

  it("names the file and key of an annotation that is no string, and reads a null label as empty", async (t) => {
    const { apply, live } = await scenario(t);
    const error = await failure(apply("non-string-annotation/1.yaml"));
    t.expect(error.message).toMatch(/1\.yaml:1: .*annotations\.flag must be a string/);
    await apply("non-string-annotation/2-null-label.yaml");
    t.expect((await live("ConfigMap", "m2")).metadata.labels).toMatchObject({
      good: "text",
      blank: "",
    });
  });

  it("keeps 64-bit integers exact", async (t) => {
    const { apply, outside, namespace } = await scenario(t);
    await outside("large-integers/crd.yaml");
    t.expect(Object.values(actions(await outside("large-integers/crd.yaml")))).toEqual([
      "unchanged",
    ]);
    const stored = () =>
      get(namespace, "widgets.r38.example.com", "w", "-o", "jsonpath={.spec.id}");
    await apply("large-integers/1.yaml");
    t.expect(await stored()).toBe("9007199254740993");
    t.expect(actions(await apply("large-integers/2.yaml"))).toEqual({ "Widget/w": "configured" });
    await apply("large-integers/3-max.yaml");
    t.expect(await stored()).toBe("9223372036854775807");
  });

  it.for(["control-characters/1.yaml", "control-characters/2.yaml", "fields-survive/1.yaml"])(
    "stores every value of %s",
    async (file, t) => {
      const { apply, namespace } = await scenario(t);
      await apply(file);
      for (const object of await readCase(file)) {
        const stored = await get(namespace, object.kind, object.metadata.name, "-o", "json");
        t.expect(JSON.parse(stored)).toMatchObject(object);
      }
    },
  );

  it("applies a custom resource whose kind ends in List as one object", async (t) => {
    const { apply, outside } = await scenario(t);
    await outside("list-kinds/crd.yaml");
    t.expect(actions(await apply("list-kinds/named-list.yaml"))).toEqual({
      "AllowList/g": "created",
    });
  });

  it("refuses input that holds no objects", async (t) => {
    const { apply, members } = await scenario(t);
    await apply("empty-input/1.yaml");
    for (const file of ["2-comments", "2-empty-list", "2-zero-bytes"]) {
      const error = await failure(apply(`empty-input/${file}.yaml`));
      t.expect(error.message).toContain("holds no objects");
    }
    t.expect(await members()).toEqual(["ConfigMap/a", "ConfigMap/b"]);
  });

  it("names both places of an object that is declared twice", async (t) => {
    const { set, namespace } = await scenario(t);
    const [first] = await readCase("stringdata/1.yaml");
    const [second] = await readCase("stringdata/2.yaml");
    second.metadata.namespace = namespace;
    const error = await failure(set.apply([first, second]));
    t.expect(error.message).toMatch(/2\.yaml:1: .*declared twice, first at .*1\.yaml:1/);
  });

  it("counts equal copies as one, however they are written", async (t) => {
    const { set, namespace } = await scenario(t);
    const copy = { ...secret("s", undefined, { namespace }), stringData: undefined };
    const changes = await set.apply([
      secret("s"),
      { ...copy, data: { password: btoa("hunter22") } },
    ]);
    t.expect(changes.entries).toMatchObject([{ name: "s", action: "created" }]);
  });

  it("applies objects as they were exported, and leaves its input alone", async (t) => {
    const { outside, live, cluster } = await scenario(t);
    const other = await scenario(t);
    await outside([deployment("web"), job("once"), configMap("m")]);
    const exported = await Promise.all([
      live("Deployment", "web"),
      live("Job", "once"),
      live("ConfigMap", "m"),
    ]);
    for (const object of exported) object.metadata.namespace = other.namespace;
    const copy = structuredClone(exported);
    const changes = await cluster.objectSet("copy", other).apply(exported);
    t.expect(Object.values(actions(changes))).toEqual(["created", "created", "created"]);
    t.expect(exported).toEqual(copy);
  });
});
