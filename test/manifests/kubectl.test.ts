import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, afterEach, describe, expect, it, vi } from "vitest";
import { readKustomization } from "../../src/sources/kustomize/local-kustomization.js";
import { parseManifests } from "../../src/manifests/parse.js";
import { toYaml } from "../../src/manifests/write.js";
import { parseJson } from "../../src/objects/json.js";
import { program } from "../support/programs.js";
import { numberLike, widget, widgetWith } from "./values.js";

const root = mkdtempSync(join(tmpdir(), "keelson-kubectl-"));
afterAll(() => rmSync(root, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

const kubeconfig = join(root, "kubeconfig");
writeFileSync(
  kubeconfig,
  toYaml({
    "current-context": "closed",
    contexts: [{ name: "closed", context: { cluster: "closed" } }],
    clusters: [{ name: "closed", cluster: { server: "https://127.0.0.1:1" } }],
  }),
);

/** The `value` field of one object, as kubectl reads it. No server is involved. */
async function kubectlReads(input) {
  const args = ["--kubeconfig", kubeconfig, "label", "--local", "-f", "-", "-o", "json", "a=b"];
  return parseJson(execFileSync(await program("kubectl"), args, { input, encoding: "utf8" })).value;
}

describe("kubectl", () => {
  it("reads scalars and merges as we do", async () => {
    const scalars = fc
      .sample(numberLike, { seed: 1, numRuns: 4000 })
      .filter((text) => !/^-$|:$/.test(text));
    const texts = [
      ...scalars,
      "{a: mine, <<: {a: base}}",
      "{<<: {a: 1, 80: x}, <<: {a: 2}, 80: z}",
      "!!str 12",
      "!!value =",
      "!!timestamp 2024-01-01",
      "0xFFFFFFFFFFFFFFFF",
      "0x10000000000000000",
    ];
    const input = `${toYaml(widgetWith(undefined))}value:\n${texts.map((text) => `- ${text}\n`).join("")}`;
    // kubectl prints a large float as an integer, so those are compared as floats.
    const labelled = (values) =>
      values.map((value, index) => [
        texts[index],
        typeof ours[index] === "number" && typeof value === "bigint" ? Number(value) : value,
      ]);
    const ours = parseManifests(input)[0].value;
    expect(labelled(ours)).toEqual(labelled(await kubectlReads(input)));
  });

  it("reads back what toYaml writes", async () => {
    const values = fc.sample(widget, { seed: 1, numRuns: 1000 });
    expect(await kubectlReads(toYaml(widgetWith(values)))).toEqual(values);
  });
});

describe("readKustomization", () => {
  function kustomization(files) {
    const folder = mkdtempSync(join(root, "-a $(name); "));
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    return folder;
  }

  async function onPath(...names) {
    const folder = join(mkdtempSync(join(root, "path-")), "bin");
    mkdirSync(folder);
    for (const name of names) symlinkSync(await program(name), join(folder, name));
    vi.stubEnv("PATH", folder);
    vi.stubEnv("KUBECONFIG", kubeconfig);
  }

  const app = {
    "kustomization.yaml": "namePrefix: x-\nresources: [a.yaml]\n",
    "a.yaml": toYaml(widgetWith(1)),
  };

  it.each(["kustomize", "kubectl"])("builds with %s, whatever the folder's name", async (name) => {
    await onPath(name);
    const before = process.cwd();
    const folder = kustomization(app).slice(root.length + 1);
    process.chdir(root);
    const objects = await readKustomization(folder).finally(() => process.chdir(before));
    expect(objects).toEqual([{ ...widgetWith(1), metadata: { name: "x-w" } }]);
  });

  it("says what to install when neither program is there", async () => {
    await onPath();
    await expect(readKustomization(kustomization(app))).rejects.toThrow(
      "needs kustomize or kubectl on PATH",
    );
  });

  it("says that a folder is no kustomization", async () => {
    await expect(readKustomization(kustomization({ "a.yaml": "" }))).rejects.toThrow(
      "has no kustomization.yaml",
    );
  });

  const secret = (metadata = "name: db", rest = "stringData: {pw: CANARY}") =>
    `apiVersion: v1\nkind: Secret\nmetadata: {${metadata}}\n${rest}\n`;
  const jsonPatch = (op, path) =>
    `patches: [{target: {kind: Secret}, patch: '[{"op":"${op}","path":"${path}","value":"CANARY!"}]'}]`;
  const replacement = (source, field = "metadata.name") =>
    `replacements: [{source: {${source}}, targets: [{select: {name: db}, fieldPaths: [${field}]}]}]`;
  const generator = (fields) => `secretGenerator: [{${fields}}]`;
  const patch = "patches: [{path: p.yaml}]";
  const slips: [string, RegExp, object?][] = [
    [patch, /no matches for Id Secret\S*\/dbb/, { "p.yaml": secret("name: dbb") }],
    [patch, /p.yaml does not exist/],
    [patch, /unable to parse.* p.yaml/, { "p.yaml": secret("") }],
    [patch, /expected MappingNode/, { "p.yaml": secret("name: db", "stringData: [CANARY]") }],
    ["patches: [{patch: 'pw: CANARY'}]", /unable to parse SM or JSON patch/],
    [jsonPatch("replace", "/spec/x"), /missing path: \/spec\/x/],
    [jsonPatch("remove", "/stringData/x"), /'\/stringData\/x'.*nonexistent key/],
    [jsonPatch("test", "/stringData/pw"), /testing value \/stringData\/pw failed/],
    ["components: [gone]", /gone does not exist/],
    ["bases: [t.yaml]", /t.yaml.*already registered id: Secret\S*\/db/, { "t.yaml": secret() }],
    ["bases: [.]", /cycle detected/],
    ["bases: ['http://me:CANARY@127.0.0.1:1/a.git?t=CANARY']", /127.0.0.1:1\/a.git.*refused/],
    ["namePrefx: a", /unknown field "namePrefx"/],
    ["images: [{name: a, newTag: 1.2}]", /unmarshal number .*newTag of type string/],
    ["", /s.yaml.*line \d: mapping values/, { "s.yaml": "kind: Secret\ndata:\n  a: CANARY: x" }],
    ["", /s.yaml.*unknown anchor/, { "s.yaml": secret("name: db", "data: {a: *CANARY}") }],
    ["", /s.yaml.*missing metadata.name/, { "s.yaml": secret("annotations: {a: CANARY}") }],
    [
      "namespace: z\nbases: [t.yaml]",
      /produces ID conflict/,
      { "t.yaml": secret("name: db, namespace: b") },
    ],
    [generator("name: s, literals: [CANARY]"), /invalid literal source, expected key=value/],
    [generator("name: s, literals: [a=CANARY, a=CANARY]"), /repeats the key `a`/],
    [generator("name: s, files: [pw=CANARY]"), /pw=….*does not exist/],
    [generator("name: s, envs: [.env]"), /\.env does not exist/],
    [generator("name: s, behavior: merge, literals: [a=CANARY]"), /Secret s does not exist/],
    [generator("name: db, literals: [a=CANARY]"), /Secret db exists.*merge or replace/],
    [replacement("name: nope"), /nothing selected by \S*\/nope/],
    [replacement("name: db, fieldPath: data.x"), /`data.x` is missing/],
    [replacement("name: db", "spec.x"), /unable to find field "spec.x"/],
    [
      replacement("name: db, fieldPath: stringData.pw, options: {delimiter: x, index: 4}"),
      /index 4 is out of bounds/,
    ],
    ["helmCharts: [{name: x, valuesInline: {pw: CANARY}}]", /--enable-helm/],
  ];
  describe.each(["kustomize", "kubectl"])("with %s", (name) => {
    it.each(slips)("names the cause of `%s`, and no value (%#)", async (line, cause, files) => {
      await onPath(name);
      const all = { "kustomization.yaml": `resources: [s.yaml]\n${line}`, "s.yaml": secret() };
      const error = await readKustomization(kustomization({ ...all, ...files })).catch((it) => it);
      expect(error.message).toMatch(cause);
      expect(error.message).not.toContain("CANARY");
    });
  });
});
