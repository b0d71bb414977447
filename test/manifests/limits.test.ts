import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { build } from "rolldown";
import { afterAll, beforeAll, describe, expect, it } from "vitest";

const folder = mkdtempSync(join(tmpdir(), "keelson-limits-"));
const reader = join(folder, "reader.cjs");
afterAll(() => rmSync(folder, { recursive: true }));
beforeAll(async () => {
  const contents = `
    import { readManifests } from "./src/sources/read-manifests.ts";
    import { unpack } from "./src/sets/inventory/inventory.ts";
    import { unpack as unpackLayers } from "./src/oci/unpack.ts";
    const paths = process.argv.slice(2);
    const bytes = async () => require("node:fs").readFileSync(paths[0]);
    const readers = {
      gz: async () => unpack(await bytes(), paths[0]),
      layer: () => unpackLayers([{ digest: "sha256:0" }], bytes),
    };
    (readers[paths[0].split(".").at(-1)]?.() ?? readManifests(paths)).then(
      (objects) => console.log(objects.length, "objects"),
      (error) => console.log(error.code, error.message),
    );`;
  const input = join(folder, "source.js");
  writeFileSync(input, contents.replaceAll('"./src', `"${process.cwd()}/src`));
  await build({
    input,
    platform: "node",
    output: { file: reader, codeSplitting: false, format: "cjs" },
  });
});

/** Reads in a process of its own, which dies if it needs more than a small heap or a minute. */
function readCapped(...paths) {
  const args = ["--max-old-space-size=128", reader, ...paths];
  return promisify(execFile)(process.execPath, args, { timeout: 60_000 });
}

let files = 0;
function fileOf(text, extension = "yaml") {
  const path = join(folder, `${files++}.${extension}`);
  writeFileSync(path, text);
  return path;
}

const head = "apiVersion: v1\nkind: Widget\nmetadata: {name: w}\n";
const chain = (length, link) =>
  `${head}a0: &a0 {k: v}\n` +
  Array.from({ length }, (_, i) => `a${i + 1}: &a${i + 1} ${link(`*a${i}`)}\n`).join("");

describe.concurrent("under a cap on memory and time", () => {
  it.each([
    ["an alias bomb", chain(30, (a) => `[${Array(9).fill(a)}]`), /aliases expanded: .* 5 million/],
    [
      "a merge bomb",
      chain(30, (a) => `{<<: [${Array(9).fill(a)}]}`),
      /aliases expanded: .* 5 million/,
    ],
    [
      "a long string, aliased",
      `${head}a: &a ${"x".repeat(1e5)}\nb: [${Array(1e4).fill("*a")}]`,
      /aliases expanded: .* 64 MiB/,
    ],
    ["a cyclic alias", `${head}a: &a [*a, *a]`, /a value that contains it/],
    ["nesting through aliases", chain(5000, (a) => `[${a}]`), /200 levels/],
    ["deep flow nesting", `${head}a: ${"[".repeat(1e6)}`, /:4: nested deeper/],
    ["deep block nesting", `${head}a:\n${"- ".repeat(1e6)}`, /:5: nested deeper/],
    ["deep JSON", '{"a":'.repeat(1e6), /:1: nested deeper/],
    ["too many values", `{"a": [${",".repeat(5_000_001)}]}`, /5 million keys and values/],
    [
      "too many values in YAML",
      `${head}a: [${"a,".repeat(5_000_001)}]`,
      /5 million keys and values/,
    ],
    ["too many lines", `${head}a: |\n${" a\n".repeat(3e6)}`, /2 million lines/],
    ["too many documents", "---\n".repeat(1e6), /100000 documents/],
  ])("refuses %s", async (_, text, message) => {
    const { stdout } = await readCapped(fileOf(text));
    expect(stdout).toMatch(/^InvalidInput /);
    expect(stdout).toMatch(message);
  });

  it("refuses a huge file, also when only the files together are too large", async () => {
    const [huge, nearly] = [fileOf(""), fileOf("")];
    truncateSync(huge, 2 ** 30);
    truncateSync(nearly, 64 * 2 ** 20);
    expect((await readCapped(huge)).stdout).toMatch(/limit of 64 MiB/);
    expect((await readCapped(fileOf(head), nearly)).stdout).toMatch(/limit of 64 MiB/);
  });

  it.each([
    ["1 GiB of spaces", " ", 1024],
    ["60 MiB of empty maps", "{}, ", 60],
    ["60 MiB of nesting", "[", 60],
  ])("refuses an inventory that unpacks to %s", async (_, fill, mebibytes) => {
    const mebibyte = gzipSync(Buffer.alloc(2 ** 20, fill));
    const bomb = Buffer.concat([gzipSync("["), ...Array(mebibytes).fill(mebibyte)]);
    const { stdout } = await readCapped(fileOf(bomb, "gz"));
    expect(stdout).toMatch(/^Refused .* limit of 64 MiB or 1 million values/);
  });

  it("refuses a layer that unpacks to 4 GiB", async () => {
    const bomb = Buffer.concat(Array(4096).fill(gzipSync(Buffer.alloc(2 ** 20))));
    expect((await readCapped(fileOf(bomb, "layer"))).stdout).toMatch(/^InvalidInput .*64 MiB/);
  });

  it("refuses an endless file", async () => {
    expect((await readCapped("/dev/zero")).stdout).toMatch(/limit of 64 MiB/);
  });

  it("refuses endless standard input", async () => {
    const run = readCapped("-");
    const input = run.child.stdin.on("error", () => undefined);
    const pour = () => input.write(Buffer.alloc(2 ** 20, "#"), (error) => error || pour());
    pour();
    expect((await run).stdout).toMatch(/standard input: .* limit of 64 MiB/);
  });

  it("reads 12,000 objects that use anchors, 7 MB in all", async () => {
    const document = `${head}a: &a {text: ${"x".repeat(500)}}\nb: {<<: *a}\n---\n`;
    expect((await readCapped(fileOf(document.repeat(12_000)))).stdout).toBe("12000 objects\n");
  });
});
