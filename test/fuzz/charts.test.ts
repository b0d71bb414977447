import { gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { dump } from "js-yaml";
import { expect, test } from "vitest";
import { InputBudget } from "../../src/manifests/limits.js";
import { unpack } from "../../src/oci/unpack.js";
import { decodeRelease } from "../../src/sets/charts/stored-release.js";
import { hooksFor, isNeverApplied } from "../../src/sets/hooks/hook-annotations.js";
import { unpackChart } from "../../src/sources/helm/chart-archive.js";
import { identityOf } from "../../src/sources/helm/chart-files.js";
import { archiveOf, withSubchartsUnpacked } from "../../src/sources/helm/helm-input.js";
import { helmError, helmWarnings } from "../../src/sources/helm/helm-messages.js";
import { objectsOfRelease } from "../../src/sources/helm/helm-output.js";
import { parseHelmignore } from "../../src/sources/helm/helmignore.js";
import { entriesOf } from "../../src/sources/helm/repository-index.js";
import { withLocalSchemas } from "../../src/sources/helm/schemas.js";
import { assign, parseAssignments, typedValue } from "../../src/sources/helm/set-syntax.js";
import { mergeValues, parseValues } from "../../src/sources/helm/values.js";
import { isVersion, pickVersion } from "../../src/sources/helm/version-range.js";
import { runHelm } from "../support/chart-repository.js";
import { writeChart } from "../support/charts.js";
import { damaged, damagedDocument, fuzz, fuzzing, reshaped, secret } from "../support/fuzz.js";

const { signal } = new AbortController();

const valuesOf = (line: string) =>
  parseAssignments("--set", line).reduce(
    (values, it) =>
      assign(values, it, Array.isArray(it.text) ? it.text.map(typedValue) : typedValue(it.text)),
    {},
  );
const assignments = [`a.b=${secret},c[1].d=-7`, `a\\.b={x,null,${secret}},e[0][1]=true`, "a=\\,"];

test("--set", () =>
  fuzz(damaged(assignments, ["[0]", "[9]", ".a", ",a=1", "=+1"]), (line) =>
    mergeValues(valuesOf(line)),
  ));

test("--set refuses a key that is nested past the limit", () => {
  expect(() => valuesOf(`a${"[0]".repeat(9000)}=1`)).toThrow("limit of 200 levels");
});

test("--set gives what helm gives, wherever it is not refused", async () => {
  const lines = fc.sample(damaged(assignments, ["[0]", ".a", "=+1", "=007"]), fuzzing(300));
  const accepted = lines.flatMap((line, at) => {
    // Each gets a key of its own, so that one run of helm serves all.
    if (line.length > 99 || line.includes("\0")) return [];
    // Helm loses a list's item if the line ends in its empty value.
    if (line.endsWith("=")) return [];
    const own = `k${at}.${line.replace(/,(?=[ce]\[)/, `,k${at}.`)}`;
    try {
      const [values, flag] = [valuesOf(own), `--set=${own}`];
      return Object.keys(values).length === 1 && flag.isWellFormed() ? [{ flag, values }] : [];
    } catch {
      return [];
    }
  });
  const folder = await writeChart({ "templates/a.yaml": "a: {{ toJson .Values | b64enc }}" });
  const some = accepted.slice(0, 3000);
  const output = await runHelm(folder, "template", folder, ...some.map(({ flag }) => flag));
  const helms = JSON.parse(Buffer.from(output.split("a: ")[1], "base64").toString());
  expect(some.length).toBeGreaterThan(50);
  for (const { flag, values } of some) {
    const [[key, ours]] = Object.entries(values);
    expect(helms[key], flag).toEqual(ours);
  }
});

test("values files", () =>
  fuzz(damagedDocument([{ db: { password: secret, ports: [1, null] }, on: true }], dump), (text) =>
    parseValues(text, "values.yaml"),
  ));

test("Chart.yaml", () =>
  fuzz(damagedDocument([{ name: "shop", version: "1.0.0" }], dump), (text) =>
    identityOf(new Map([["Chart.yaml", Buffer.from(text)]]), "chart"),
  ));

test("values.schema.json", () => {
  const schema = '{"items":[[1]],"properties":{"a":{"$ref":"#/$defs/a"}}}';
  const depths = fc.nat(20_000).map((n) => `${"[".repeat(n)}${schema}${"]".repeat(n)}`);
  return fuzz(
    fc.oneof(damaged([schema]), depths),
    (text) => withLocalSchemas(new Map([["values.schema.json", Buffer.from(text)]]), "chart"),
    30,
  );
});

test(".helmignore", () =>
  fuzz(damaged(["*.tmp\n/a/[b-d]?/\n# c\n!\\[x*y"], ["*a", "[^a]", "[z-a]", "?"]), (text) => {
    const ignores = parseHelmignore(text, ".helmignore");
    for (const path of ["a/cc", "x.tmp", "a".repeat(255), "😀/é"]) ignores(path, true);
  }));

test("versions and ranges", () => {
  const version = damaged(["1.2.3-rc.1+b7", "v01.2"], ["9", "-0", "+"]);
  const range = damaged([">=1.2.0-0, <2 || ^3.x", "1.0 - 2", "~1.2.3-a+b", "*"], ["x", " - ", "9"]);
  return fuzz(fc.tuple(version, range), ([version, range]) =>
    expect([version, "1.2.3"]).toContain(pickVersion([version, "1.2.3"], range)),
  );
});

const hex = "ab".repeat(32);
const entry = (version: string, more = {}) => ({
  ...more,
  digest: hex,
  urls: [`shop-${version}.tgz`, "mirror.tgz"],
  version,
});

test("a repository's index", () => {
  const index = { entries: { other: [entry("9.0.0")], shop: [entry("1.0.0"), entry("1.1.0")] } };
  const texts = fc.oneof(damagedDocument([index], dump), damaged([JSON.stringify(index)]));
  return fuzz(texts, (text) => {
    for (const { version } of entriesOf(Buffer.from(text), "shop"))
      expect(isVersion(version)).toBe(true);
  });
});

test("an index gives the same entries in any layout, whatever else it holds", () => {
  const decoy = fc.string({
    unit: fc.constantFrom("\n", " ", "- ", "version: 6.6.6", "shop:", "entries:", "#", "'", "word"),
    maxLength: 30,
  });
  const more = fc.record(
    { annotations: fc.record({ version: decoy }), description: decoy, name: decoy },
    { requiredKeys: [] },
  );
  const layout = fc.record({
    indent: fc.constantFrom(2, 4),
    noArrayIndent: fc.boolean(),
    flowLevel: fc.constantFrom(-1, -1, -1, 0, 1, 2, 3, 4),
    lineWidth: fc.constantFrom(-1, 10, 80),
    forceQuotes: fc.boolean(),
    sortKeys: fc.boolean(),
  });
  const lineEnd = fc.constantFrom("\n", "\r\n");
  const property = fc.property(more, more, layout, lineEnd, (a, b, layout, lineEnd) => {
    const shop = [entry("1.0.0", a), entry("1.1.0", b)];
    const entries = { other: [entry("9.0.0", b)], shop, zoo: [entry("8.0.0", a)] };
    const text = dump({ apiVersion: "v1", entries }, { ...layout, noRefs: true });
    expect(entriesOf(Buffer.from(text.replaceAll("\n", lineEnd)), "shop")).toEqual(
      shop.map(({ version, urls }) => ({ version, url: urls[0], digest: `sha256:${hex}` })),
    );
  });
  fc.assert(property, fuzzing(60));
});

test("an archive gives back its files, whatever their names", () => {
  const name = fc.string({ unit: fc.constantFrom(..."a. é😀=", "x".repeat(60)), maxLength: 4 });
  const path = fc.array(name, { minLength: 1, maxLength: 4 }).map((it) => `f${it.join("/f")}`);
  const files = fc.array(fc.tuple(path, fc.uint8Array().map(Buffer.from)), { minLength: 1 });
  const property = fc.asyncProperty(files, async (all) => {
    const archive = await archiveOf(new Map(all));
    expect(await unpackChart(archive, "chart", signal)).toEqual(new Map(all));
  });
  return fc.assert(property, fuzzing(20));
});

test("a file that helm would not load is named", async () => {
  const sized = (size: number) =>
    withSubchartsUnpacked(new Map([["crds/a.yaml", Buffer.alloc(size)]]), "chart", signal);
  expect((await sized(5 * 2 ** 20)).size).toBe(1);
  await expect(sized(5 * 2 ** 20 + 1)).rejects.toThrow("crds/a.yaml: it is past Helm's limit");
});

test("a damaged tar, as a chart and as a layer", async () => {
  const files = ["Chart.yaml", `templates/${"é".repeat(99)}.yaml`, "a/b"];
  const whole = gunzipSync(await archiveOf(new Map(files.map((it) => [it, Buffer.from("a: 1")]))));
  const offset = fc.oneof(fc.nat(130), fc.constant(156), fc.nat(511));
  const byte = fc.constantFrom(...Buffer.from("\0\n ./\\012567LKxgS"), 0x80, 0xff);
  const edits = fc.array(fc.tuple(fc.nat(whole.length / 512 - 1), offset, byte), { maxLength: 4 });
  const archives = edits.map((all) => {
    const tar = Buffer.from(whole);
    for (const [block, at, value] of all) {
      const header = tar.subarray(block * 512, (block + 1) * 512);
      header[at] = value;
      if (!header.includes("ustar")) continue;
      // With a wrong checksum, the parser would look no further.
      const sum = header.fill(" ", 148, 156).reduce((total, it) => total + it);
      header.write(`${sum.toString(8).padStart(6, "0")}\0`, 148);
    }
    return gzipSync(tar);
  });
  const isInside = (path: string) => expect(path).not.toMatch(/^\/|(^|\/)\.\.(\/|$)/);
  const asChart = (it: Buffer) => unpackChart(it, "chart", signal);
  const asLayer = (it: Buffer) => unpack([{ digest: "sha256:0" }], async () => it);
  for (const read of [asChart, asLayer])
    await fuzz(archives, async (it) => [...(await read(it)).keys()].forEach(isInside), 40);
});

const hook = {
  apiVersion: "v1",
  kind: "Secret",
  metadata: {
    generateName: "a-",
    annotations: { "helm.sh/hook": "pre-install,test", "helm.sh/hook-weight": "-1" },
  },
  stringData: { password: secret },
};

test("what helm rendered, and its hooks", () => {
  const list = { apiVersion: "v1", kind: "List", metadata: hook.metadata, items: [hook] };
  const named = { ...hook, metadata: { ...hook.metadata, name: "a" } };
  const texts = fc.tuple(damagedDocument([hook, list], dump), fc.boolean());
  return fuzz(texts, async ([text, isHook]) => {
    const release = {
      manifest: `---\n# Source: a.yaml\n${dump(named)}${isHook ? "" : `---\n${text}`}`,
      hooks: isHook ? [{ path: "b.yaml", manifest: text }] : [],
    };
    const objects = await objectsOfRelease(release, 1, { budget: new InputBudget(), signal });
    hooksFor("pre-install", objects).forEach(isNeverApplied);
  });
});

test("helm's messages show no secret, wherever it stands", () => {
  const messages = [
    'Error: template: a/templates/a.yaml:3:4: executing "a" at <fail .x>: error calling fail: no',
    "Error: values don't meet the specifications\nshop:\n- at '/a': got 'x'",
    "Error: INSTALLATION FAILED: execution error at (a/templates/a.yaml:1:2): no",
    'level=WARN msg="skipping unknown hooks" hookTypes=a\ncoalesce.go:1: warning: is a table (x)',
  ];
  const context = { subject: "chart", secrets: [secret] };
  return fuzz(fc.tuple(damaged(messages), fc.noBias(fc.nat(99))), ([text, at]) => {
    const stderr = `${text.slice(0, at)} ${secret} ${text.slice(at)}`;
    const shown = [helmError(stderr, context).message, ...helmWarnings(stderr, context)];
    expect(shown.join()).not.toContain(secret);
  });
});

test("a Helm release's Secret", () => {
  const release = {
    manifest: "a: 1",
    hooks: [{ path: "a.yaml", manifest: "a: 1" }],
    config: { a: 1 },
    info: { notes: "a", description: "b" },
    chart: {
      metadata: { name: "shop", version: "1.0.0" },
      values: null,
      templates: [{ name: "templates/a.yaml", data: null }],
      files: null,
    },
  };
  const stored = (value: unknown) => btoa(gzipSync(JSON.stringify(value)).toString("base64"));
  expect(decodeRelease(stored(release))).toEqual(release);
  return fuzz(reshaped([release]), (value) => {
    const read = decodeRelease(stored(value));
    if (!read) return;
    const { manifest, hooks, info, chart } = read;
    const texts = [
      ...[manifest ?? "", info.description ?? "", chart.metadata.name],
      ...(hooks ?? []).flatMap((it) => [it.path, it.manifest]),
      ...(chart.templates ?? []).flatMap((it) => [it.name, it.data ?? ""]),
    ];
    for (const text of texts) expect(text).toBeTypeOf("string");
  });
});
