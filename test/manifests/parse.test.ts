import { readFileSync } from "node:fs";
import { inspect } from "node:util";
import { describe, expect, it } from "vitest";
import { parseManifests } from "../../src/manifests/parse.js";
import { parseJson } from "../../src/objects/json.js";
import { originOf } from "../../src/objects/origin.js";

const head = "apiVersion: v1\nkind: Widget\nmetadata: {name: w}\n";
const json = (name, rest = "") =>
  `{"apiVersion": "v1", "kind": "Widget", "metadata": {"name": "${name}"}${rest}}`;
const parse = (text, onWarning?) => parseManifests(text, { source: "f", onWarning });
const valueOf = (text) => parse(`${head}value: ${text}\n`)[0].value;
const parseCase = (path, onWarning?) => parse(readFileSync(`test/cases/${path}`), onWarning);
const names = (objects) => objects.map((object) => object.metadata.name).join(" ");

function refusal(text) {
  try {
    parse(text);
  } catch (error) {
    expect(error.code).toBe("InvalidInput");
    return error;
  }
  throw new Error("the text was accepted");
}

describe("values", () => {
  const table = parseJson(readFileSync("test/cases/yaml-scalars/kubectl-1.34.json", "utf8"));
  // kubectl drops a bare tag, which is refused here.
  const agreed = Object.entries(table).filter(([text]) => !text.startsWith("! "));
  it.each(agreed)("reads %s as kubectl does", (text, expected) => {
    if (expected?.$error) expect(refusal(`${head}value: ${text}\n`).message).toMatch(/^f:\d+: /);
    else expect(valueOf(text)).toStrictEqual(expected);
  });

  it("reads a file mode as octal", () => {
    const [deployment] = parseCase("yaml-scalars/1.yaml");
    expect(deployment.spec.template.spec.volumes[0].secret.defaultMode).toBe(256);
  });

  it("keeps 64-bit integers exact, in YAML and in JSON", () => {
    expect(parseCase("large-integers/1.yaml")[0].spec.id).toBe(9007199254740993n);
    expect(parseCase("large-integers/3-max.yaml")[0].spec.id).toBe(2n ** 63n - 1n);
    expect(parse(json("a", ', "id": 9007199254740993'))[0].id).toBe(9007199254740993n);
  });

  it("keeps control characters", () => {
    expect(parseCase("control-characters/1.yaml")[0].data).toEqual({
      nel: "a\u0085b",
      separator: "a \u2028 b",
      emoji: "a😀b",
    });
    expect(parseCase("control-characters/2.yaml")[0].data).toEqual({ del: "a\x7fb", c1: "a\x9bb" });
  });

  it("leaves the types of labels and annotations for the engine to check", () => {
    expect(parseCase("non-string-annotation/1.yaml")[0].metadata.annotations.flag).toBe(true);
    expect(parseCase("non-string-annotation/2-null-label.yaml")[0].metadata.labels.blank).toBe(
      null,
    );
  });

  it.each(["{__proto__: {a: 1}}", "{<<: {__proto__: {a: 1}}}", "&x {__proto__: {a: 1}}"])(
    "keeps __proto__ a plain key in %s",
    (text) => {
      expect(Object.entries(valueOf(text))).toEqual([["__proto__", { a: 1 }]]);
      expect(valueOf(text).a).toBeUndefined();
    },
  );

  it.each(["!CANARY", "!CANARY 12", "!CANARY {a: 1}", "!CANARY\n- a", "!!CANARY x", "! x", "!"])(
    "refuses the tag in %j, at its line",
    (value) => {
      expect(refusal(`${head}value: ${value}\n\nnext: 1\n`).message).toBe(
        "f:4: invalid YAML: an unknown tag; quote a value that starts with !",
      );
    },
  );

  const secret = (value) =>
    `apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n  pw: ${value}\n  b: c\n`;

  it.each([
    [secret("&CANARY"), "&"],
    [secret("&CANARY rest"), "&"],
    [secret("#CANARY"), "#"],
    [secret("#ff0000").replace("Secret", "ConfigMap").replace("stringData", "data"), "#"],
  ])("refuses a value that YAML would drop (%#)", (text, start) => {
    const { message } = refusal(text);
    expect(message).toMatch(new RegExp(`^f:5: .*quote a value that starts with ${start}`));
    expect(message).not.toContain("CANARY");
  });

  it.each(["# an operator fills it", "a #b", "&x a\n  again: *x", "&x\n  again: *x", "'#a'"])(
    "accepts %j in a Secret",
    (value) => expect(parse(secret(value))).toHaveLength(1),
  );
});

describe("documents", () => {
  it("never puts an entry into the inner list that ends in a bare dash above it", () => {
    const list = "\n- args:\n  -\n- b";
    expect(valueOf(list)).toEqual([{ args: [null] }, "b"]);
    expect(valueOf(`&anchor${list}`)).toEqual([{ args: [null] }, "b"]);
    expect(valueOf("\r\n- - - # none\r\n\r\n  # a\r\n  -\r\n- b")).toEqual([[[null], null], "b"]);
  });

  it.each([
    ["|\n  - a\n    -  \n  - b", "- a\n  -  \n- b\n"],
    [">-\n  a\n    -\n  - b", "a\n  -\n- b"],
    ['"a\n    -\n  - b"', "a - - b"],
    ["a\n    -\n  - b", "a - - b"],
  ])("leaves a bare dash in the text %j as it is", (text, value) => {
    expect(valueOf(text)).toBe(value);
  });

  it.each([
    "bom-second-doc.yaml",
    "crlf.yaml",
    "doc-end-marker.yaml",
    "empty-docs.yaml",
    "json-stream.json",
    "utf16le-bom.yaml",
    "utf8-bom.yaml",
  ])("finds both objects in %s", (file) => {
    const objects = parseCase(`bom-crlf-empty-docs/${file}`);
    expect(names(objects)).toBe("a b");
    expect(objects[0].data).toEqual(file.endsWith("json") ? { k: "v" } : { text: "one\ntwo\n" });
  });

  it.each([
    ["content-on-separator", "f:9: only a comment may follow --- on its line"],
    ["empty-map-doc", "f:10: the object has no apiVersion"],
  ])("refuses %s rather than drop a document", (file, message) => {
    expect(() => parseCase(`bom-crlf-empty-docs/${file}.yaml`)).toThrow(message);
  });

  it.each(["2-comments", "2-empty-list", "2-zero-bytes"])("finds nothing in %s", (file) => {
    expect(parseCase(`empty-input/${file}.yaml`)).toEqual([]);
  });

  it("reads JSON, flow style and block style in one stream, each with its line", () => {
    const text = `${json("a")}${json("b")}\n\n${json("c")} # note\n---\n{apiVersion: v1, kind: W, metadata: {name: d}}\n--- # e\r\n# Source: w\n\n${head}`;
    expect(parse(text).map((object) => `${object.metadata.name} ${originOf(object)}`)).toEqual([
      "a f:1",
      "b f:1",
      "c f:3",
      "d f:5",
      "w f:9",
    ]);
  });

  it.each([
    ["kind: W\nmetadata: {name: a}", "f:1: the object has no apiVersion"],
    ["apiVersion: v1\nmetadata: {name: a}", "f:1: the object has no kind"],
    [`${head}---\napiVersion: v1\nkind: W`, "f:5: the object has no metadata.name"],
    ["apiVersion: v1\nkind: W\nmetadata: {name: 123}", "metadata.name must be a string"],
    ["apiVersion: v1\nkind: W\nmetadata: {generateName: a-}", "generateName cannot be applied"],
    ["apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization", "with -k"],
    [`[${json("a")}]`, "found a list"],
    ["false", "found a bare value"],
    [`${head}image: {{ .Values.image }}`, "f:4: a key is a map"],
    [`${head}[a]: b`, "f:4: a key is a map"],
    [`${head}~: b`, "f:4: a key is a map"],
    [`${head}spec:\n\ta: b`, "f:5: invalid YAML: tab characters"],
    [`${json("a")}\n{\n"a": 1\n"b": 2}`, "f:4: invalid YAML: missed comma"],
    [`${json("a")}\n{"a": `, "unexpected end"],
    [json("a", ',\n"n": 1e999'), "f:2: a number is too large"],
    [Buffer.from(`${head}a: café`, "latin1"), "f: not valid text; save it as UTF-8"],
    [Buffer.from(head, "utf16le"), "save the file as UTF-8"],
  ])("names the place and the cause of a mistake (%#)", (text, message) => {
    expect(refusal(text).message).toContain(message);
  });

  it.each([
    readFileSync("test/cases/secret-leak/syntax-error.yaml", "utf8"),
    ...[
      "*CANARY",
      "!!int CANARY",
      "!CANARY!x y",
      "!CANARY%zz y",
      "!CANARY^ y",
      '"CANARY\\q"',
      "{{CANARY}}",
      "{<<: CANARY}",
      "&CANARY [*CANARY]",
    ].map((value) => `${head}pw: ${value}`),
    "%TAG !CANARY! a\n%TAG !CANARY! b\n",
    "--- CANARY",
    "CANARY",
    '{"pw": CANARY" "x"]',
  ])("quotes nothing from a broken document (%#)", (text) => {
    expect(inspect(refusal(text), { depth: null, showHidden: true })).not.toContain("CANARY");
  });
});

describe("Lists", () => {
  it.each([
    ["list", "a b"],
    ["typed", "c"],
    ["typed-bare-items", "d"],
    ["nested", "e"],
    ["null-items", "f"],
    ["named-list", "g"],
    ["named-list-with-items", "h"],
  ])("finds in %s the objects %s", (file, expected) => {
    expect(names(parseCase(`list-kinds/${file}.yaml`))).toBe(expected);
  });

  it("gives bare items the kind of their list", () => {
    expect(parseCase("list-kinds/typed-bare-items.yaml")).toEqual([
      { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "d" } },
    ]);
  });

  it("gives each item its own line", () => {
    expect(parseCase("list-kinds/list.yaml").map(originOf)).toEqual(["f:4", "f:10"]);
    const text = `{"kind": "List", "items": [\n${json("a")},\n\n${json("b")}]}`;
    expect(parse(text).map(originOf)).toEqual(["f:2", "f:4"]);
  });

  it.each(["item: []", "items: {}", "items: [null]", "items: [{metadata: {name: a}}]"])(
    "refuses a List with %s",
    (rest) => {
      expect(refusal(`apiVersion: v1\nkind: List\n${rest}`).message).toMatch(/^f:1: /);
    },
  );
});

describe("merges, aliases and repeated keys", () => {
  it("merges several maps", () => {
    expect(parseCase("merge-and-duplicate-keys/1.yaml")[0].data).toEqual({
      one: "base",
      two: "mine",
      three: "base",
    });
  });

  it.each([
    ["{a: mine, <<: {a: base}}", { a: "base" }],
    ["{<<: {a: 1}, <<: {a: 2}}", { a: 2 }],
    ["{<<: {80: base}, 80: mine}", { 80: "mine" }],
    ['{"80": mine, <<: {80: base}}', { 80: "base" }],
  ])("lets the later entry win in %s, as kubectl does", (text, expected) => {
    expect(valueOf(text)).toEqual(expected);
  });

  it("shares nothing between the uses of an anchor", () => {
    const [first, second, third] = valueOf("[&a {list: [1]}, *a, {<<: *a}]");
    first.list.push(2);
    expect([second, third]).toEqual([{ list: [1] }, { list: [1] }]);
  });

  it("lets the last of a repeated key win, with a warning", () => {
    const warnings = [];
    const [fromYaml] = parseCase("merge-and-duplicate-keys/2-duplicate.yaml", (w) =>
      warnings.push(w),
    );
    const [fromJson] = parse(json("a", ',\n"k": 1, "k": 2'), (w) => warnings.push(w));
    expect([fromYaml.data.k, fromJson.k]).toEqual(["second", 2]);
    expect(warnings).toEqual([
      "f:7: a key is repeated; its last value is used",
      "f:2: a key is repeated; its last value is used",
    ]);
  });

  it.each([
    [readFileSync("test/cases/merge-and-duplicate-keys/3-missing-separator.yaml"), 5],
    [`${head}data: {k: 1, k: 2}\n${head}`, 5],
    [`${head}${head}`.replace(/^/gm, "  "), 4],
    [`\uFEFF${head}\uFEFF${head}`, 4],
  ])("suggests a missing --- between two objects (%#)", (text, line) => {
    expect(refusal(text).message).toBe(
      `f:${line}: a second object starts here; is a --- missing above it?`,
    );
  });
});
