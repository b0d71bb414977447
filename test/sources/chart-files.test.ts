import { execFileSync } from "node:child_process";
import { mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { Header, type HeaderData } from "tar/header";
import { describe, expect, it } from "vitest";
import { chart, readKustomization, readManifests, type ChartOptions } from "../../src/index.js";
import { packCharts, scratchFolder } from "../support/chart-repository.js";
import { chartYaml, writeChart } from "../support/charts.js";

const { signal } = new AbortController();
const load = async (ref: string, options?: ChartOptions) =>
  (await chart(ref, options).load({ local: true, signal })).chart!;
const pathsIn = async (ref: string) => [...(await (await load(ref)).files(signal)).keys()].sort();

async function saved(archive: Uint8Array): Promise<string> {
  const path = join(await scratchFolder(), "shop.tgz");
  await writeFile(path, archive);
  return path;
}

function entry(header: HeaderData, text = ""): Buffer {
  const block = Buffer.alloc(512 + Math.ceil(text.length / 512) * 512);
  new Header({ type: "File", size: text.length, ...header }).encode(block);
  block.write(text, 512);
  return block;
}

const metadata = entry({ path: "shop/Chart.yaml" }, chartYaml());
const tar = (...entries: Buffer[]) => Buffer.concat([...entries, Buffer.alloc(1024)]);

describe("a chart's folder", () => {
  it.each([
    "# a comment\n*.md\n  /top.txt  \r\ndocs/\nfiles/*.bak\nnotes",
    "\uFEFF[a-c]?.txt\n[^a-s]op.txt\n\\[x].txt\n*/deep\ntop.txt/",
    "!*[^d]",
  ])("has the files that helm packs, with the .helmignore %j", async (rules) => {
    const paths = `README.md top.txt a1.txt d1.txt [x].txt notes docs/a.txt files/docs files/top.txt
      files/a.bak files/deep/b.bak files/notes/a.txt templates/.swp templates/in/.keep`.split(
      /\s+/,
    );
    const files = {
      ...Object.fromEntries(paths.map((path) => [path, "# text"])),
      ".helmignore": rules,
      "charts/sub/Chart.yaml": chartYaml("sub"),
      "charts/sub/.helmignore": "*.txt",
      "charts/sub/kept.txt": "",
      "charts/sub/sub.md": "",
    };
    const [archive] = await packCharts(await scratchFolder(), files);
    expect(await pathsIn(await writeChart(files))).toEqual(await pathsIn(archive!));
  });

  it.each([
    [{ ".helmignore": "\n**/a" }, /\.helmignore:2: Helm does not support \*\*/],
    [{ ".helmignore": "a[" }, /\.helmignore:1: the pattern is malformed/],
    [{ ".helmignore": "*.txt\n!a.txt" }, /\.helmignore: it hides Chart\.yaml/],
    [{ "Chart.yaml": "name: shop" }, /Chart\.yaml: the chart has no version/],
    [{ "Chart.yaml": "name: shop\nversion: a: b" }, /Chart\.yaml:2: invalid YAML/],
  ])("is refused with %j", async (files, message) => {
    await expect(load(await writeChart(files))).rejects.toThrow(message);
  });

  it("has a digest of its paths and bytes alone", async () => {
    const digestOf = async (files) => (await load(await writeChart(files))).digest;
    const digest = await digestOf({ a: "1", b: "2", ".helmignore": "c" });
    expect(await digestOf({ ".helmignore": "c", c: "3", b: "2", a: "1" })).toBe(digest);
    expect(await digestOf({ a: "2", b: "1", ".helmignore": "c" })).not.toBe(digest);
    expect(await digestOf({ a: "1", d: "2", ".helmignore": "c" })).not.toBe(digest);
  });

  it("follows links, but not in a loop, to nothing or to a pipe", async () => {
    const [folder, shared] = [await writeChart({}), await writeChart({})];
    await mkdir(join(folder, "charts"));
    await symlink(shared, join(folder, "charts/a"));
    await symlink(shared, join(folder, "charts/b"));
    expect(await pathsIn(folder)).toEqual([
      "Chart.yaml",
      "charts/a/Chart.yaml",
      "charts/b/Chart.yaml",
    ]);
    await symlink(folder, join(shared, "back"));
    await expect(load(folder)).rejects.toThrow(/charts\/a\/back: the link forms a loop/);

    const [dangling, piped] = [await writeChart({}), await writeChart({})];
    await symlink("gone", join(dangling, "link"));
    await expect(load(dangling)).rejects.toThrow(/link: the link leads nowhere/);
    execFileSync("mkfifo", [join(piped, "pipe")]);
    await expect(load(piped)).rejects.toThrow(/pipe: it is a device, a pipe/);
  });

  it("must have the version that is asked for", async () => {
    const folder = await writeChart({});
    expect(await load(folder, { version: "1.x" })).toMatchObject({
      name: "shop",
      version: "1.0.0",
    });
    await expect(load(folder, { version: "2.x" })).rejects.toThrow(/matches 2\.x; it has 1\.0\.0/);
  });
});

describe("a chart's archive", () => {
  it("may come from tar on Windows or macOS", async () => {
    const others = ["shop\\templates\\a.yaml", "._shop", "shop/templates/._a.yaml"];
    const folder = entry({ path: "shop/", type: "Directory" });
    const archive = tar(folder, metadata, ...others.map((path) => entry({ path })));
    expect(await pathsIn(await saved(gzipSync(archive)))).toEqual([
      "Chart.yaml",
      "templates/a.yaml",
    ]);
  });

  it.each([
    [{ path: "shop/../a" }, /leads out of the chart/],
    [{ path: "shop/..\\..\\a" }, /leads out of the chart/],
    [{ path: "/shop/a" }, /leads out of the chart/],
    [{ path: "shop//etc/a" }, /leads out of the chart/],
    [{ path: "values.yaml" }, /not in the chart's folder/],
    [{ path: "shop/a", type: "SymbolicLink", linkpath: "b" }, /shop\/a is a link/],
    [{ path: "shop/a", type: "Link", linkpath: "shop/Chart.yaml" }, /shop\/a is a link/],
    [{ path: "shop/a", type: "SparseFile" }, /not a regular file/],
  ] as const)("may not hold %j", async (header, message) => {
    await expect(load(await saved(gzipSync(tar(metadata, entry(header)))))).rejects.toThrow(
      message,
    );
  });

  it("is refused if it is cut, packed twice, or no archive", async () => {
    const whole = await readFile((await packCharts(await scratchFolder(), { a: "text" }))[0]!);
    const cutBetweenFiles = gzipSync(gunzipSync(whole).subarray(0, 1024));
    const text = Buffer.from(chartYaml());
    for (const bytes of [whole.subarray(0, -4), cutBetweenFiles, gzipSync(whole), text]) {
      await expect(load(await saved(bytes))).rejects.toThrow(/damaged, or not a chart's \.tgz/);
    }
  });

  it("is refused at the limit if it would inflate to gigabytes", async () => {
    const head = gzipSync(Buffer.concat([metadata, entry({ path: "shop/a", size: 2 ** 32 })]));
    const zeros = new Array(1024).fill(gzipSync(Buffer.alloc(2 ** 22)));
    await expect(load(await saved(Buffer.concat([head, ...zeros])))).rejects.toThrow(/of 64 MiB/);
  });

  it("is refused if it has too many files", async () => {
    const files = Array.from({ length: 10_000 }, (_, index) => entry({ path: `shop/${index}` }));
    await expect(load(await saved(gzipSync(tar(metadata, ...files))))).rejects.toThrow(
      /10000 files/,
    );
  });
});

describe("the wrong flag", () => {
  it("is named for a chart that is read as manifests", async () => {
    const files = { "ARTIFACT.yaml": "a: 1", "templates/a.yaml": "{{ .Values }}" };
    const folder = await writeChart(files);
    const [archive] = await packCharts(await scratchFolder(), files);
    for (const path of [folder, archive!, join(folder, "Chart.yaml"), await writeChart({})]) {
      for (const recursive of [false, true]) {
        await expect(readManifests(path, { recursive })).rejects.toThrow(/with --chart/);
      }
    }
    await expect(readKustomization(folder)).rejects.toThrow(/with --chart/);
  });

  it("is named for manifests that are read as a chart", async () => {
    await expect(load(await scratchFolder())).rejects.toThrow(/no Chart\.yaml; .* -f, .* -k/);
  });
});
