import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { variablesByContext, readVariablesFile } from "../../src/fleet/variables-file.js";
import { substitute } from "../../src/sources/variables.js";
import { originOf, setOrigin } from "../../src/objects/origin.js";
import { configMap } from "../support/objects.js";

const fill = (text, values) => substitute([configMap("a", { k: text })], values)[0].data.k;

describe("substitution", () => {
  it.each([
    ["${keelson.a}-${keelson.a}", "1-1"],
    ["$${keelson.a} $${keelson.none}", "${keelson.a} ${keelson.none}"],
    ["${HOME} $$ ${keelson} $keelson.a", "${HOME} $$ ${keelson} $keelson.a"],
    ["${keelson.again}", "${keelson.a} $&"],
  ])("turns %s into %s", (text, expected) => {
    expect(fill(text, { a: "1", again: "${keelson.a} $&" })).toBe(expected);
  });

  it("inserts any value as it is", () => {
    const exact = (a) => fill("<${keelson.a}>", { a }) === `<${a}>`;
    fc.assert(fc.property(fc.string({ unit: "binary" }), exact), { seed: 1 });
  });

  it("fills keys and lists, keeps the origin, and leaves the input alone", () => {
    const object = {
      ...configMap("a", { "${keelson.a}": "x" }),
      list: [2n ** 60n, "${keelson.a}"],
    };
    const before = structuredClone(object);
    setOrigin(object, "a.yaml:3");
    const [filled] = substitute([object], { a: "eu" });
    expect(filled).toEqual({ ...configMap("a", { eu: "x" }), list: [2n ** 60n, "eu"] });
    expect(originOf(filled)).toBe("a.yaml:3");
    expect(object).toEqual(before);
  });

  it("names the place of an undefined variable, even one that every object inherits", () => {
    const object = configMap("a", { k: "${keelson.constructor}" });
    setOrigin(object, "a.yaml:3");
    expect(() => substitute([object], {})).toThrow(
      "a.yaml:3: ConfigMap/a: .data.k: ${keelson.constructor} is not defined",
    );
  });

  it("quotes nothing of a Secret's value, and fills within its base64", () => {
    const secret = (fields) => ({ ...configMap("s"), kind: "Secret", ...fields });
    expect(() => substitute([secret({ stringData: { k: "${keelson.CANARY}" } })], {})).toThrow(
      /^(?!.*CANARY).*\.stringData\.k: a variable is not defined/,
    );
    for (const start of ["", "\xff", "\xff\0"]) {
      const encoded = secret({ data: { k: btoa(`${start}\${keelson.a}`) } });
      expect(substitute([encoded], { a: "é" })[0].data.k).toBe(btoa(`${start}\xc3\xa9`));
      expect(() => substitute([encoded], undefined)).toThrow(".data.k: a variable is not defined");
    }
  });

  it.each(["${keelson.a", "${keelson.", "${keelson.${keelson.a}}"])("refuses %s", (text) => {
    expect(() => fill(text, { a: "1" })).toThrow("no closing brace");
  });

  it("never fills its own result", () => {
    const values = { a: "${keelson.a}", b: "${keelson.none}" };
    for (const k of ["${keelson.a}", "${keelson.b}", "$${keelson.a}"]) {
      const once = substitute([configMap("a", { k })], values);
      expect(substitute(once, undefined)).toEqual(once);
    }
  });

  it("leaves to the controller what a Fleet's spec or source holds", () => {
    const text = "${keelson.cluster} ${keelson.a} $${keelson.a}";
    const fleet = {
      apiVersion: "keelson.dev/v1alpha1",
      kind: "Fleet",
      metadata: { name: "f" },
      spec: { template: { source: { configMap: { name: "files" } }, variables: { text } } },
      status: { message: text },
    };
    const implied = { cluster: "hub" };
    const textOf = (values) =>
      substitute([fleet], values, { implied })[0].spec.template.variables.text;
    expect(textOf(undefined)).toBe(text);
    expect(textOf({ a: "1" })).toBe("${keelson.cluster} 1 ${keelson.a}");
    const source = configMap("files", { k: JSON.stringify(configMap("${keelson.cluster}")) });
    expect(() => substitute([source], undefined, { implied })).toThrow("not defined");
  });

  it("refuses keys that would collide", () => {
    const object = configMap("a", { "${keelson.a}": "1", eu: "2" });
    expect(() => substitute([object], { a: "eu" })).toThrow(/two keys are the same/);
  });

  it("refuses to grow past the limit", () => {
    expect(() => fill("${keelson.a}".repeat(1000), { a: "x".repeat(2 ** 20) })).toThrow(/64 MiB/);
  });
});

describe("a file of variables", () => {
  async function read(text) {
    const folder = await mkdtemp(join(tmpdir(), "keelson-variables-"));
    onTestFinished(() => rm(folder, { recursive: true }));
    await writeFile(join(folder, "values.yaml"), text);
    return readVariablesFile(join(folder, "values.yaml"));
  }

  it("keeps each value as it is written", async () => {
    const variables = await read("eu: {version: 1.10, country: no, zip: 0123}\nus:\n");
    expect(Object.fromEntries(variables)).toEqual({
      eu: { version: "1.10", country: "no", zip: "0123" },
      us: {},
    });
  });

  it.each([
    ["- a", /expected a map of contexts/],
    ["eu:\n  zone:\n", /eu: zone has no value/],
    ["region: eu", /region: expected a map of names/],
    ["eu: {zones: [a, b]}", /eu: zones is not text/],
  ])("refuses %j", (text, message) => expect(read(text)).rejects.toThrow(message));

  it("defines cluster, and checks every context at once", () => {
    const objects = [configMap("a", { k: "${keelson.cluster}/${keelson.zone}" })];
    const variables = new Map([["eu", { zone: "1" }]]);
    expect(variablesByContext(objects, ["eu"], variables).get("eu")).toEqual({
      cluster: "eu",
      zone: "1",
    });
    expect(() => variablesByContext(objects, ["eu", "us"], variables)).toThrow(/^context us: /);
  });
});
