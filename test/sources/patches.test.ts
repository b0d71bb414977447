import { mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import type { KubeObject } from "../../src/objects/kube-object.js";
import {
  isFilled,
  omissionsOf,
  originOf,
  setOmissions,
  setOrigin,
} from "../../src/objects/origin.js";
import { applyPatches, readPatches, type Patch } from "../../src/sources/patches.js";
import { substitute } from "../../src/sources/variables.js";
import { pathWithHelm } from "../support/programs.js";

beforeEach(async () => void vi.stubEnv("PATH", await pathWithHelm()));
afterEach(() => void vi.unstubAllEnvs());

const signal = new AbortController().signal;
const fill = <T>(value: T): T => substitute([value as object], { tag: "2" })[0] as T;
const patched = (objects: KubeObject[], ...patches: Patch[]) =>
  applyPatches(objects, patches, { signal, namespace: "shop", fill });

function object(kind: string, name: string, fields = {}, metadata = {}): KubeObject {
  const groups: Record<string, string> = {
    Deployment: "apps/v1",
    ClusterRole: "rbac.authorization.k8s.io/v1",
    Widget: "example.com/v1",
  };
  return { apiVersion: groups[kind] ?? "v1", kind, metadata: { name, ...metadata }, ...fields };
}

const withContainers = (...containers: object[]) =>
  object("Deployment", "web", { spec: { template: { spec: { containers } } } });
const labelled = { metadata: { labels: { patched: "yes" } } };

async function folder(): Promise<string> {
  const path = await mkdtemp(join(tmpdir(), "keelson-patches-"));
  onTestFinished(() => rm(path, { recursive: true }));
  return path;
}

async function read(content: string | Buffer): Promise<Patch[]> {
  const path = join(await folder(), "patch.yaml");
  await writeFile(path, content);
  return readPatches([path], { signal });
}

describe("applying", () => {
  test("merges lists by their keys, fills variables, and keeps order, origins and omissions", async () => {
    const web = withContainers({ name: "a", image: "a:1" }, { name: "b", image: "b:1" });
    const objects = [object("Service", "web"), web, object("Namespace", "shop")];
    setOrigin(web, "web.yaml:3");
    setOmissions([web], [{ empty: ["x"], skipped: () => [] }]);
    const patch = withContainers({ name: "a", image: "a:${keelson.tag}" });
    const result = await patched(objects, { patch });
    const expected = withContainers({ name: "a", image: "a:2" }, { name: "b", image: "b:1" });
    expect(result).toEqual([objects[0], expected, objects[2]]);
    expect(originOf(result[1]!)).toBe("web.yaml:3");
    expect(omissionsOf([result[1]!])).toHaveLength(1);
    expect(result.map(isFilled)).toEqual([true, true, true]);
    expect(objects.some(isFilled)).toBe(false);
  });

  test("keeps every value exactly, in objects and in patches", async () => {
    const texts = [
      ...[
        "yes",
        "No",
        "on",
        "y",
        "~",
        "null",
        "",
        " ",
        "0123",
        "0o17",
        "1e3",
        "1_000",
        "0x1f",
        "1:30",
      ],
      ...["2001-01-01", "2001-01-01T00:00:00Z", "<<", "=", "a\n", "\n a\n\n", "a \nb\t", "a\r\nb"],
      ...["x\n---\ny\n", "é😀", "\u0085\u2028\ufeff\u007f", "\0\u001b", "#a", "a: #b", "*a &b !c"],
      ...["$(VAR)", "\ta\nb", "<&>", "a/b\\", `${"long ".repeat(40)} x`, ".5", "+1", ".inf", "0b1"],
    ];
    const spec = {
      texts,
      keys: Object.fromEntries(texts.map((text, index) => [text, index])),
      numbers: [9007199254740993n, -9223372036854775808n, 1e15, 20250101, 0.1, 1e-7],
      empty: [{}, [], null],
      none: {},
    };
    const annotations = { a: null, b: "yes", c: "1", d: "" };
    const target = { kind: "Widget" };
    const [result] = await patched(
      [object("Widget", "w", { spec }, { annotations })],
      { target, patch: { merged: spec } },
      { target, patch: [{ op: "add", path: "/added", value: spec }] },
    );
    expect(result).toEqual(
      object("Widget", "w", { spec, merged: spec, added: spec }, { annotations }),
    );
  });

  test("takes an object with no namespace to be in the set's", async () => {
    const objects = [
      object("Service", "a"),
      object("Service", "a", {}, { namespace: "other" }),
      object("Service", "b", {}, { namespace: "shop" }),
      object("ClusterRole", "c.d"),
      object("ClusterRole", "cxd"),
    ];
    const mark = labelled.metadata;
    const result = await patched(
      objects,
      { patch: object("Service", "a", {}, { ...mark, namespace: "shop" }) },
      { patch: object("Service", "b", {}, mark) },
      { patch: object("ClusterRole", "c.d", {}, mark) },
    );
    expect(result.map((it) => it.metadata)).toEqual([
      { name: "a", ...mark },
      { name: "a", namespace: "other" },
      { name: "b", namespace: "shop", ...mark },
      { name: "c.d", ...mark },
      { name: "cxd" },
    ]);
  });

  test("patches each of two hooks with one name, by its annotations", async () => {
    const hook = (event: string, more = {}) =>
      object("Pod", "job", {}, { annotations: { "helm.sh/hook": event }, ...more });
    const result = await patched([hook("pre-install"), hook("post-install")], {
      target: { annotationSelector: "helm.sh/hook=post-install" },
      patch: labelled,
    });
    expect(result).toEqual([hook("pre-install"), hook("post-install", labelled.metadata)]);
  });

  test("patches more objects than one run of kustomize is given", async () => {
    const objects = (more = {}) =>
      Array.from({ length: 201 }, (_, index) => object("Service", `s${index}`, {}, more));
    const result = await patched(objects(), { target: {}, patch: labelled });
    expect(result).toEqual(objects(labelled.metadata));
  });

  test("deletes, renames with references, and replaces annotations", async () => {
    const mounting = (name: string) => withContainers({ envFrom: [{ configMapRef: { name } }] });
    const result = await patched(
      [object("Service", "gone"), object("ConfigMap", "old"), mounting("old")],
      { patch: "apiVersion: v1\nkind: Service\nmetadata: {name: gone}\n$patch: delete" },
      {
        target: { kind: "ConfigMap" },
        patch: [
          { op: "replace", path: "/metadata/name", value: "new" },
          { op: "add", path: "/metadata/annotations", value: { a: "b" } },
        ],
      },
    );
    expect(result).toEqual([
      object("ConfigMap", "new", {}, { annotations: { a: "b" } }),
      mounting("new"),
    ]);
  });

  test("refuses to lose an object that kustomize drops", async () => {
    const local = { annotations: { "config.kubernetes.io/local-config": "true" } };
    await expect(
      patched([object("ConfigMap", "a", {}, local)], { target: {}, patch: labelled }),
    ).rejects.toThrow("kustomize left out ConfigMap/a");
  });

  test.for<[string, Patch, string]>([
    [
      "a wrong name",
      { patch: object("Secret", "dp") },
      "the patch for Secret dp of v1 matches no object; the input has Secret/db (v1)",
    ],
    [
      "a selector that nothing meets",
      { target: { labelSelector: "a=b" }, patch: labelled },
      "the patch for {labelSelector: a=b} matches no object",
    ],
    [
      "a missing path",
      { target: {}, patch: [{ op: "replace", path: "/spec/a", value: "hunter2!" }] },
      "kustomize cannot apply the patch: replace operation does not apply: doc is missing path: /spec/a",
    ],
    [
      "a failed test",
      { target: {}, patch: [{ op: "test", path: "/stringData/a", value: "hunter2!" }] },
      "kustomize cannot apply the patch: testing value /stringData/a failed",
    ],
    [
      "a bad pattern",
      { target: { name: "(" }, patch: labelled },
      "kustomize cannot apply the patch: error parsing regexp",
    ],
    [
      "a misspelt target",
      { target: { nmae: "a" } as object, patch: labelled },
      "target has no field nmae",
    ],
    [
      "no value",
      { target: {}, patch: [{ op: "add", path: "/a" }] },
      'operation 1 of the JSON patch needs "value"',
    ],
    ["a file's name", { target: {}, patch: "objects.yaml" }, "expected a strategic merge patch"],
    ["a path", { path: "objects.yaml" } as never, "path is not read"],
  ])("names the patch with %s, and shows no value", async ([, patch, message]) => {
    const secret = object("Secret", "db", { stringData: { a: "hunter2-stored" } });
    const good = { target: {}, patch: labelled };
    const error = await patched([secret], good, patch, good).catch((it: unknown) => it);
    expect(error).toMatchObject({ code: "InvalidInput" });
    expect(String(error)).toContain(`patches[1]: ${message}`);
    expect(String(error)).not.toContain("hunter2");
  });

  test("leaves no file behind", async () => {
    const temporary = await folder();
    vi.stubEnv("TMPDIR", temporary);
    await patched([object("Secret", "db")], { target: {}, patch: labelled });
    expect(await readdir(temporary)).toEqual([]);
  });

  test("needs kustomize only for a patch", async () => {
    vi.stubEnv("PATH", "");
    const objects = [object("Secret", "db")];
    expect(await patched(objects)).toEqual(objects);
    await expect(patched(objects, { target: {}, patch: labelled })).rejects.toThrow(
      "patches need kustomize or kubectl on PATH",
    );
  });
});

describe("a file", () => {
  test("holds strategic merge patches and lists, in any encoding", async () => {
    const text = `\ufeffapiVersion: v1
kind: Service
metadata: {name: a, labels: {x: "1"}}
---
- target: {kind: Service}
  patch: |
    - {op: add, path: /metadata/labels/z, value: "2"}
---
patches:
- target: {name: a}
  patch: {spec: {type: NodePort}}
`;
    const patches = await read(Buffer.from(text.replaceAll("\n", "\r\n"), "utf16le"));
    expect(await patched([object("Service", "a")], ...patches)).toEqual([
      object("Service", "a", { spec: { type: "NodePort" } }, { labels: { x: "1", z: "2" } }),
    ]);
    await expect(patched([], ...patches)).rejects.toThrow("patch.yaml:1: the patch for Service a");
  });

  test.for([
    ["", "the file holds no patch"],
    ["- {op: remove, path: /a}", "patch.yaml:1: a JSON patch needs a target"],
    ["spec: {replicas: 2}", "patch.yaml:1: a patch needs apiVersion, kind and metadata.name"],
    ["- {target: {}, patch: {a: b}}\n- {path: a.yaml}", "patch.yaml:1, patch 2: path is not read"],
    ["target: {kind: Service}", "patch.yaml:1: the patch is empty"],
  ])("of %j is refused", async ([text, message]) => {
    await expect(read(text!)).rejects.toThrow(message);
  });
});
