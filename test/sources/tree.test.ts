import { describe, expect, it, vi } from "vitest";
import { omissionsOf, originOf } from "../../src/objects/origin.js";
import { Downloads } from "../../src/oci/downloads.js";
import { SharedDownloads } from "../../src/sources/shared-downloads.js";
import { MemoryTree } from "../../src/sources/tree/file-tree.js";
import { loadTree } from "../../src/sources/tree/load-tree.js";
import { chartYaml } from "../support/charts.js";
import { configMap } from "../support/objects.js";

const treeOf = (files) =>
  new MemoryTree(
    new Map(
      Object.entries(files).map(([path, it]) => [
        path,
        typeof it === "string" ? { content: Buffer.from(it) } : it,
      ]),
    ),
  );
const file = (name: string) => JSON.stringify(configMap(name));
const load = (files, spec = {}, more = {}) =>
  loadTree(
    { key: "", version: "", subject: "shop", tree: async () => treeOf(files), ...more },
    spec,
    { signal: new AbortController().signal, local: true },
  );
const namesIn = async (...args) => (await load(...args)).objects.map((it) => it.metadata.name);

describe("a path in a tree", () => {
  const tree = treeOf({
    "a/b/file": "",
    "a/other": "",
    deep: { link: "a/b" },
    out: { link: "a/../.." },
    absolute: { link: "/etc" },
    loop: { link: "loop" },
    winding: { link: `${"a/../".repeat(800)}a` },
  });

  it.each([
    ["deep/file", "a/b/file"],
    ["deep/../other", "a/other"],
    ["./a//b/", "a/b"],
    ["a/other/more", undefined],
    ["missing/../a", undefined],
  ])("%s leads to %s", (path, real) => expect(tree.find(path)?.path).toBe(real));

  it.each(["..", "a/../../a", "/a", "out", "absolute/passwd"])("%s is refused", (path) =>
    expect(() => tree.find(path)).toThrow(/leads out of the source's files/),
  );

  it("is refused if its links are long, and those count for the cache", () => {
    expect(() => tree.find("winding")).toThrow(/past the limit of 256 parts/);
    expect(Math.max(...tree.parts.map(({ length }) => length))).toBeGreaterThan(4000);
  });

  it("is refused if it never ends", () => expect(() => tree.find("loop")).toThrow(/forms a loop/));
});

describe("plain manifests", () => {
  it("are read from every folder below the path, once however many links lead to them", async () => {
    const { objects } = await load(
      {
        "deploy/a.YAML": file("a"),
        "deploy/again.yaml": { link: "a.YAML" },
        "deploy/common": { link: "../common" },
        "deploy/logo.png": { problem: "is large", isFile: true },
        "deploy/.vendor": { problem: "is a submodule" },
        "common/b.json": file("b"),
        "other/c.yaml": file("c"),
      },
      { path: "/deploy/" },
    );
    expect(objects.map((it) => it.metadata.name)).toEqual(["a", "b"]);
    expect(originOf(objects[1])).toBe("common/b.json:1");
  });

  it("leave a record of what hidden and misnamed files declare", async () => {
    const files = { "a.yaml": file("a"), ".old/b.yaml": file("b"), "c.yaml.bak": file("c") };
    const [omissions] = omissionsOf((await load(files)).objects);
    expect([...omissions.skipped()].map(({ ref, advice }) => [ref.name, advice]).sort()).toEqual([
      ["b", expect.stringContaining("leading dot")],
      ["c", "rename it"],
    ]);
  });

  it.each([
    [{ "sub/kustomization.yaml": "" }, /shop: sub: the folder has a kustomization.yaml/],
    [{ "sub/Chart.yaml": "", "sub/templates/a.yaml": "" }, /sub: the folder has a Chart.yaml/],
    [{ vendor: { problem: "is a submodule" } }, /vendor: it is a submodule/],
    [{ "b.yaml": { problem: "is large", isFile: true } }, /b.yaml: it is large/],
    [{ gone: { link: "nothing" } }, /gone: the link leads nowhere/],
  ])("are refused beside %j", (files, message) =>
    expect(load({ "a.yaml": file("a"), ...files })).rejects.toThrow(message),
  );

  it("are refused beside a link to a folder above them", async () => {
    const files = { "deploy/a.yaml": file("a"), "deploy/up": { link: ".." } };
    await expect(load(files, { path: "deploy" })).rejects.toThrow(/a folder above it/);
  });

  it.each([
    ["Chart.yaml", "a.example/v1", "Chart"],
    ["kustomization.yaml", "kustomize.toolkit.fluxcd.io/v1", "Kustomization"],
  ])("include one that is named %s, after its kind", async (name, apiVersion, kind) => {
    const text = `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: {name: a}`;
    expect(await namesIn({ [name]: text })).toEqual(["a"]);
  });

  it("have a digest that covers a skipped file, which can refuse a prune", async () => {
    const digestWith = async (more) => (await load({ "a.yaml": file("a"), ...more })).digest;
    expect(await digestWith({ README: "text" })).toBe(await digestWith({}));
    expect(await digestWith({ "b.yaml.bak": file("b") })).not.toBe(await digestWith({}));
  });
});

describe("a chart", () => {
  const files = {
    "chart/Chart.yaml": chartYaml(),
    "chart/.helmignore": "vendor",
    "chart/vendor": { problem: "is a submodule" },
    "chart/charts/lib": { link: "../../lib" },
    "lib/Chart.yaml": chartYaml("lib"),
    "a.yaml": "x: 1\nz: 1",
    "b.yaml": "x: 2",
  };
  const spec = { path: "chart", valuesFiles: ["a.yaml", "b.yaml"] };

  it("has the files that its links lead to, and its values in order", async () => {
    const { chart } = await load(files, spec);
    expect(chart.values).toEqual({ x: 2, z: 1 });
    expect([...(await chart.files()).keys()]).toContain("charts/lib/Chart.yaml");
  });

  it("has a digest that changes with what is read, and only with that", async () => {
    const digestWith = async (more) => (await load({ ...files, ...more }, spec)).digest;
    const digest = await digestWith({});
    expect(await digestWith({ "c.yaml": "x: 3" })).toBe(digest);
    expect(await digestWith({ "b.yaml": "x: 3" })).not.toBe(digest);
    expect(await digestWith({ "lib/values.yaml": "" })).not.toBe(digest);
  });

  it("is refused with a file of values that is missing, empty or outside", async () => {
    const withFile = (path) => load({ ...files, empty: "\n" }, { ...spec, valuesFiles: [path] });
    await expect(withFile("c.yaml")).rejects.toThrow(/c.yaml: there is no such file/);
    await expect(withFile("empty")).rejects.toThrow(/empty: the file is empty/);
    await expect(withFile("../a.yaml")).rejects.toThrow(/leads out/);
  });

  it("is read though a rule of its .helmignore has many stars", async () => {
    const stars = { "chart/.helmignore": `vendor\n${"*a".repeat(30)}*b` };
    const [kept, ignored] = ["a".repeat(200), `${"a".repeat(200)}b`];
    const more = { [`chart/${kept}`]: "", [`chart/${ignored}`]: "" };
    const read = await (await load({ ...files, ...stars, ...more }, spec)).chart.files();
    expect([read.has(kept), read.has(ignored)]).toEqual([true, false]);
  });

  it("is found in the one folder of an archive", async () => {
    const { chart } = await load({ "shop/Chart.yaml": chartYaml() }, {}, { isArchive: true });
    expect(chart.name).toBe("shop");
  });
});

it("keeps results within the cache's size, and a refusal for a while", async ({ signal }) => {
  const downloads = new SharedDownloads(new Downloads(10_000));
  const work = vi.fn(async () => Buffer.alloc(4000));
  for (const key of ["a", "a", "b", "c", "c", "a"])
    await downloads.once(key, signal, work, (it) => [it]);
  expect(work).toHaveBeenCalledTimes(4);

  const refuse = vi.fn(() => load({}));
  const ask = () =>
    expect(downloads.once("d", signal, refuse, () => [])).rejects.toThrow(/no .yaml/);
  await ask().then(ask);
  expect(refuse).toHaveBeenCalledTimes(1);
  vi.setSystemTime(Date.now() + 61_000);
  await ask().finally(() => vi.useRealTimers());
  expect(refuse).toHaveBeenCalledTimes(2);
});

it("does not leave a tenant waiting for work that is stuck in another's queue", async (t) => {
  vi.useFakeTimers();
  t.onTestFinished(() => void vi.useRealTimers());
  const downloads = new Downloads();
  const ask = (tenant, work) =>
    new SharedDownloads(downloads, tenant).once("key", t.signal, work, () => []);
  void ask("stuck", () => new Promise(() => {})).catch(() => {});
  const own = vi.fn(() => new Promise((resolve) => setTimeout(resolve, 100, "fetched")));
  const asked = Promise.all([ask("other", own), ask("other", own)]);
  await vi.advanceTimersByTimeAsync(4000);
  expect(own).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1100);
  expect([await asked, own.mock.calls.length]).toEqual([["fetched", "fetched"], 1]);
});
