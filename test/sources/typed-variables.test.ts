import { expect, test, vi } from "vitest";
import { variablesByContext } from "../../src/fleet/variables-file.js";
import { secretsIn, secretVariablesOf } from "../../src/masking/embedded-secrets.js";
import { applyPatches } from "../../src/sources/patches.js";
import { substitute } from "../../src/sources/variables.js";
import { pathWithHelm } from "../support/programs.js";

const head = { apiVersion: "v1", kind: "Thing", metadata: { name: "a" } };

function filled(spec: unknown, text: string): unknown {
  return substitute([{ ...head, spec }], { v: text })[0].spec;
}

test.each([
  ["int", "0", 0],
  ["int", "-42", -42],
  ["int", "9223372036854775807", 9223372036854775807n],
  ["bool", "true", true],
  ["bool", "false", false],
  ["json", "null", null],
  ["json", ' {"a": [1.5, "b", 9007199254740993]}\n', { a: [1.5, "b", 9007199254740993n] }],
  ["json", '{"${keelson.v}": "${keelson.v:int}"}', { "${keelson.v}": "${keelson.v:int}" }],
])(":%s reads %j", (type, text, value) => {
  const once = substitute([{ ...head, spec: [`\${keelson.v:${type}}`] }], { v: text });
  expect(substitute(once, { v: "1" })[0].spec).toEqual([value]);
});

test.each([
  ...["", "007", "1.0", "1e3", " 7", "7\n", "+7", "0x7", "9223372036854775808"].map((it) => [
    "int",
    it,
  ]),
  ...["", "True", "yes", "1"].map((it) => ["bool", it]),
  ...["", "hunter2", "{a: hunter2}", "[1e999]"].map((it) => ["json", it]),
  ["float", "1"],
  ["", "1"],
  ["constructor", "1"],
])(":%s refuses %j by the variable and the place", (type, text) => {
  const fill = () => filled({ a: `\${keelson.v:${type}}` }, text);
  expect(fill).toThrow(/^Thing\/a: \.spec\.a: the variable v (is|holds) (?!.*hunter2)/);
});

test("JSON is bounded, and __proto__ in it is a key like any other", () => {
  const json = "${keelson.v:json}";
  expect(() => filled(json, "[".repeat(1e5) + "]".repeat(1e5))).toThrow("nested too deep");
  expect(() => filled(Array(60).fill(json), `[${Array(1e5).fill(0)}]`)).toThrow("more values");
  const value = filled(json, '{"__proto__": {"a": 1}}') as object;
  expect([Object.keys(value), "a" in value]).toEqual([["__proto__"], false]);
});

test.each([
  [{ spec: "x${keelson.v:int}" }, "is part of a longer string"],
  [{ spec: { "${keelson.v:int}": 1 } }, "is in a key"],
  [{ kind: "Secret", data: { a: btoa("${keelson.v:int}") } }, "is in a base64 value"],
  [{ kind: "Secret", data: { a: "${keelson.v:int}" } }, "is in a base64 value"],
  [{ spec: "${keelson.w:int}" }, "${keelson.w} is not defined"],
])("refuses %j", (fields, why) => {
  expect(() => substitute([{ ...head, ...fields }], { v: "1" })).toThrow(why);
});

test("$${ keeps the text", () => {
  expect(filled("$${keelson.v:int}", "1")).toBe("${keelson.v:int}");
});

test("one that is not defined stays in a Manifest's own spec", () => {
  const spec = { a: "${keelson.v:int}", b: "${keelson.w:int}", c: "c: ${keelson.w:int}" };
  const manifest = { ...head, apiVersion: "keelson.dev/v1alpha1", kind: "Manifest", spec };
  expect(substitute([manifest], { v: "1" })[0].spec).toEqual({ ...spec, a: 1 });
});

test("one that fills a Secret is masked, piece by piece", () => {
  const inline = [{ ...head, kind: "Secret", stringData: "${keelson.v:json}" }];
  const spec = { variables: { v: '{"password": "hunter2"}', w: "open" }, source: { inline } };
  expect(secretVariablesOf(spec)).toEqual(["v"]);
  expect(secretsIn({ spec })).toEqual(expect.arrayContaining([spec.variables.v, "hunter2"]));
});

test("every context's value is checked before a rollout, in a patch's text too", () => {
  const input = [{ patches: [{ patch: "spec:\n  replicas: ${keelson.n:int}\n" }] }];
  const file = new Map(Object.entries({ eu: { n: "2" }, us: { n: "two" } }));
  expect(variablesByContext(input, ["eu"], file).size).toBe(1);
  expect(() => variablesByContext(input, ["eu", "us"], file)).toThrow(/^context us: .*variable n /);
});

test("typed values pass through kustomize in both kinds of patch", async () => {
  vi.stubEnv("PATH", await pathWithHelm());
  const variables = {
    n: "3",
    big: "9007199254740993",
    on: "false",
    map: '{"a": ["yes", "${keelson.n}"]}',
  };
  const fill = <T>(value: T): T => substitute([{ value }], variables)[0].value;
  const context = { signal: new AbortController().signal, namespace: "shop", fill };
  const target = { kind: "Thing" };
  const patches = [
    { target, patch: "spec:\n  replicas: ${keelson.n:int}\n  paused: ${keelson.on:bool}\n" },
    { target, patch: [{ op: "add", path: "/spec/map", value: "${keelson.map:json}" }] },
    { patch: { ...head, spec: { big: "${keelson.big:int}" } } },
  ];
  const [{ spec }] = substitute(await applyPatches([head], patches, context), variables);
  expect(spec).toEqual({
    replicas: 3,
    paused: false,
    map: { a: ["yes", "${keelson.n}"] },
    big: 9007199254740993n,
  });
  const typedTarget = [{ ...patches[0], target: { name: "${keelson.n:int}" } }];
  await expect(applyPatches([head], typedTarget, context)).rejects.toThrow("must be a string");
});
