import { execFileSync } from "node:child_process";
import { dirname, join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { parseManifests } from "../../../src/manifests/parse.js";
import { causeIn } from "../../../src/sources/kustomize/kustomize-errors.js";
import { program } from "../../support/programs.js";
import { builtin, built, configMap, folderOf, walked, type Files } from "./trees.js";

const web = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      containers: [{name: web, image: web}]
`;

/** Has a path in every field that can hold one. */
const everything: Files = {
  "app/kustomization.yaml": `---
resources: [../base, ./sub/../own.yaml]
bases: [../linked/old]
components: [../parts/tls]
commonAnnotations: &notes {url: "https://example.com/a", odd: "\\u2028 é 😀", day: 2024-01-01}
labels:
  - pairs: {<<: {a: "1", b: "2"}, b: "3"}
generatorOptions: {annotations: *notes}
images: [{name: web, newTag: "1.10"}]
patches:
  - path: patch.yaml
  - target: {kind: Deployment}
    patch: '[{"op": "add", "path": "/spec/paused", "value": true}]'
patchesStrategicMerge:
  - merge.yaml
  - "{apiVersion: v1, kind: ConfigMap, metadata: {name: own}, data: {inline: x}}"
patchesJson6902: [{path: ops.json, target: {kind: Deployment, name: web}}]
replacements: [{path: replace.yaml}]
configMapGenerator: [{name: files, files: [icon@2x.png, key=conf/a.txt, alias.txt], envs: [a.env]}]
secretGenerator: [{name: old, env: b.env}]
openapi: {path: schema.json}
crds: [crd.json]
configurations: [names.yaml]
generators: [generator.yaml]
transformers:
  - plugins/all.yaml
  - |
    apiVersion: builtin
    kind: PatchTransformer
    metadata: {name: inline}
    path: inline.yaml
`,
  "app/own.yaml": configMap("own"),
  "app/patch.yaml": configMap("own", "patched: x"),
  "app/merge.yaml": configMap("own", "merged: x"),
  "app/inline.yaml": configMap("own", "plugin: x"),
  "app/listed.yaml": configMap("own", "listed: x"),
  "app/ops.json": '[{"op": "add", "path": "/spec/replicas", "value": 2}]',
  "app/replace.yaml":
    "{source: {name: web}, targets: [{select: {name: own}, fieldPaths: [data.k]}]}",
  "app/icon@2x.png": Buffer.from([0x89, 0, 0xff]),
  "app/conf/a.txt": "a",
  "app/conf/b.txt": "b",
  "app/alias.txt": { link: "conf/b.txt" },
  "app/a.env": "A=1\n",
  "app/b.env": "B=2\n",
  "app/c.env": "C=3\n",
  "app/schema.json": '{"definitions": {}}',
  "app/crd.json": "{}",
  "app/names.yaml": "nameReference: []",
  "app/targets.yaml": "targets: [{selector: {name: old}, fieldPath: data/folder}]",
  "app/generator.yaml": builtin("SecretGenerator", "envs: [c.env]"),
  "app/plugins/all.yaml": [
    builtin("PatchStrategicMergeTransformer", "paths: [listed.yaml]"),
    builtin("ValueAddTransformer", "targetFilePath: targets.yaml"),
    builtin(
      "ReplicaCountTransformer",
      "replica: {name: web, count: 0x3}, fieldSpecs: [{path: spec/replicas}]",
    ),
    builtin(
      "LabelTransformer",
      "labels: {on: yes, v: 1.10}, fieldSpecs: [{path: metadata/labels, create: true}]",
    ),
  ].join("\n---\n"),
  "base/Kustomization": "resources: [web.yaml]",
  "base/web.yaml": web,
  linked: { link: "vendor/v1" },
  "vendor/v1/old/kustomization.yml": "resources: [../shared]",
  "vendor/v1/shared/kustomization.yaml": "resources: [a.yaml]",
  "vendor/v1/shared/a.yaml": configMap("shared"),
  "parts/tls/kustomization.yaml": "kind: Component\nnameSuffix: -tls",
};

const app = (lines: string | Buffer, files: Files = {}): Files => ({
  "app/kustomization.yaml": lines,
  "app/a.yaml": configMap("a"),
  ...files,
});

describe("a kustomization in a tree", () => {
  it("builds to what kustomize gives in a checkout", async () => {
    const args = ["build", join(folderOf(everything), "app")];
    const expected = execFileSync(await program("kustomize"), args, { stdio: "pipe" });
    const { yaml, warnings, empty } = await built(everything);
    expect(yaml.toString()).toBe(expected.toString());
    expect(warnings).toContainEqual(expect.stringMatching(/^app: 'bases' is deprecated/));
    expect(empty).toEqual([]);
  });

  it("is built by kubectl if there is no kustomize, and says what to install without both", async (t) => {
    const before = process.env.PATH;
    t.onTestFinished(() => void vi.stubEnv("PATH", before));
    const folder = folderOf({ "bin/kubectl": { link: await program("kubectl") } });
    vi.stubEnv("PATH", join(folder, "bin"));
    expect((await built(app("resources: [a.yaml]"))).yaml.toString()).toContain("name: a");
    vi.stubEnv("PATH", dirname(folder));
    await expect(built(app("resources: [a.yaml]"))).rejects.toThrow("needs kustomize or kubectl");
  });

  it.each([
    ["a BOM and CRLF", Buffer.from("\ufeffresources:\r\n- a.yaml\r\n")],
    ["UTF-16", Buffer.from("\ufeffresources: [a.yaml]\n", "utf16le")],
    ["JSON", '{"resources": ["a.yaml"], "bases": null}'],
  ])("may be saved with %s", async (_, text) => {
    expect(parseManifests((await built(app(text))).yaml)).toHaveLength(1);
  });

  it("passes variables through as text", async () => {
    const lines = `resources: [a.yaml, web.yaml]
namespace: \${keelson.x}
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: \${keelson.n:int}`;
    const files = { "app/a.yaml": configMap("a", "k: ${keelson.x}"), "app/web.yaml": web };
    expect(parseManifests((await built(app(lines, files))).yaml)).toMatchObject([
      { metadata: { namespace: "${keelson.x}" }, data: { k: "${keelson.x}" } },
      { spec: { replicas: "${keelson.n:int}" } },
    ]);
  });

  it("reports an empty resource file, but not one that is commented out", async () => {
    const files = { "app/blank.yaml": "", "app/off.yaml": "# nothing\n" };
    const { empty } = await built(app("resources: [a.yaml, blank.yaml, off.yaml]", files));
    expect(empty).toEqual([expect.stringMatching(/^app\/blank.yaml holds no objects/)]);
  });

  const one = "resources: [a.yaml]\n";
  it.each<[string, RegExp, Files?]>([
    ["resources: []\nnamePrefix: x", /^app: the kustomization holds no objects/],
    ["", /kustomization.yaml is empty/],
    [one, /^app\/a.yaml:6: .*unknown tag/, { "app/a.yaml": configMap("a", "k: !CANARY") }],
    [one, /only a comment may follow/, { "app/a.yaml": `${configMap("a")}--- CANARY\n` }],
    [one, /^app: .*several kustomization files/, { "app/Kustomization": one }],
    ["resources: [b.yaml]", /resources\[0\] names app\/b.yaml, which does not exist/],
    ["resources: [b]", /^app\/b: the folder has no kustomization.yaml/, { "app/b/a.yaml": "" }],
    ["resources: [../b]", /cycle detected.*'app'/, { "b/kustomization.yaml": "bases: [../app]" }],
    ["resources: [../b.yaml]", /file 'b.yaml' is not in or below 'app'/, { "b.yaml": "" }],
    ["components: [a.yaml]", /a component must be a folder/],
    ["images: [{name: a, newTag: 1.10}]", /unmarshal number .*newTag of type string/],
    ["secretGenerator: [{name: s, files: [pw=CANARY]}]", /files\[0\] names a path that does not/],
    ["patchesStrategicMerge: [p]", /patch appears to be empty/, { "app/p": "" }],
    ["patchesJson6902: [{path: a.yaml}]", /patchesJson6902\[0\] has no target/],
    ["patchesJson6902: [{path: p, target: {name: a}}]", /'p' .*empty/, { "app/p": "" }],
    [`${one}patches: [{path: a.yaml, target: {labelSelector: ==}}]`, /selector is malformed/],
    [`${one}replacements: [{path: p}]`, /unsupported replacement type/, { "app/p": "CANARY" }],
    [`${one}sortOptions: {order: x}`, /fifo or legacy/],
    [`${one}openapi: {version: v9}`, /OpenAPI version is not built in/],
    [
      `${one}vars: [{name: A, objref: {apiVersion: v1, kind: ConfigMap, name: a}, fieldref: {fieldPath: x}}]`,
      /field of the var A does not exist/,
    ],
    [`generators: ["${builtin("LabelTransformer", "labels: {a: CANARY}")}"]`, /not a generator/],
  ])("names the mistake in `%s` by the source's paths (%#)", async (lines, cause, files) => {
    const { message } = await built(app(lines, files)).catch((it) => it);
    expect(message).toMatch(cause);
    expect(message).not.toMatch(/CANARY|keelson-render/);
  });

  it("finds the cause in an error that quotes a megabyte of a tenant's text", () => {
    for (const text of ["a", "var '{a ", "file sources: [="]) {
      expect(causeIn(`${text.repeat(2 ** 20 / text.length)} cycle detected`)).toBe(
        "cycle detected",
      );
    }
  });
});

describe("a kustomization's digest", () => {
  const digestOf = async (files: Files) => (await walked({ ...everything, ...files })).digest;

  it("stays when a file changes that the build does not read", async () => {
    const others = { "app/README.md": "x", "base/unlisted.yaml": web, out: { link: "/etc" } };
    expect(await digestOf(others)).toBe(await digestOf({}));
  });

  it("changes with each file that it does read", async () => {
    const files = Object.entries(everything).filter(([, it]) => !Object.hasOwn(it, "link"));
    const digests = new Set([await digestOf({})]);
    for (const [path, content] of files) {
      digests.add(await digestOf({ [path]: `${content as string}\n` }));
    }
    expect(digests.size).toBe(files.length + 1);
  });

  it("changes when a link leads to another file that is read anyway", async () => {
    const lines = "configMapGenerator: [{name: x, files: [a, b, link]}]";
    const [toA, toB] = await Promise.all(
      ["a", "b"].map((link) =>
        walked(app(lines, { "app/a": "a", "app/b": "b", "app/link": { link } })),
      ),
    );
    expect(toA.digest).not.toBe(toB.digest);
  });
});
